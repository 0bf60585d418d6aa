package otlp

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"unsafe"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/scan"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp/dialect"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
)

// The values of a span's schema.
const (
	SchemaModelCall = "aep.llm.call/1"
	SchemaSpan      = "aep.span/1"
)

// view and bytesOf share memory with the request, which stays as it is while a span is translated.
func view(text []byte) string    { return unsafe.String(unsafe.SliceData(text), len(text)) }
func bytesOf(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

// understand leaves in t.said what a span says.
func (t *translator) understand(g *group, s *span) dialect.Meaning {
	said := &t.said
	said.Begin(view(g.scopeName), view(s.name))
	said.NoteService(strings.TrimPrefix(g.source, sourcePrefix))
	said.Root, said.StatusError, said.StatusMessage = s.parentID == nil, s.statusCode == statusError, dialect.Text(view(s.statusMessage))
	t.notes.out = t.notes.out[:0]
	t.noteEach(s.raw, tagAttributes, said.Note)
	for m := t.open(s.raw); s.hasEvents && m.next(); {
		if m.tag == tagEvents {
			said.NoteEvent(view(t.field(m.data, tagEventName)))
			t.noteEach(m.data, tagEventAttributes, said.NoteOfEvent)
		}
	}
	return said.Meaning()
}

func (t *translator) noteEach(data []byte, attributes tag, note func(string, dialect.Value)) {
	for m := t.open(data); m.next(); {
		if m.tag == attributes {
			key, anyValue := t.pair(m.data)
			note(view(key), t.notes.spell(t.value(anyValue)))
		}
	}
}

// notes holds the values of a span that are not text, spelled as they are stored.
type notes struct{ writer }

// spell leaves out a structured value that is too large to be a status, a reason or an error.
func (n *notes) spell(v value) dialect.Value {
	const maxStructuredBytes = 4 << 10
	start := len(n.out)
	switch {
	case v.tag == tagString:
		return dialect.Text(view(v.data))
	case v.tag == tagInt:
		n.out = strconv.AppendInt(n.out, int64(v.number), 10)
		return dialect.Text(view(n.out[start:]))
	case len(v.data) > maxStructuredBytes:
		return dialect.JSON("[null]")
	}
	n.room, n.overflow = math.MaxInt32, false
	n.anyValue(v, itemDepth, limits{text: maxStructuredBytes * arrayEntryBytes, file: math.MaxInt32})
	return dialect.JSON(scan.Of(n.out[start : len(n.out)-1]))
}

// fields writes those that are the same in every dialect.
func (t *translator) fields(s *span, m *dialect.Meaning) {
	t.text("agent_name", bytesOf(m.Agent))
	t.text("tool_name", bytesOf(m.Tool))
	t.text("to_agent", bytesOf(m.ToAgent))
	t.text("model", bytesOf(m.Model))
	t.text("provider", bytesOf(m.Provider))
	if tokens, reported := t.said.Tokens(); reported {
		t.usage(tokens.Whole(m.Model))
	}
	if usd, reported := t.said.Cost(); reported {
		t.key("cost_usd")
		t.double(usd)
		t.raw(",")
	}
	t.text("conversation_id", bytesOf(t.said.About().Conversation))
	t.text("policy", bytesOf(m.Policy))
	switch {
	case m.InResult: // which a redaction rule may hide, and so is not copied
		t.word("error", "The tool's result has the reason.")
	case m.Outcome == dialect.Failed || m.Outcome == dialect.Blocked && s.statusCode == statusError:
		t.text("error", bytesOf(cmp.Or(m.Message, "The span failed, and gave no reason.")))
	}
}

func (t *translator) usage(u usage.Tokens) {
	t.raw(`"usage":{`)
	t.count("input_tokens", u.Input)
	t.count("output_tokens", u.Output)
	part := func(name string, n int64) {
		if n > 0 {
			t.count(name, n)
		}
	}
	part("cache_read_tokens", u.CacheRead)
	part("cache_write_tokens", u.CacheWrite)
	part("cache_write_1h_tokens", u.CacheWrite1h)
	part("reasoning_tokens", u.Reasoning)
	t.close('}')
}

// fact returns one that is copied as it is.
func (t *translator) fact(fact dialect.Fact) []byte { return bytesOf(t.said.Get(fact).String()) }
