package otlp

import (
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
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

// load returns a message that is valid until the reader is next used. One that is too
// large is cut as the writer cuts: its longest values first, and then its last entries.
func (r *reader) load(s section, schema protoreflect.MessageDescriptor) (message []byte, cut bool) {
	if s.len() <= maxItemBytes {
		return r.view(s), false
	}
	for limit := aep.MaxEventBytes; ; limit /= 4 {
		k := shrinker{reader: r, out: r.shrunk[:0], limit: limit, lastTry: limit <= maxNameBytes}
		k.message(s, schema, 0)
		r.shrunk = k.out
		if k.lastTry || !k.full() {
			return k.out, k.cut
		}
	}
}

// shrinker copies a message with its strings and arrays cut to a limit.
type shrinker struct {
	*reader
	out          []byte
	limit        int
	lastTry, cut bool
}

func (k *shrinker) full() bool { return len(k.out) > maxItemBytes }

func (k *shrinker) message(s section, schema protoreflect.MessageDescriptor, depth int) {
	isArray, entries := schema.Name() == "ArrayValue", 0
	for c := k.open(s); c.next(); {
		f := schema.Fields().ByNumber(c.tag.number())
		if f == nil {
			continue
		}
		entries++
		if k.full() && !k.lastTry || len(k.out) > maxKeptBytes || depth > maxMessageDepth || isArray && entries > k.limit/arrayEntryBytes {
			k.cut = true
			return
		}
		if k.full() && f.IsList() && (depth > 0 || !k.hasMeaning(f, c.value)) {
			k.cut = true
			continue
		}
		k.field(&c, f, depth)
	}
}

func (k *shrinker) field(c *cursor, f protoreflect.FieldDescriptor, depth int) {
	k.out = protowire.AppendVarint(k.out, uint64(c.tag))
	if c.tag.kind() != protowire.BytesType {
		k.out = append(k.out, k.view(c.value)...)
		return
	}
	start := len(k.out)
	k.out = append(k.out, make([]byte, paddedLengthBytes)...)
	if f.Message() != nil {
		k.message(c.value, f.Message(), depth+1)
	} else {
		text := k.view(section{c.value.start, min(c.value.end, c.value.start+k.limit+1)})
		k.out = append(k.out, eventjson.Clip(text, k.limit)...)
		if len(text) > k.limit {
			k.cut = true
			if f.Kind() == protoreflect.StringKind {
				k.out = append(k.out, cutMark...)
			}
		}
	}
	length := paddedLength(len(k.out) - start - paddedLengthBytes)
	copy(k.out[start:], length[:])
}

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
	_, known := meanings[string(name)]
	return known || string(name) == serviceName
}
