package otlp

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// Builder makes protobuf requests of OTLP/JSON that is handed to it a piece at a time, as from a file
// of any size. A piece that it refuses leaves no trace. Unlike FromJSON it takes ids in base64, as Tempo writes them.
type Builder struct {
	signal     *Signal
	transcoder transcoder
	source     bytes.Buffer
	// Each of these has its tag and length.
	resource, scope, items buffer
	count                  int
}

// NewBuilder returns one that has no resource, scope or items.
func (s *Signal) NewBuilder() *Builder {
	return &Builder{signal: s, transcoder: transcoder{decoder: new(jsontext.Decoder), tokens: &shortTokens{}, base64IDs: true}}
}

// SetResource sets that of the next request. nil stands for none.
func (b *Builder) SetResource(text []byte) error {
	b.resource = b.resource[:0]
	return b.transcode(&b.resource, b.resources().members["resource"], text)
}

// SetScope sets that of the next request. nil stands for none.
func (b *Builder) SetScope(text []byte) error {
	b.scope = b.scope[:0]
	return b.transcode(&b.scope, b.scopes().members["scope"], text)
}

// Add adds a span or a log record, unless a server would refuse it. Then it also returns the span's id, if that is known.
func (b *Builder) Add(text []byte) (spanID string, err error) {
	start := len(b.items)
	if err := b.transcode(&b.items, b.scopes().members[b.signal.items.JSONName()], text); err != nil {
		return "", err
	}
	if b.signal == Traces {
		var w wire
		raw := w.field(b.items[start:], tagItems)
		s := span{traceID: w.field(raw, tagTraceID), spanID: w.field(raw, tagSpanID)}
		if problem := s.problem(); problem != "" {
			b.items = b.items[:start]
			return aep.Echo(hex.EncodeToString(s.spanID)), errors.New(problem)
		}
	}
	b.count++
	return "", nil
}

// Len returns how many items have been added, and their size.
func (b *Builder) Len() (items, size int) { return b.count, len(b.items) }

// Take returns the items as a request, and forgets them.
func (b *Builder) Take() []byte {
	scopes := len(b.scope) + len(b.items)
	resources := len(b.resource) + 1 + protowire.SizeBytes(scopes)
	request := make([]byte, 0, 1+protowire.SizeBytes(resources))
	request = append(protowire.AppendVarint(append(request, byte(tagResourceLists)), uint64(resources)), b.resource...)
	request = append(protowire.AppendVarint(append(request, byte(tagScopeLists)), uint64(scopes)), b.scope...)
	request = append(request, b.items...)
	b.items, b.count = b.items[:0], 0
	return request
}

func (b *Builder) resources() *field { return b.signal.request[b.signal.resources.JSONName()] }

func (b *Builder) scopes() *field {
	return b.resources().members[b.signal.resources.Message().Fields().ByNumber(tagScopeLists.number()).JSONName()]
}

func (b *Builder) transcode(to *buffer, f *field, text []byte) error {
	if text == nil {
		return nil
	}
	c, start := &b.transcoder, len(*to)
	b.source = *bytes.NewBuffer(text)
	c.decoder.Reset(&b.source, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	c.sink, c.out, c.flushed = to, c.out[:0], start
	err := c.field(f)
	if err == nil {
		return c.flush()
	}
	*to = (*to)[:start]
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("invalid JSON: %w", syntax.Err)
	}
	path := aep.Echo(strings.TrimPrefix(string(c.decoder.StackPointer()), "/"))
	return fmt.Errorf("the value at /%s %w", path, cmp.Or(errors.Unwrap(err), err))
}

// buffer is an io.WriterAt in memory.
type buffer []byte

func (b *buffer) WriteAt(data []byte, offset int64) (int, error) {
	if more := int(offset) + len(data) - len(*b); more > 0 {
		*b = slices.Grow(*b, more)[:len(*b)+more]
	}
	return copy((*b)[offset:], data), nil
}
