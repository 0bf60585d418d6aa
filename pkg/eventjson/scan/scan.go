// Package scan walks JSON in place, for the paths that every event takes. It checks
// nothing and copies nothing. Of JSON that is broken or cut short it gives what it can.
package scan

import (
	"unsafe"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep/jsonscan"
)

// Scanner reads a JSON text in one pass, however deep its caller descends.
type Scanner struct {
	text string
	at   int
}

// New returns a scanner that stands before a value.
func New(json Value) Scanner { return Scanner{text: string(json)} }

// Peek returns the first byte of the next value, or 0 at the end.
func (s *Scanner) Peek() byte {
	for ; s.at < len(s.text); s.at++ {
		if c := s.text[s.at]; c > ' ' && c != ',' && c != ':' {
			return c
		}
	}
	return 0
}

// Value returns the next value, and moves past it.
func (s *Scanner) Value() Value {
	start := s.Mark()
	// A stray bracket is passed over as if it were a value.
	s.at = min(max(jsonscan.SkipValue(s.bytes(), start), start+1), len(s.text))
	return Value(s.text[start:s.at])
}

func (s *Scanner) bytes() []byte { return unsafe.Slice(unsafe.StringData(s.text), len(s.text)) }

// Mark returns the place of the next value.
func (s *Scanner) Mark() int {
	s.Peek()
	return s.at
}

// Since returns the value that was read from a mark on.
func (s *Scanner) Since(mark int) Value { return Value(s.text[mark:s.at]) }

// Members moves past the next value and, if that is an object, yields each name with the scanner
// before its value. A value that the loop does not read is skipped. A loop that breaks ends the scan.
func (s *Scanner) Members(yield func(name string) bool) {
	if s.Peek() != '{' {
		s.Value()
		return
	}
	for s.at++; s.Peek() == '"'; {
		name := s.Str()
		before := s.Mark()
		if !yield(name) {
			return
		}
		if s.at == before {
			s.Value()
		}
	}
	s.at = min(s.at+1, len(s.text))
}

// Items is Members for an array.
func (s *Scanner) Items(yield func() bool) {
	if s.Peek() != '[' {
		s.Value()
		return
	}
	for s.at++; s.Peek() != ']' && s.Peek() != 0; {
		before := s.at
		if !yield() {
			return
		}
		if s.at == before {
			s.Value()
		}
	}
	s.at = min(s.at+1, len(s.text))
}

// Str is Value().Str(), and quicker for a string that is short and has no escapes.
func (s *Scanner) Str() string {
	if s.Peek() == '"' {
		start := s.at + 1
		if end := start + jsonscan.Plain(s.bytes()[start:]); end < len(s.text) && s.text[end] == '"' {
			s.at = end + 1
			return s.text[start:end]
		}
	}
	return s.Value().Str()
}
