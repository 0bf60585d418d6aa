package otlp

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

const (
	// flushBytes is how much protobuf is gathered before it is written.
	flushBytes = 64 << 10
	uuidChars  = 36
)

var byteOrderMark = []byte("\ufeff")

// bodyError is a failure to read or write a body, which is not its sender's fault.
type bodyError struct{ error }

// FromJSON writes an OTLP/JSON request as protobuf of at most twice its size. Its
// errors are ErrMalformed, and those of the body and of out. protojson would hold
// the whole request, and read the ids, which are hex here, as base64.
func (s *Signal) FromJSON(out io.WriterAt, body Body) error {
	// A small body is decoded in place, which is faster.
	text, err := body.View(0, min(body.Len(), maxItemBytes))
	if err != nil {
		return err
	}
	skipped := len(text) - len(bytes.TrimPrefix(text, byteOrderMark))
	tokens := &shortTokens{body: body, offset: skipped}
	var source io.Reader = tokens
	if len(text) == body.Len() {
		source = bytes.NewBuffer(text[skipped:])
	}
	decoder := jsontext.NewDecoder(source, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	c := transcoder{decoder: decoder, tokens: tokens, sink: out, items: s.items.FullName()}

	err = c.request(s.request)
	if failure, ok := errors.AsType[*bodyError](err); ok {
		return failure.error
	} else if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("%w: invalid JSON at byte offset %d: %w", ErrMalformed, tokens.bodyOffset(int(syntax.ByteOffset)), syntax.Err)
	} else if err != nil {
		path := aep.Echo(strings.TrimPrefix(string(c.decoder.StackPointer()), "/"))
		return fmt.Errorf("%w: the value at /%s %w", ErrMalformed, path, cmp.Or(errors.Unwrap(err), err))
	}
	if !c.hasItems && c.unknown != "" {
		return s.nothingKnown("the member " + c.unknown)
	}
	return nil
}

// fields are those of one message, under both their JSON and their protobuf names.
type fields map[string]*field

type field struct {
	protoreflect.FieldDescriptor
	members fields
}

func describe(m protoreflect.MessageDescriptor, seen map[protoreflect.FullName]fields) fields {
	if seen[m.FullName()] == nil {
		described := fields{}
		seen[m.FullName()] = described
		for i := range m.Fields().Len() {
			f := &field{FieldDescriptor: m.Fields().Get(i)}
			if f.Message() != nil {
				f.members = describe(f.Message(), seen)
			}
			described[f.JSONName()], described[f.TextName()] = f, f
		}
	}
	return seen[m.FullName()]
}

type transcoder struct {
	decoder *jsontext.Decoder
	tokens  *shortTokens
	scratch []byte
	// base64IDs also takes ids as protobuf's own JSON has them. Those of a span or a trace end in padding.
	base64IDs bool

	sink io.WriterAt
	// out follows the bytes that have been flushed to sink.
	out     []byte
	flushed int

	// items names the list of the signal's items.
	items    protoreflect.FullName
	hasItems bool
	// unknown is the first member that one of the three lists does not have, in quotes.
	unknown string
}

func (c *transcoder) request(known fields) error {
	if err := c.message(known); errors.Is(err, io.EOF) {
		return nil // an empty body is an empty request
	} else if err != nil {
		return err
	}
	if _, err := c.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		if _, failed := errors.AsType[*bodyError](err); failed {
			return err
		}
		return errors.New("is followed by more text")
	}
	return c.flush()
}

func (c *transcoder) flush() error {
	err := c.writeAt(c.out, c.flushed)
	c.out, c.flushed = c.out[:0], c.flushed+len(c.out)
	return err
}

func (c *transcoder) writeAt(data []byte, offset int) error {
	if _, err := c.sink.WriteAt(data, int64(offset)); err != nil {
		return &bodyError{err}
	}
	return nil
}

// entries reads an object or an array, calling each to read every entry.
func (c *transcoder) entries(open, end jsontext.Kind, mismatch string, each func() error) error {
	token, err := c.decoder.ReadToken()
	if err == nil && token.Kind() != open {
		err = errors.New(mismatch)
	}
	for err == nil && c.decoder.PeekKind() != end {
		err = each()
	}
	if err == nil {
		_, err = c.decoder.ReadToken()
	}
	return err
}

