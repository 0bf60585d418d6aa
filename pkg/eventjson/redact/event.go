package redact

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep/jsonscan"
)

// Mask stands where something was redacted.
const Mask = "[REDACTED]"

// NoteName is the member of extensions that lists what was redacted.
const NoteName = "aep.redacted"

// These keep the note under about 10 KB, however much was redacted.
const maxNotes, maxNotedBytes = 32, 256

// ErrTooLarge means that an event has no room left to say that it was redacted.
var ErrTooLarge = errors.New("no room for the note of what was redacted")

// note says that a rule took something from a field.
type note struct {
	Rule  string `json:"rule"`
	Field string `json:"field,omitempty"`
}

// edit replaces a byte range of the event: with text if that is set, and otherwise with a mask.
type edit struct {
	start, end int
	wholeValue bool
	text       []byte
}

// pass is one reading of an event. It relies on the JSON being valid and compact.
type pass struct {
	*Redactor
	event []byte
	// active are the patterns that the event may hold a match of.
	active uint64
	// names lead to the value being read. states has one state of paths more, for the event itself.
	names  [][]byte
	states []uint64

	aliases []Alias
	// These are the buffers of alias.go.
	aliasState []uint64
	member     []byte

	edits []edit
	notes []note
	// These are where the values of extensions and of its NoteName end, or 0.
	extensionsEnd, notesEnd int
}

var passes = sync.Pool{New: func() any { return new(pass) }}

// Event returns a valid event, given as the JSON of aep.Parsed, with what the
// rules match replaced. It never changes event, and returns nil if nothing matches.
//
// An event with aliases has as structure what others have as JSON in a string,
// so a pattern may also match from one of its members' names into the value.
func (r *Redactor) Event(event []byte, aliases ...Alias) ([]byte, error) {
	p, _ := passes.Get().(*pass)
	defer func() {
		clear(p.names[:cap(p.names)])
		*p = pass{names: p.names[:0], states: p.states[:0]}
		passes.Put(p)
	}()
	p.Redactor, p.event, p.aliases = r, event, aliases
	escaped, candidates := bytes.Contains(event, unicodeEscape), r.sieve.candidates(event)
	for i, pattern := range r.patterns {
		if escaped || !pattern.plainHints || candidates&(1<<i) != 0 && pattern.mayMatch(event) {
			p.active |= 1 << i
		}
	}
	if p.active == 0 && len(r.paths.rules) == 0 {
		return nil, nil
	}
	p.states = append(p.states, r.paths.starts...) // as after a dot
	p.object(0, "")
	if len(p.edits) == 0 {
		return nil, nil
	}
	if out := p.write(Mask, p.notes); len(out) <= aep.MaxEventBytes {
		return out, nil
	}
	if out := p.write("*", []note{{Rule: p.notes[0].Rule}}); len(out) <= aep.MaxEventBytes {
		return out, nil
	}
	return nil, ErrTooLarge
}

// value reads the value that starts at an offset, and returns where it ends.
// rule is set if a field path has matched it.
func (p *pass) value(at int, rule string) int {
	switch c := p.event[at]; {
	case c == '{' && (rule == "" || len(p.names) == 1 && among(containers, p.names[0])):
		return p.object(at, rule)
	case c == '[' && rule == "":
		for at++; p.event[at] != ']'; {
			at = p.value(at, "")
			if p.event[at] == ',' {
				at++
			}
		}
		return at + 1
	}
	end := jsonscan.SkipValue(p.event, at)
	if raw := p.event[at:end]; rule != "" && raw[0] != 'n' && string(raw) != `"`+Mask+`"` {
		p.add(edit{start: at, end: end, wholeValue: true}, rule)
	} else if raw[0] == '"' {
		p.text(at+1, end-1)
	}
	return end
}

