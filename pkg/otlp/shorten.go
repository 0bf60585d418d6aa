package otlp

import (
	"bytes"
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/scan"
)

const (
	// windowBytes is how much of a long text is looked at at a time.
	windowBytes = 32 << 10
	// maxCharBytes is the longest character in a JSON string: two \u escapes.
	maxCharBytes = 12
	// maxLiteralBytes is more than any number or indentation needs.
	maxLiteralBytes = 1024
)

// shortener copies a text within limits. A file becomes a placeholder, and JSON is
// shortened from within, so that it stays JSON. It holds only what it keeps, where
// a decoder would hold each string whole.
type shortener struct {
	source *reader
	out    []byte
	// It gives up once out is past room.
	room int
	cut  bool

	// rest is the JSON that has not been read.
	rest section
	// window is the part of the source that was viewed last.
	window []byte
	at     section
}

// needsItsEnd reports whether a text that starts so is shortened by more than keeping its start.
func needsItsEnd(text []byte) bool {
	head := text[:min(len(text), fileHeadBytes)]
	_, isFile := fileAt(head, "")
	return isFile || startsLikeJSON(head)
}

func startsLikeJSON(head []byte) bool {
	head = bytes.TrimLeft(head, " \t\r\n")
	return len(head) > 0 && (head[0] == '[' || head[0] == '{' || head[0] == '"')
}

func (s *shortener) full() bool { return len(s.out) > s.room }

// text appends a text that is longer than l.untouched. If s is then full, what it appended is of no use.
func (s *shortener) text(text section, l limits) {
	if s.file(text, "") {
		return
	}
	start := len(s.out)
	s.rest = text
	if startsLikeJSON(s.view(text.first(fileHeadBytes))) {
		isJSON := s.value(l, 0, "") && s.peek() == 0 && s.rest.len() == 0
		if isJSON || s.full() {
			return
		}
	}
	s.out, s.cut = s.out[:start], false
	s.plain(text, l.text)
}

func (s *shortener) plain(text section, limit int) {
	limit = min(limit, aep.MaxEventBytes)
	s.out = append(s.out, eventjson.Clip(s.view(text.first(limit+1)), limit)...)
	if text.len() > limit {
		s.out, s.cut = append(s.out, cutMark...), true
	}
}

// file appends a placeholder if the text is a file.
func (s *shortener) file(text section, declared string) bool {
	f, isFile := fileAt(s.view(text.first(fileHeadBytes)), declared)
	if isFile {
		padding := bytes.Count(s.view(section{text.end - 2, text.end}), []byte("="))
		s.out, s.cut = append(s.out, f.placeholder((text.len()-f.prefixBytes-padding)*3/4)...), true
	}
	return isFile
}

// view returns a part of the source, or nothing if that cannot be read.
func (s *shortener) view(part section) []byte {
	if part.start < s.at.start || part.end > s.at.end {
		s.at = section{part.start, max(part.end, min(part.start+windowBytes, s.source.body.Len()))}
		s.window = s.source.view(s.at)
	}
	if s.source.err != nil {
		return nil
	}
	return s.window[part.start-s.at.start : part.end-s.at.start]
}

// ahead returns some of the JSON that has not been read, and nothing at its end.
func (s *shortener) ahead() []byte {
	if inWindow := s.at.end - s.rest.start; inWindow > 0 && s.rest.start >= s.at.start {
		return s.view(s.rest.first(inWindow))
	}
	return s.view(s.rest.first(windowBytes))
}

// peek returns the next byte that is not white space, or 0 at the end. It copies
// what it passes over, since a redaction pattern may count on the sender's spacing.
func (s *shortener) peek() byte {
	start := s.rest.start
	for block := s.ahead(); len(block) > 0; block = s.ahead() {
		for _, c := range block {
			switch {
			case c != ' ' && c != '\t' && c != '\r' && c != '\n':
				return c
			case s.rest.start-start < maxLiteralBytes:
				s.out = append(s.out, c)
			default:
				s.cut = true
			}
			s.rest.start++
		}
	}
	return 0
}

// take copies the next byte if it is c.
func (s *shortener) take(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.out = append(s.out, c)
	s.rest.start++
	return true
}