func (c *transcoder) message(known fields) error {
	return c.entries('{', '}', "must be an object", func() error {
		name, err := c.name()
		if err != nil {
			return err
		}
		f := known[string(name)]
		if f == nil && c.unknown == "" && c.decoder.StackDepth() < 2*listLevels { // each is an object and an array
			c.unknown = strconv.Quote(aep.Echo(string(name)))
		}
		switch {
		case f == nil || c.decoder.PeekKind() == 'n':
			return c.skip()
		case f.IsList():
			return c.list(f)
		default:
			return c.field(f)
		}
	})
}

func (c *transcoder) list(f *field) error {
	return c.entries('[', ']', "must be an array", func() error {
		c.hasItems = c.hasItems || f.FullName() == c.items
		return c.field(f)
	})
}

// name reads a member's name. The decoder keeps those of all the objects that are open.
func (c *transcoder) name() ([]byte, error) {
	name, err := c.text()
	if len(name) > maxNameBytes {
		return nil, fmt.Errorf("has a name of over %d bytes", maxNameBytes)
	}
	return name, err
}

// skip is the decoder's SkipValue, with the limit on names.
func (c *transcoder) skip() error {
	switch c.decoder.PeekKind() {
	case '[':
		return c.entries('[', ']', "", c.skip)
	case '{':
		return c.entries('{', '}', "", func() error {
			if _, err := c.name(); err != nil {
				return err
			}
			return c.skip()
		})
	}
	return c.decoder.SkipValue()
}

// text reads the next value, without quotes if it is a string.
func (c *transcoder) text() ([]byte, error) {
	if kind := c.decoder.PeekKind(); kind == '{' || kind == '[' {
		return nil, c.skip() // it is no text, and may be large
	}
	v, err := c.decoder.ReadValue()
	switch {
	case err != nil || v.Kind() != '"':
		return v, err
	case bytes.IndexByte(v, '\\') < 0:
		return v[1 : len(v)-1], nil
	}
	c.scratch, _ = jsontext.AppendUnquote(c.scratch[:0], v) // half an emoji is reported, and becomes U+FFFD
	return c.scratch, nil
}

func (c *transcoder) field(f *field) error {
	if len(c.out) >= flushBytes {
		if err := c.flush(); err != nil {
			return err
		}
	}
	if f.members != nil {
		return c.delimited(f.Number(), func() error { return c.message(f.members) })
	}
	quoted := c.decoder.PeekKind() == '"'
	text, err := c.text()
	if err != nil {
		return err
	}
	if kind := f.Kind(); kind != protoreflect.StringKind && kind != protoreflect.BytesKind {
		return c.number(f, string(text))
	}
	if !quoted {
		return errors.New("must be a string")
	}
	if whole, wasCut := c.tokens.cutString(int(c.decoder.InputOffset())); wasCut && f.ContainingOneof() != nil && needsItsEnd(text) {
		return c.longValue(whole)
	}
	return c.delimited(f.Number(), func() error {
		switch {
		case f.Kind() == protoreflect.StringKind:
			c.out = append(c.out, text...)
		case f.ContainingOneof() != nil: // an attribute's value; all other bytes are ids
			encoding := base64.RawStdEncoding
			if bytes.ContainsAny(text, "-_") { // protobuf's JSON takes either alphabet
				encoding = base64.RawURLEncoding
			}
			if c.out, err = encoding.AppendDecode(c.out, bytes.TrimRight(text, "=")); err != nil {
				return errors.New("must be base64")
			}
		default:
			return c.id(f, text)
		}
		return nil
	})
}

// id also takes the spellings of senders that are written by hand: 0x first,
// the hyphens of a UUID, and a first digit of 0 left out.
func (c *transcoder) id(f *field, text []byte) error {
	if c.base64IDs && bytes.HasSuffix(text, []byte("=")) {
		if out, err := base64.StdEncoding.AppendDecode(c.out, text); err == nil {
			c.out = out
			return nil
		}
	}
	digits := bytes.TrimPrefix(text, []byte("0x"))
	if len(digits) == uuidChars {
		digits = bytes.ReplaceAll(digits, []byte("-"), nil)
	}
	if len(digits) == 2*traceIDBytes-1 || len(digits) == 2*spanIDBytes-1 {
		digits = append([]byte("0"), digits...)
	}
	out, err := hex.AppendDecode(c.out, digits)
	switch {
	case err == nil:
		c.out = out
	case f.Name() == "parent_span_id": // such as "None"; it is kept too short to pass for an id
		c.out = append(c.out, text[:min(len(text), spanIDBytes-1)]...)
	default:
		return errors.New("must be pairs of hex digits; ids in OTLP's JSON are not base64")
	}
	return nil
}

