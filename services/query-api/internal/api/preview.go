package api

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/redact"
)

const (
	// An event of at most wholeEventBytes is its own preview.
	wholeEventBytes = 768
	// Each member of the payload gets memberBytes to itself, so that a long
	// prompt does not crowd out the duration that follows it.
	memberBytes    = 240
	payloadMembers = 32
)

// Previewer makes previews: events cut down to what a list needs. It reuses its
// memory, and takes only stored events, which are valid JSON objects.
type Previewer struct {
	out      []byte
	decoders []*jsontext.Decoder
}

// Of returns the preview of an event, valid until the next call.
func (p *Previewer) Of(event []byte) []byte {
	if len(event) <= wholeEventBytes {
		return event
	}
	p.out = append(p.out[:0], '{')
	for d := p.enter(event, 0); more(d); {
		quoted, _ := d.ReadValue()
		name := eventjson.Text(quoted)
		value, _ := d.ReadValue()
		switch name {
		case "specversion", "id", "time", "type", "source", "session_id", "trace_id", "parent_session_id", "causation_id", "agent_role":
			p.name(name)
			p.out = append(p.out, value...)
		case "schema", "subject":
			p.name(name)
			p.cut(value, memberBytes, 1)
		case "payload":
			p.name(name)
			p.payload(value)
		case "extensions":
			p.redactions(value)
		}
	}
	p.name("truncated")
	p.out = append(p.out, "true}"...)
	return p.out
}

func (p *Previewer) payload(value jsontext.Value) {
	if value.Kind() != '{' { // an earlier value of a repeated key
		p.cut(value, memberBytes, 1)
		return
	}
	p.out = append(p.out, '{')
	d := p.enter(value, 1)
	for n := 0; n < payloadMembers && more(d); n++ {
		p.item(d, true, memberBytes, 2)
	}
	p.out = append(p.out, '}')
}

// redactions keeps the one extension that lists show.
func (p *Previewer) redactions(extensions jsontext.Value) {
	if extensions.Kind() != '{' {
		return
	}
	for d := p.enter(extensions, 1); more(d); {
		quoted, _ := d.ReadValue()
		isNote := eventjson.Text(quoted) == redact.NoteName
		if value, _ := d.ReadValue(); isNote {
			p.name("extensions")
			p.out = append(p.out, '{')
			p.name(redact.NoteName)
			p.cut(value, memberBytes, 2)
			p.out = append(p.out, '}')
			return
		}
	}
}

// cut appends about budget bytes of a value, which stays valid JSON.
func (p *Previewer) cut(value jsontext.Value, budget, depth int) {
	switch kind := value.Kind(); {
	case len(value) <= max(budget, len("false")):
		p.out = append(p.out, value...)
	case kind == '{' || kind == '[':
		end := len(p.out) + budget
		p.out = append(p.out, value[0])
		for d := p.enter(value, depth); len(p.out) < end && budget >= memberBytes/8 && more(d); {
			p.item(d, kind == '{', budget/2, depth+1)
		}
		p.out = append(p.out, value[len(value)-1])
	default:
		text := string(value) // a number with too many digits
		if kind == '"' {
			text = eventjson.Text(value)
		}
		if len(text) > budget {
			text = strings.ToValidUTF8(text[:budget], "") + "…"
		}
		p.out, _ = jsontext.AppendQuote(p.out, text)
	}
}

// item appends the next member of an object, or element of an array.
func (p *Previewer) item(d *jsontext.Decoder, named bool, budget, depth int) {
	p.comma()
	if named {
		name, _ := d.ReadValue()
		p.cut(name, memberBytes/4, depth)
		p.out = append(p.out, ':')
	}
	value, _ := d.ReadValue()
	p.cut(value, budget, depth)
}

func (p *Previewer) name(name string) {
	p.comma()
	p.out = append(append(append(p.out, '"'), name...), `":`...)
}

func (p *Previewer) comma() {
	if last := p.out[len(p.out)-1]; last != '{' && last != '[' {
		p.out = append(p.out, ',')
	}
}

// enter returns the decoder of a depth, just inside an object or array.
func (p *Previewer) enter(value []byte, depth int) *jsontext.Decoder {
	for len(p.decoders) <= depth {
		p.decoders = append(p.decoders, new(jsontext.Decoder))
	}
	d := p.decoders[depth]
	d.Reset(bytes.NewBuffer(value), eventjson.AsStored) // a Buffer is read in place
	_, _ = d.ReadToken()
	return d
}

func more(d *jsontext.Decoder) bool {
	kind := d.PeekKind()
	return kind != '}' && kind != ']' && kind != 0
}
