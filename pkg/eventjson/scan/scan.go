// Package scan walks JSON in place, for the paths that every event takes. It checks
// nothing and copies nothing. Of JSON that is broken or cut short it gives what it can.
package scan

import (
	"math/bits"
	"strings"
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
	first := s.Peek()
	start := s.at
	switch first {
	case 0:
	case '"':
		s.at = stringEnd(s.text, start+1)
	case '{', '[':
		s.at = s.containerEnd()
	default:
		s.at++
		for s.at < len(s.text) && !endsWord(s.text[s.at]) {
			s.at++
		}
	}
	return Value(s.text[start:s.at])
}

func endsWord(c byte) bool { return c <= ' ' || c == ',' || c == '}' || c == ']' }

// Members moves past the next value and, if that is an object, yields each name with the scanner
// before its value. A value that the loop does not read is skipped. A loop that breaks ends the scan.
func (s *Scanner) Members(yield func(name string) bool) {
	if s.Peek() != '{' {
		s.Value()
		return
	}
	for s.at++; s.Peek() == '"'; {
		name := s.name()
		s.Peek()
		before := s.at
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

// name reads a string that is likely to be short and to have no escapes.
func (s *Scanner) name() string {
	start := s.at + 1
	for i := start; i+8 <= len(s.text); i += 8 {
		w := word(s.text, i)
		if found := matches(w, '"') | matches(w, '\\'); found != 0 {
			end := i + bits.TrailingZeros64(found)/8
			if s.text[end] != '"' {
				break
			}
			s.at = end + 1
			return s.text[start:end]
		}
	}
	return s.Value().Str()
}

func (s *Scanner) containerEnd() int {
	depth := 0
	for i := s.at; i < len(s.text); {
		c := s.text[i]
		i++
		switch c {
		case '"':
			i = stringEnd(s.text, i)
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return len(s.text)
}

// stringEnd returns the place after the quote that ends a string, given the place after its first.
func stringEnd(text string, i int) int {
	for {
		n := strings.IndexByte(text[i:], '"')
		if n < 0 {
			return len(text)
		}
		i += n
		if !isEscaped(text, i) {
			return i + 1
		}
		i = skipEscapedQuotes(text, i+1)
	}
}

func isEscaped(text string, i int) bool {
	escaped := false
	for i--; text[i] == '\\'; i-- { // the string's first quote stops it
		escaped = !escaped
	}
	return escaped
}

// skipEscapedQuotes passes over JSON that is held in a string, whose quotes come too often for a
// search for each to pay. It stops before a quote that may end the string, or where quotes thin out.
func skipEscapedQuotes(text string, i int) int {
	const patience = 6 // words without a quote, which cost about as much as one search
	var before uint64
	for quiet := 0; quiet < patience && i+8 <= len(text); i += 8 {
		w := word(text, i)
		quotes, slashes := matches(w, '"'), matches(w, '\\')
		one, two := slashes<<8|before>>56, slashes<<16|before>>48
		three, four := slashes<<24|before>>40, slashes<<32|before>>32
		// A quote is escaped after exactly one backslash, or exactly three.
		if quotes&^(one&(^two|three&^four)) != 0 {
			break
		}
		before = slashes
		quiet++
		if quotes != 0 {
			quiet = 0
		}
	}
	return i
}

// word returns eight bytes, the first lowest. The compiler makes it one load.
func word(text string, i int) uint64 {
	b := text[i : i+8]
	return uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
		uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
}

// matches has the high bit set in each byte of w that is c.
func matches(w uint64, c byte) uint64 {
	const ones, low = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	w ^= ones * uint64(c)
	return ^((w&low + low) | w | low)
}