// longValue copies a string that the decoder got only the start of, a block at a
// time. Bytes stay in base64, which is how an event has them too.
func (c *transcoder) longValue(rest section) error {
	return c.delimited(tagString.number(), func() error {
		for rest.len() > 0 {
			block, err := c.tokens.body.View(rest.start, min(rest.len(), flushBytes+maxCharBytes))
			if err != nil {
				return &bodyError{err}
			}
			block = clipEscaped(block, flushBytes)
			rest.start += len(block)
			c.scratch = append(append(append(c.scratch[:0], '"'), block...), '"')
			c.out, _ = jsontext.AppendUnquote(c.out, c.scratch) // as in text
			if err := c.flush(); err != nil {
				return err
			}
		}
		return nil
	})
}

// delimited puts the length in its place once it is known.
func (c *transcoder) delimited(number protowire.Number, write func() error) error {
	c.out = append(protowire.AppendTag(c.out, number, protowire.BytesType), make([]byte, paddedLengthBytes)...)
	start := c.flushed + len(c.out)
	if err := write(); err != nil {
		return err
	}
	length, at := paddedLength(c.flushed+len(c.out)-start), start-paddedLengthBytes
	if at < c.flushed {
		return c.writeAt(bytes.Clone(length[:]), at) // the copy keeps length off the heap
	}
	copy(c.out[at-c.flushed:], length[:])
	return nil
}

func (c *transcoder) number(f *field, text string) error {
	switch f.Kind() {
	case protoreflect.DoubleKind:
		double, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return errors.New("must be a number")
		}
		c.out = protowire.AppendFixed64(protowire.AppendTag(c.out, f.Number(), protowire.Fixed64Type), math.Float64bits(double))
	case protoreflect.Fixed64Kind:
		n, err := strconv.ParseUint(plainInteger(text), 10, 64)
		if err != nil {
			return errors.New("must be a whole number of nanoseconds since 1970")
		}
		c.out = protowire.AppendFixed64(protowire.AppendTag(c.out, f.Number(), protowire.Fixed64Type), n)
	case protoreflect.BoolKind:
		if text != "true" && text != "false" {
			return errors.New("must be true or false")
		}
		c.varint(f, protowire.EncodeBool(text == "true"))
	default:
		n, err := strconv.ParseInt(plainInteger(text), 10, 64)
		if f.Enum() != nil && err != nil {
			if named := f.Enum().Values().ByName(protoreflect.Name(text)); named != nil {
				n, err = int64(named.Number()), nil
			}
		}
		if err != nil {
			return errors.New("must be an integer of at most 64 bits")
		}
		if f.Kind() == protoreflect.Fixed32Kind {
			c.out = protowire.AppendFixed32(protowire.AppendTag(c.out, f.Number(), protowire.Fixed32Type), uint32(n))
		} else {
			c.varint(f, uint64(n))
		}
	}
	return nil
}

func (c *transcoder) varint(f *field, n uint64) {
	c.out = protowire.AppendVarint(protowire.AppendTag(c.out, f.Number(), protowire.VarintType), n)
}

// plainInteger respells 1.0 and 1.7e18, which protobuf's JSON takes, with every digit kept.
func plainInteger(text string) string {
	const maxBytes = 400 // with the bounds on f, it keeps the exact arithmetic cheap
	if !strings.ContainsAny(text, ".eE") || len(text) > maxBytes {
		return text
	}
	switch f, err := strconv.ParseFloat(text, 64); {
	case err == nil && f == 0:
		return "0"
	case err == nil && math.Abs(f) >= 1 && math.Abs(f) <= 1<<64:
		if exact, ok := new(big.Rat).SetString(text); ok {
			return exact.RatString()
		}
	}
	return text
}
