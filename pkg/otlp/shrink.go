package otlp

import (
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp/dialect"
)

const (
	// maxItemBytes is the largest message that is read whole. A larger one is first
	// cut to about this size, which still leaves the writer more than an event holds.
	maxItemBytes = 4 * aep.MaxEventBytes
	// maxKeptBytes leaves room past maxItemBytes for ids, status and attributes with a meaning.
	maxKeptBytes = maxItemBytes + aep.MaxEventBytes
	// maxMessageDepth is beyond what the writer keeps: a level of a map is three messages.
	maxMessageDepth = 3*aep.MaxDepth + 3
)

// load returns a message that is valid until the reader is next used. One that is too large
// is cut as the writer cuts: its files first, then its longest values, and then its last entries.
func (r *reader) load(s section, schema protoreflect.MessageDescriptor) (message []byte, cut bool) {
	if s.len() <= maxItemBytes {
		return r.view(s), false
	}
	l := limits{text: aep.MaxEventBytes, file: aep.MaxEventBytes}
	for {
		k := shrinker{reader: r, out: r.shrunk[:0], lastTry: l.text <= maxNameBytes}
		k.message(s, schema, 0, l)
		r.shrunk = k.out
		switch {
		case k.lastTry || !k.full():
			return k.out, k.cut
		case l.file > minFileBytes:
			l.file = minFileBytes
		default:
			l.text /= 4
		}
	}
}

// shrinker copies a message with its values cut to limits.
type shrinker struct {
	*reader
	out          []byte
	lastTry, cut bool
}

func (k *shrinker) full() bool { return len(k.out) > maxItemBytes }

func (k *shrinker) message(s section, schema protoreflect.MessageDescriptor, depth int, l limits) {
	isArray, size, place := schema.Name() == "ArrayValue", 0, -1
	for c := k.open(s); isArray && c.next(); {
		if c.tag == tagEntries {
			size++
		}
	}
	for c := k.open(s); c.next(); {
		f := schema.Fields().ByNumber(c.tag.number())
		if f == nil || isArray && c.tag != tagEntries {
			continue
		}
		place++
		switch {
		case k.full() && !k.lastTry || len(k.out) > maxKeptBytes || depth > maxMessageDepth:
			k.cut = true
			return
		case isArray && !l.keeps(place, size), k.full() && f.IsList() && (depth > 0 || !k.hasMeaning(f, c.value)):
			k.cut = true
		case isArray:
			k.field(&c, f, depth, l.ofEntry(place == size-1))
		default:
			k.field(&c, f, depth, l)
		}
	}
}

func (k *shrinker) field(c *cursor, f protoreflect.FieldDescriptor, depth int, l limits) {
	if c.tag.kind() != protowire.BytesType {
		k.out = append(protowire.AppendVarint(k.out, uint64(c.tag)), k.view(c.value)...)
		return
	}
	// A file that came as bytes is replaced by a text.
	fieldTag, placeholder := c.tag, ""
	if f.Name() == "bytes_value" && c.value.len() > l.untouched() {
		placeholder = placeholderOfBytes(k.view(c.value.first(fileHeadBytes)), c.value.len())
	}
	if placeholder != "" {
		fieldTag = tagString
	}
	k.out = append(protowire.AppendVarint(k.out, uint64(fieldTag)), make([]byte, paddedLengthBytes)...)
	start := len(k.out)
	switch {
	case f.Message() != nil:
		k.message(c.value, f.Message(), depth+1, l)
	case placeholder != "":
		k.out, k.cut = append(k.out, placeholder...), true
	case f.Kind() == protoreflect.StringKind:
		k.text(c.value, l)
	default:
		kept := c.value.first(min(l.text, aep.MaxEventBytes))
		k.out, k.cut = append(k.out, k.view(kept)...), k.cut || kept != c.value
	}
	length := paddedLength(len(k.out) - start)
	copy(k.out[start-paddedLengthBytes:], length[:])
}

func (k *shrinker) text(text section, l limits) {
	if text.len() <= l.untouched() {
		k.out = append(k.out, k.view(text)...)
		return
	}
	start := len(k.out)
	s := shortener{source: k.reader, out: k.out, room: maxItemBytes}
	s.text(text, l)
	if s.full() && k.lastTry {
		s.out = s.out[:start]
		s.plain(text, l.text)
	}
	k.out, k.cut = s.out, k.cut || s.cut
}

// placingAttributes decide an event's id, source and session.
var placingAttributes = append([]string{serviceName, eventName, claudeCodePrompt, logfireType, logfireParent}, codexConversation...)

// hasMeaning reports whether an entry is an attribute that the event's own fields come from.
func (k *shrinker) hasMeaning(f protoreflect.FieldDescriptor, entry section) bool {
	if f.Name() != "attributes" {
		return false
	}
	key := k.last(entry, tagKey)
	if key.len() > maxNameBytes {
		return false
	}
	name := k.view(key)
	return dialect.Knows(view(name)) || slices.Contains(placingAttributes, string(name))
}
