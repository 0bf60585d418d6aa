package otlp

import (
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"
)

// Messages are read in place. Generated decoders build the whole request in
// memory, at up to a hundred times its size, and fail all of it for one bad
// string or id.

// A tag is a field's number and wire type, so that a field of the wrong type
// is skipped as an unknown one is.
type tag uint64

func (t tag) number() protowire.Number { return protowire.Number(t >> 3) }
func (t tag) kind() protowire.Type     { return protowire.Type(t & 7) }

const (
	varint    = tag(protowire.VarintType)
	fixed32   = tag(protowire.Fixed32Type)
	fixed64   = tag(protowire.Fixed64Type)
	delimited = tag(protowire.BytesType)
)

// The fields of opentelemetry.proto.trace.v1, logs.v1 and common.v1 that are kept.
const (
	tagResourceAttributes = 1<<3 | delimited
	tagResourceDropped    = 2<<3 | varint

	tagScopeName       = 1<<3 | delimited
	tagScopeVersion    = 2<<3 | delimited
	tagScopeAttributes = 3<<3 | delimited
	tagScopeDropped    = 4<<3 | varint

	tagTraceID    = 1<<3 | delimited // of links too
	tagSpanID     = 2<<3 | delimited // of links too
	tagTraceState = 3<<3 | delimited
	tagParentID   = 4<<3 | delimited
	tagName       = 5<<3 | delimited
	tagKind       = 6<<3 | varint
	tagStart      = 7<<3 | fixed64
	tagEnd        = 8<<3 | fixed64
	tagAttributes = 9<<3 | delimited
	tagEvents     = 11<<3 | delimited
	tagLinks      = 13<<3 | delimited
	tagStatus     = 15<<3 | delimited
	tagFlags      = 16<<3 | fixed32

	tagDroppedAttributes = 10<<3 | varint
	tagDroppedEvents     = 12<<3 | varint
	tagDroppedLinks      = 14<<3 | varint

	tagStatusMessage = 2<<3 | delimited
	tagStatusCode    = 3<<3 | varint

	tagEventTime       = 1<<3 | fixed64
	tagEventName       = 2<<3 | delimited
	tagEventAttributes = 3<<3 | delimited
	tagEventDropped    = 4<<3 | varint
	tagLinkAttributes  = 4<<3 | delimited
	tagLinkDropped     = 5<<3 | varint

	tagLogTime         = 1<<3 | fixed64
	tagLogSeverity     = 2<<3 | varint
	tagLogSeverityText = 3<<3 | delimited
	tagLogBody         = 5<<3 | delimited
	tagLogAttributes   = 6<<3 | delimited
	tagLogDropped      = 7<<3 | varint
	tagLogTraceID      = 9<<3 | delimited
	tagLogSpanID       = 10<<3 | delimited
	tagLogObserved     = 11<<3 | fixed64
	tagLogName         = 12<<3 | delimited

	tagKey   = 1<<3 | delimited
	tagValue = 2<<3 | delimited

	tagString  = 1<<3 | delimited
	tagBool    = 2<<3 | varint
	tagInt     = 3<<3 | varint
	tagDouble  = 4<<3 | fixed64
	tagArray   = 5<<3 | delimited
	tagMap     = 6<<3 | delimited
	tagBytes   = 7<<3 | delimited
	tagEntries = 1<<3 | delimited // of an array or a map
)

// paddedLengthBytes is the room left for a length that is not known yet. It holds 32 GiB.
const paddedLengthBytes = 5

func paddedLength(n int) [paddedLengthBytes]byte {
	return [...]byte{byte(n) | 0x80, byte(n>>7) | 0x80, byte(n>>14) | 0x80, byte(n>>21) | 0x80, byte(n >> 28)}
}

// value is one field. That of an attribute is the field of its AnyValue that is set.
type value struct {
	tag    tag
	number uint64
	data   []byte
}

// wire reads messages, and remembers whether any was broken.
type wire struct{ malformed bool }

// message steps through the fields of one message.
type message struct {
	value
	rest []byte
	wire *wire
}

