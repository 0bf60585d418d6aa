// Package search owns what it means for an event to contain a text.
//
// The text is looked for literally, ignoring case in any script, in the event's
// id, type and causation_id and in each key and value of its payload. JSON
// escapes are decoded first, and then once more, since agents often put JSON
// inside a string.
package search

import (
	"bytes"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/scan"
)

// Matcher looks for one text. It reuses its buffers, so it serves one goroutine.
type Matcher struct {
	needle []byte
	// rarest is the place of the byte in it that is likely to be met least.
	rarest int
	// envelope says to look in the subject, the source and the labels too.
	envelope bool

	once, twice, folded []byte
	fields              eventjson.Fields
	decoder             jsontext.Decoder
}

// New returns a matcher for a text. The empty text is in every event.
func New(text string) *Matcher {
	// The bytes that events have most, in rising order.
	const common = `zqjxkwvyg_pmhul-.:,b9876543210fdcrsnioate" `
	m := &Matcher{needle: appendFolded(nil, []byte(text))}
	for i, b := range m.needle {
		if strings.IndexByte(common, b) < strings.IndexByte(common, m.needle[m.rarest]) {
			m.rarest = i
		}
	}
	return m
}

// Shared returns a Match for a text that any number of goroutines may call.
func Shared(text string) func(event []byte) bool {
	matchers := sync.Pool{New: func() any { return New(text) }}
	return func(event []byte) bool {
		m := matchers.Get().(*Matcher)
		defer matchers.Put(m)
		return m.Match(event)
	}
}

// WithEnvelope sets whether the matcher also looks in an event's subject, source and
// labels, each label as name=value. It returns the matcher.
func (m *Matcher) WithEnvelope(envelope bool) *Matcher {
	m.envelope = envelope
	return m
}

// Match reports whether a stored event contains the text.
func (m *Matcher) Match(event []byte) bool {
	if len(m.needle) == 0 || m.envelope && m.inEnvelope(event) {
		return true
	}
	// Most events do not have the text anywhere, and need not be parsed.
	if !m.inEscaped(event) {
		return false
	}
	if err := m.fields.Read(event); err != nil {
		return false
	}
	f := &m.fields
	return m.inString(f.ID) || m.inString(f.Type) || m.inString(f.CausationID) || m.firstIn(f.Payload) != nil
}

func (m *Matcher) inEnvelope(event []byte) bool {
	var subject, source, labels scan.Value
	for name, value := range scan.Of(event).Members {
		switch name {
		case "subject":
			subject = value
		case "source":
			source = value
		case "labels":
			labels = value
		}
	}
	for name, value := range labels.Members {
		if m.inPlain([]byte(name + "=" + value.Str())) {
			return true
		}
	}
	return m.inPlain([]byte(subject.Str())) || m.inPlain([]byte(source.Str()))
}

// firstIn returns the first key or value that contains the text, or nil. It leaves the decoder there.
func (m *Matcher) firstIn(payload []byte) jsontext.Value {
	m.decoder.Reset(bytes.NewBuffer(payload), eventjson.AsStored)
	for {
		switch m.decoder.PeekKind() {
		case '{', '}', '[', ']':
			if _, err := m.decoder.ReadToken(); err != nil {
				return nil
			}
		default:
			value, err := m.decoder.ReadValue()
			if err != nil {
				return nil
			}
			if m.inString(value) || value.Kind() != '"' && m.inPlain(value) {
				return value
			}
		}
	}
}

func (m *Matcher) inString(value jsontext.Value) bool {
	return value.Kind() == '"' && m.inEscaped(value[1:len(value)-1])
}

func (m *Matcher) inEscaped(text []byte) bool {
	if bytes.IndexByte(text, '\\') < 0 {
		return m.inPlain(text)
	}
	m.once = scan.AppendUnescaped(m.once[:0], text)
	if m.inPlain(m.once) {
		return true
	}
	if bytes.IndexByte(m.once, '\\') < 0 {
		return false
	}
	m.twice = scan.AppendUnescaped(m.twice[:0], m.once)
	return m.inPlain(m.twice)
}

func (m *Matcher) inPlain(text []byte) bool {
	m.folded = appendFolded(m.folded[:0], text)
	// A search stops at each place that has its first byte.
	return bytes.Contains(m.folded, m.needle[m.rarest:]) && bytes.Contains(m.folded, m.needle)
}
