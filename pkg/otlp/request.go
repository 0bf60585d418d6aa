package otlp

import (
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Every signal's request has the same three lists, with the same numbers: of
// resources, of each one's scopes, and of each scope's items, such as spans.
const (
	tagResourceLists = 1<<3 | delimited
	tagResource      = 1<<3 | delimited
	tagScopeLists    = 2<<3 | delimited
	tagScope         = 1<<3 | delimited
	tagItems         = 2<<3 | delimited
	// The second and third also have a schema URL.
	lastListField = 3
	listLevels    = 3

	// A field starts with two varints at most.
	maxFieldHeadBytes = 2 * 10
)

// Body is a request, which may be too large to be in memory at once.
type Body interface {
	Len() int
	// View returns a part that is valid until the next call.
	View(offset, length int) ([]byte, error)
}

// Signal is a kind of request, such as traces.
type Signal struct {
	request         fields
	resource, scope protoreflect.MessageDescriptor
	// resources is the outermost of the three lists, and items the innermost.
	resources, items protoreflect.FieldDescriptor
}

func newSignal(request protoreflect.MessageDescriptor) *Signal {
	child := func(of protoreflect.FieldDescriptor, t tag) protoreflect.FieldDescriptor {
		return of.Message().Fields().ByNumber(t.number())
	}
	resources := request.Fields().Get(0)
	scopes := child(resources, tagScopeLists)
	return &Signal{
		request:  describe(request, map[protoreflect.FullName]fields{}),
		resource: child(resources, tagResource).Message(), scope: child(scopes, tagScope).Message(),
		resources: resources, items: child(scopes, tagItems),
	}
}

// WorkingBytes is about the most memory that reading a request of a size takes: an
// item as it was sent and as it is written, and for log records a count of each that was seen.
func (s *Signal) WorkingBytes(size int) int {
	if s == Logs {
		return 4 * min(size, maxItemBytes)
	}
	return 2 * min(size, maxItemBytes)
}

// nothingKnown refuses a request that has no items but something unknown where they
// could be. OTLP ignores what is unknown, but its sender would take that for success.
func (s *Signal) nothingKnown(unknown string) error {
	return fmt.Errorf("%w: it has no %s under %s, and %s is unknown", ErrMalformed, s.items.JSONName(), s.resources.JSONName(), unknown)
}

// section is a part of a request that has not been read.
type section struct{ start, end int }

func (s section) len() int { return s.end - s.start }

// first returns the start of the section, of at most a size.
func (s section) first(size int) section { return section{s.start, min(s.end, s.start+size)} }

// InMemory is a Body whose views stay valid.
type InMemory []byte

// Len implements Body.
func (m InMemory) Len() int { return len(m) }

// View implements Body.
func (m InMemory) View(offset, length int) ([]byte, error) { return m[offset : offset+length], nil }

// reader finds its way through a protobuf request without reading what it steps
// over. So it costs nothing that a resource or a scope comes after its items.
type reader struct {
	body Body
	// err is the first fault, after which every message seems to end.
	err error
	// unknown is a field that the three lists do not have, or 0.
	unknown protowire.Number
	// shrunk is the buffer of load.
	shrunk []byte
}

func (r *reader) view(s section) []byte {
	data, err := r.body.View(s.start, s.len())
	r.fail(err)
	return data
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// cursor steps through the fields of a section.
type cursor struct {
	tag tag
	// value is without the tag, and without the length if there is one.
	value, rest section
	reader      *reader
}

func (r *reader) open(s section) cursor { return cursor{rest: s, reader: r} }

// next passes over protobuf's old groups, which OTLP does not use.
func (c *cursor) next() bool {
	groups := 0
	for c.rest.len() > 0 && c.step() {
		switch kind := c.tag.kind(); {
		case kind == protowire.StartGroupType:
			groups++
		case kind == protowire.EndGroupType && groups > 0:
			groups--
		case kind == protowire.EndGroupType:
			c.reader.fail(errBrokenProtobuf)
		case groups == 0:
			return true
		}
	}
	if groups > 0 {
		c.reader.fail(errBrokenProtobuf)
	}
	return false
}

func (c *cursor) step() bool {
	head := c.reader.view(c.rest.first(maxFieldHeadBytes))
	number, kind, tagBytes := protowire.ConsumeTag(head)
	lengthBytes, valueBytes := 0, 0
	switch {
	case tagBytes < 0, kind == protowire.StartGroupType, kind == protowire.EndGroupType:
	case kind == protowire.BytesType:
		var length uint64
		length, lengthBytes = protowire.ConsumeVarint(head[tagBytes:])
		valueBytes = int(min(length, uint64(c.rest.len())))
	default:
		valueBytes = protowire.ConsumeFieldValue(number, kind, head[tagBytes:])
	}
	start := c.rest.start + tagBytes + lengthBytes
	if min(tagBytes, lengthBytes, valueBytes) < 0 || start+valueBytes > c.rest.end {
		c.reader.fail(errBrokenProtobuf)
	}
	c.tag, c.value = tag(protowire.EncodeTag(number, kind)), section{start, start + valueBytes}
	c.rest.start = c.value.end
	return c.reader.err == nil
}

// each iterates over the entries of a list.
func (r *reader) each(s section, entries tag) func(yield func(section) bool) {
	return func(yield func(section) bool) {
		for c := r.open(s); c.next(); {
			if c.tag.number() > lastListField || entries == tagResourceLists && c.tag != entries {
				r.unknown = c.tag.number()
			}
			if c.tag == entries && !yield(c.value) {
				return
			}
		}
	}
}

// last returns the value of a field, which in protobuf is the last one sent.
func (r *reader) last(s section, want tag) (value section) {
	for c := r.open(s); c.next(); {
		if c.tag == want {
			value = c.value
		}
	}
	return value
}

// hasEntry reports whether a list has an entry.
func (r *reader) hasEntry(s section, entries tag) bool {
	for range r.each(s, entries) {
		return true
	}
	return false
}