func (p *pass) object(at int, inherited string) int {
	depth, words := len(p.names), len(p.paths.starts)
	for at++; p.event[at] != '}'; {
		colon := jsonscan.SkipValue(p.event, at)
		name := decode(p.event[at+1 : colon-1])
		isExtensions := depth == 0 && string(name) == "extensions"
		isNotes := depth == 1 && string(name) == NoteName && string(p.names[0]) == "extensions" && p.event[colon+1] == '['
		if isExtensions {
			p.notesEnd = 0 // of repeated members the last counts
		}

		if depth == 0 && among(identity, name) {
			at = jsonscan.SkipValue(p.event, colon+1)
		} else {
			p.names, p.states = append(p.names, name), append(p.states, p.states[depth*words:]...)
			rule := inherited
			if rule == "" {
				rule = p.paths.enter(p.states[(depth+1)*words:], name)
			}
			if rule == "" && len(p.aliases) > 0 {
				rule = cmp.Or(p.enterAliases(p.states[(depth+1)*words:]), p.memberRule(at, colon))
			}
			if depth > 0 && !isNotes {
				p.text(at+1, colon-1)
			}
			at = p.value(colon+1, rule)
			p.names, p.states = p.names[:depth], p.states[:(depth+1)*words]
			if isExtensions {
				p.extensionsEnd = at
			} else if isNotes && rule == "" {
				p.notesEnd = at
			}
		}
		if p.event[at] == ',' {
			at++
		}
	}
	return at + 1
}

func among(names []string, name []byte) bool {
	return slices.ContainsFunc(names, func(known string) bool { return known == string(name) })
}

// text applies the patterns to what lies between two quotes.
func (p *pass) text(start, end int) {
	if p.active == 0 {
		return
	}
	raw := p.event[start:end]
	matches := p.find(p.active, decode(raw))
	locate(matches, raw)
	for _, m := range matches {
		p.add(edit{start: start + m.start, end: start + m.end}, m.rule)
	}
}

func (p *pass) add(e edit, rule string) {
	p.edits = append(p.edits, e)
	if len(p.notes) == maxNotes {
		return
	}
	// A path too long to show is left out: a secret in a name that was cut short might no longer match.
	n, size := note{Rule: rule}, 0
	for _, name := range p.names {
		size += len(name) + 1
	}
	if size <= maxNotedBytes {
		names := make([]string, len(p.names))
		for i, name := range p.names {
			names[i] = p.Text(string(name))
		}
		n.Field = strings.Join(names, ".")
	}
	if !slices.Contains(p.notes, n) {
		p.notes = append(p.notes, n)
	}
}

func (p *pass) write(mask string, notes []note) []byte {
	noted := p.noteEdit(notes)
	place, _ := slices.BinarySearchFunc(p.edits, noted.start, func(e edit, start int) int { return e.start - start })
	out, kept := make([]byte, 0, len(p.event)+len(noted.text)), 0
	for _, e := range slices.Concat(p.edits[:place], []edit{noted}, p.edits[place:]) {
		out, kept = append(out, p.event[kept:e.start]...), e.end
		switch {
		case e.text != nil:
			out = append(out, e.text...)
		case e.wholeValue:
			out = append(append(append(out, '"'), mask...), '"')
		default:
			out = append(out, mask...)
		}
	}
	return append(out, p.event[kept:]...)
}

// noteEdit adds to the notes that the event has, or to its extensions, or to the event.
func (p *pass) noteEdit(notes []note) edit {
	list, _ := json.Marshal(notes, jsontext.AllowInvalidUTF8(true)) // nothing else can fail
	member := `"` + NoteName + `":` + string(list)
	appendTo := func(end int, text string) edit {
		if last := p.event[end-2]; last != '{' && last != '[' {
			text = "," + text
		}
		return edit{start: end - 1, end: end - 1, text: []byte(text)}
	}
	switch {
	case p.notesEnd > 0:
		return appendTo(p.notesEnd, string(list[1:len(list)-1]))
	case p.extensionsEnd == 0:
		return appendTo(len(p.event), `"extensions":{`+member+`}`)
	case p.event[p.extensionsEnd-1] == '}':
		return appendTo(p.extensionsEnd, member)
	}
	return edit{start: p.extensionsEnd - len("null"), end: p.extensionsEnd, text: []byte("{" + member + "}")}
}
