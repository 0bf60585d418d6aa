package search

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/scan"
)

const (
	// aroundBytes is how much a hit shows on each side: together, about two lines of a list.
	aroundBytes = 80
	// maxFieldBytes bounds a path, since senders choose the keys.
	maxFieldBytes = 200
)

// Hit is the first place where an event contains the text.
type Hit struct {
	// Field is the path to the key or value, with dots between its names.
	Field string
	// Text is what was found, as the event spells it, between what comes Before and After.
	// They are decoded and on one line, with an ellipsis where more was left out.
	Before, Text, After string
}

// Find returns where Match finds the text, leaving the envelope aside. The empty text is in no one place.
func (m *Matcher) Find(event []byte) (hit Hit, found bool) {
	if len(m.needle) == 0 || m.fields.Read(event) != nil {
		return Hit{}, false
	}
	f := &m.fields
	for i, value := range [][]byte{f.ID, f.Type, f.CausationID} {
		if m.inString(value) {
			return m.hitIn([]string{"id", "type", "causation_id"}[i], value), true
		}
	}
	value := m.firstIn(f.Payload)
	if value == nil {
		return Hit{}, false
	}
	path := slices.Insert(slices.Collect(m.decoder.StackPointer().Tokens()), 0, "payload")
	return m.hitIn(strings.Join(path, "."), value), true
}

// hitIn takes a JSON value that contains the text.
func (m *Matcher) hitIn(field string, value []byte) Hit {
	text := value
	if value[0] == '"' {
		text = m.decodedWithHit(value[1 : len(value)-1])
	}
	start, end := m.place(text)
	before := max(start-aroundBytes, 0)
	for before < start && !utf8.RuneStart(text[before]) {
		before++
	}
	after := eventjson.Clip(text[end:], aroundBytes)
	hit := Hit{Field: eventjson.Clip(field, maxFieldBytes), Before: oneLine(text[before:start]), Text: oneLine(text[start:end]), After: oneLine(after)}
	if before > 0 {
		hit.Before = "…" + hit.Before
	}
	if end+len(after) < len(text) {
		hit.After += "…"
	}
	return hit
}

// decodedWithHit decodes a string a second time if it holds JSON, or if only that shows the text.
func (m *Matcher) decodedWithHit(escaped []byte) []byte {
	m.once = scan.AppendUnescaped(m.once[:0], escaped)
	m.twice = scan.AppendUnescaped(m.twice[:0], m.once)
	if m.inPlain(m.twice) && (scan.Held(string(m.once)) != "" || !m.inPlain(m.once)) {
		return m.twice
	}
	return m.once
}

// place returns the characters of a text that contain the needle. Folding changes their lengths, so they are counted again.
func (m *Matcher) place(text []byte) (start, end int) {
	m.folded = appendFolded(m.folded[:0], text)
	at := bytes.Index(m.folded, m.needle)
	for folded := 0; folded < at+len(m.needle); {
		if folded <= at {
			start = end
		}
		_, size := utf8.DecodeRune(text[end:])
		m.folded = appendFolded(m.folded[:0], text[end:end+size])
		folded, end = folded+len(m.folded), end+size
	}
	return start, end
}

// oneLine makes one space of each run of white space.
func oneLine(text []byte) string {
	var line strings.Builder
	spaced := false
	for _, r := range string(text) {
		switch {
		case !unicode.IsSpace(r):
			line.WriteRune(r)
		case !spaced:
			line.WriteByte(' ')
		}
		spaced = unicode.IsSpace(r)
	}
	return line.String()
}
