package otlp

import (
	"bytes"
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
	collector "go.opentelemetry.io/proto/slim/otlp/collector/trace/v1"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// FromJSON turns an OTLP/JSON request into protobuf of at most twice its size.
// protojson would read the ids, which are hex here, as base64.
func FromJSON(body []byte) ([]byte, error) {
	c := transcoder{
		decoder: jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)),
		out:     make([]byte, 0, len(body)),
	}
	err := c.message(requestFields)
	if len(bytes.TrimSpace(body)) == 0 {
		return nil, nil
	}
	if err == nil {
		if _, after := c.decoder.ReadToken(); !errors.Is(after, io.EOF) {
			err = errors.New("is followed by more text")
		}
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, fmt.Errorf("invalid JSON at byte offset %d: %w", syntax.ByteOffset, syntax.Err)
	} else if err != nil {
		return nil, fmt.Errorf("the value at /%s %w", aep.Echo(string(bytes.TrimPrefix([]byte(c.decoder.StackPointer()), []byte("/")))), err)
	}
	return c.out, nil
}

// fields are those of one message, under both their JSON and their protobuf names.
type fields map[string]*field

type field struct {
	protoreflect.FieldDescriptor
	members fields
}

var requestFields = describe((*collector.ExportTraceServiceRequest)(nil).ProtoReflect().Descriptor(), map[protoreflect.FullName]fields{})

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
	out     []byte
	scratch []byte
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
		name, err := c.text()
		if err != nil {
			return err
		}
		switch f := known[string(name)]; {
		case f == nil || c.decoder.PeekKind() == 'n':
			return c.decoder.SkipValue()
		case f.IsList():
			return c.entries('[', ']', "must be an array", func() error { return c.field(f) })
		default:
			return c.field(f)
		}
	})
}

// text reads the next value, without quotes if it is a string.
func (c *transcoder) text() ([]byte, error) {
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
	if f.members != nil {
		return c.delimited(f, func() error { return c.message(f.members) })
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
	return c.delimited(f, func() error {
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
			if c.out, err = hex.AppendDecode(c.out, text); err != nil {
				return errors.New("must be pairs of hex digits; ids in OTLP's JSON are not base64")
			}
		}
		return nil
	})
}

// delimited puts the length, once it is known, in a varint padded to four
// bytes, which holds 256 MiB.
func (c *transcoder) delimited(f *field, write func() error) error {
	c.out = append(protowire.AppendTag(c.out, f.Number(), protowire.BytesType), 0, 0, 0, 0)
	start := len(c.out)
	err := write()
	n := len(c.out) - start
	copy(c.out[start-4:], []byte{byte(n) | 0x80, byte(n>>7) | 0x80, byte(n>>14) | 0x80, byte(n >> 21)})
	return err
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
		c.varint(f, uint64(n))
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
