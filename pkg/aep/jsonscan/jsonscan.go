// Package jsonscan finds where JSON values end, by their quotes and brackets alone.
// It checks nothing else, so it can step over a value that a decoder would stop at.
//
// The SDK, the command line and the server share it. It is no part of the SDK's API, and may change.
package jsonscan

import "bytes"

// IsSpace reports whether c is whitespace to JSON.
func IsSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

// SkipSpace returns the offset of the first byte from at on that is not whitespace, or len(text).
func SkipSpace(text []byte, at int) int {
	for at < len(text) && IsSpace(text[at]) {
		at++
	}
	return at
}

// SkipValue returns the offset after the name or value that starts at an offset, or
// len(text) if it never closes. It returns at if no value can start there.
func SkipValue(text []byte, at int) int {
	if at == len(text) {
		return at
	}
	switch text[at] {
	case '"':
		return SkipString(text, at)
	case '{', '[':
		return new(Brackets).Follow(text, at)
	}
	for at < len(text) && !endsLiteral[text[at]] {
		at++
	}
	return at
}

var endsLiteral = [256]bool{',': true, '[': true, ']': true, '{': true, '}': true, '"': true, ' ': true, '\t': true, '\r': true, '\n': true}

// SkipString returns the offset after the string that opens at an offset, or len(text) if it never closes.
func SkipString(text []byte, at int) int {
	end, _ := StringEnd(text, at+1)
	return end
}

// StringEnd is SkipString from any offset after the opening quote. It also reports whether the string closes.
func StringEnd(text []byte, at int) (end int, closed bool) {
	for ; ; at = skipEscapedQuotes(text, at+1) {
		n := bytes.IndexByte(text[at:], '"')
		if n < 0 {
			return len(text), false
		}
		at += n
		escapes := at
		for text[escapes-1] == '\\' {
			escapes--
		}
		if (at-escapes)%2 == 0 {
			return at + 1, true
		}
	}
}

// Brackets follows objects and arrays through a text that may come in parts.
type Brackets struct {
	// Depth is how many are open.
	Depth int
	// InString is set if the text so far ends inside a string.
	InString bool
}

// Follow reads from an offset until a bracket brings Depth to 0 or the text ends, and
// returns where it stopped. It can go on from there once more has been added to the text.
func (b *Brackets) Follow(text []byte, at int) int {
	depth, outside := b.Depth, true
	if b.InString {
		at, outside = StringEnd(text, at)
	}
	for at < len(text) {
		c := text[at]
		at++
		switch c {
		case '"':
			at, outside = StringEnd(text, at)
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth == 0 {
				*b = Brackets{}
				return at
			}
		}
	}
	*b = Brackets{Depth: depth, InString: !outside}
	return at
}