// value copies one. It reports false if there is none, or no room.
func (s *shortener) value(l limits, depth int, declared string) bool {
	switch {
	case s.full() || depth > aep.MaxDepth:
		return false
	case s.take('"'):
		return s.quoted(l, declared)
	case s.take('['):
		return s.take(']') || s.list(l, depth+1)
	case s.take('{'):
		return s.take('}') || s.object(l, depth+1)
	}
	// Python writes NaN and Infinity, so any word will do.
	word := s.view(s.rest.first(maxLiteralBytes))
	size := slices.IndexFunc(word, func(c byte) bool { return !inLiteral(c) })
	if size <= 0 {
		return false
	}
	s.out = append(s.out, word[:size]...)
	s.rest.start += size
	return true
}

func inLiteral(c byte) bool {
	return c >= '0' && c <= '9' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c == '-' || c == '+' || c == '.'
}

// quoted copies a string whose first quote has been taken.
func (s *shortener) quoted(l limits, declared string) bool {
	text, ended := s.skipString()
	if !ended {
		return false
	}
	if text.len() <= l.untouched() || !s.file(text, declared) {
		limit := min(l.text, aep.MaxEventBytes)
		kept := clipEscaped(s.view(text.first(limit+maxCharBytes)), limit)
		s.out = append(s.out, kept...)
		if len(kept) < text.len() {
			s.out, s.cut = append(s.out, cutMark...), true
		}
	}
	s.out = append(s.out, '"')
	return true
}

// skipString reads on past the quote that ends a string, and returns what came before it.
func (s *shortener) skipString() (text section, ended bool) {
	start, escaped := s.rest.start, false
	for block := s.ahead(); len(block) > 0; block = s.ahead() {
		before, _, found := bytes.Cut(block, []byte(`"`))
		backslashes := len(before) - len(bytes.TrimRight(before, `\`))
		escaped = (backslashes%2 == 1) != (escaped && backslashes == len(before))
		s.rest.start += len(before)
		if found {
			s.rest.start++
			if !escaped {
				return section{start, s.rest.start - 1}, true
			}
			escaped = false
		}
	}
	return section{}, false
}

func (s *shortener) object(l limits, depth int) bool {
	// A file's media type is often the member before it.
	declared := ""
	return s.entries('}', l, func() bool {
		if !s.take('"') || !s.quoted(l, "") || !s.take(':') {
			return false
		}
		start := len(s.out)
		copied := s.value(l, depth, declared)
		if text := bytes.Trim(s.out[start:], `" `); len(text) <= fileHeadBytes && bytes.IndexByte(text, '/') > 0 && isMediaType.Match(text) {
			declared = string(text)
		}
		return copied
	})
}

// list knows its last entry only once it has read it, and reads it again if it has other limits.
func (s *shortener) list(l limits, depth int) bool {
	older, newest := l.ofEntry(false), l.ofEntry(true)
	return s.entries(']', l, func() bool {
		from, start, cutBefore := s.rest, len(s.out), s.cut
		copied := s.value(older, depth, "")
		if !copied || newest == older || s.peek() != ']' {
			return copied
		}
		s.rest, s.out, s.cut = from, s.out[:start], cutBefore
		return s.value(newest, depth, "")
	})
}

// entries copies those of a list or an object up to its end. It cannot
// know their number ahead, so it takes back the older ones as it goes.
func (s *shortener) entries(end byte, l limits, copyEntry func() bool) bool {
	// later are where in out the entries after the first begin.
	var later []int
	for copyEntry() {
		if !s.take(',') {
			s.keepLast(later, l.entries()-1)
			return s.take(end)
		}
		later = append(later, len(s.out))
		if len(later) >= l.entries()*3/2 {
			later = s.keepLast(later, l.entries()-1)
		}
	}
	return false
}

// keepLast takes all but the last n of some entries out of out, and returns where those begin.
func (s *shortener) keepLast(starts []int, n int) []int {
	if len(starts) <= n {
		return starts
	}
	from, to := starts[0], starts[len(starts)-n]
	s.out, s.cut = slices.Delete(s.out, from, to), true
	for i, start := range starts[len(starts)-n:] {
		starts[i] = start - (to - from)
	}
	return starts[:n]
}

// clipEscaped is Clip for what is between a JSON string's quotes.
func clipEscaped(text []byte, limit int) []byte {
	if len(text) <= limit {
		return text
	}
	for at := 0; ; {
		plain := bytes.IndexByte(text[at:limit], '\\')
		if plain < 0 {
			return text[:at+len(eventjson.Clip(text[at:], limit-at))]
		}
		at += plain
		_, size := scan.Escape(text[at:])
		if at+size > limit {
			return text[:at]
		}
		at += size
	}
}