func (w *wire) open(data []byte) message { return message{rest: data, wire: w} }

func (m *message) next() bool {
	rest := m.rest
	if len(rest) == 0 {
		return false
	}
	// Most fields are short strings and messages.
	if len(rest) >= 2 && rest[0]&0x87 == byte(delimited) && rest[0] >= 1<<3 && rest[1] < 0x80 && int(rest[1])+2 <= len(rest) {
		end := int(rest[1]) + 2
		m.tag, m.number, m.data, m.rest = tag(rest[0]), 0, rest[2:end], rest[end:]
		return true
	}
	number, kind, n := protowire.ConsumeTag(rest)
	if n > 0 {
		rest, m.value = rest[n:], value{tag: tag(protowire.EncodeTag(number, kind))}
		switch kind {
		case protowire.BytesType:
			m.data, n = protowire.ConsumeBytes(rest)
		case protowire.VarintType:
			m.number, n = protowire.ConsumeVarint(rest)
		case protowire.Fixed64Type:
			m.number, n = protowire.ConsumeFixed64(rest)
		case protowire.Fixed32Type:
			var number uint32
			number, n = protowire.ConsumeFixed32(rest)
			m.number = uint64(number)
		default:
			n = protowire.ConsumeFieldValue(number, kind, rest)
		}
	}
	if n < 0 {
		m.wire.malformed, m.rest = true, nil
		return false
	}
	m.rest = rest[n:]
	return true
}

// last returns the value of a field, which in protobuf is the last one sent.
// Protobuf would merge the copies of a message, but no exporter sends any.
func (w *wire) last(data []byte, want tag) (v value) {
	for m := w.open(data); m.next(); {
		if m.tag == want {
			v = m.value
		}
	}
	return v
}

// size counts the entries of an array.
func (w *wire) size(array []byte) (entries int) {
	for m := w.open(array); m.next(); {
		if m.tag == tagEntries {
			entries++
		}
	}
	return entries
}

func (w *wire) field(data []byte, want tag) []byte { return w.last(data, want).data }

// pair splits a KeyValue into its key and its AnyValue.
func (w *wire) pair(data []byte) (key, anyValue []byte) {
	// Exporters write the two in order, and nothing else.
	if key, rest, ok := cutField(data, tagKey); ok {
		if anyValue, rest, ok := cutField(rest, tagValue); ok && len(rest) == 0 {
			return key, anyValue
		}
	}
	for m := w.open(data); m.next(); {
		switch m.tag {
		case tagKey:
			key = m.data
		case tagValue:
			anyValue = m.data
		}
	}
	return key, anyValue
}

// cutField splits off the first field of a message if that has a tag, which must be of one byte and delimited.
func cutField(data []byte, want tag) (field, rest []byte, ok bool) {
	if len(data) == 0 || tag(data[0]) != want {
		return nil, nil, false
	}
	field, size := protowire.ConsumeBytes(data[1:])
	if size < 0 {
		return nil, nil, false
	}
	return field, data[1+size:], true
}

func (w *wire) value(anyValue []byte) (v value) {
	if text, rest, ok := cutField(anyValue, tagString); ok && len(rest) == 0 {
		return value{tag: tagString, data: text}
	}
	for m := w.open(anyValue); m.next(); {
		switch m.tag {
		case tagString, tagBool, tagInt, tagDouble, tagArray, tagMap, tagBytes:
			v = m.value
		}
	}
	return v
}

// attribute looks one up among the attributes that a message has under a tag.
func (w *wire) attribute(data []byte, attributes tag, name string) (v value) {
	for m := w.open(data); m.next(); {
		if m.tag == attributes {
			if key, anyValue := w.pair(m.data); string(key) == name {
				v = w.value(anyValue)
			}
		}
	}
	return v
}

// text takes integers too: ids are often sent as such.
func (v value) text() []byte {
	switch v.tag {
	case tagString:
		return v.data
	case tagInt:
		return strconv.AppendInt(nil, int64(v.number), 10)
	case tagBool:
		return strconv.AppendBool(nil, v.number != 0)
	}
	return nil
}
