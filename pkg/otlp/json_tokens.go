package otlp

import (
	"errors"
	"io"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// maxTokenChars is more of a string than an event can keep, and is whole groups of base64.
const maxTokenChars = aep.MaxEventBytes

var errLongLiteral = errors.New("is a number of over a million digits")

// shortTokens reads JSON without the ends of overlong strings and runs of
// whitespace, since the decoder holds each of those whole.
type shortTokens struct {
	body   Body
	offset int
	// gaps say where bytes were left out. Each follows maxTokenChars that were not, so they are few.
	gaps   []gap
	passed int
	// opened is where in the body the text of the last string began.
	opened int

	inString, inSpace bool
	// chars is the length of the token so far, with an escape counted as one.
	chars int
	// escape is -1 after a backslash, and then the hex digits that are still to come.
	escape int
}

// gap is at an offset in what was read. If it is the end of a string, opened is where in the body that began.
type gap struct{ at, bytes, opened int }

func (t *shortTokens) Read(into []byte) (n int, err error) {
	const blockBytes = 32 << 10
	for n == 0 {
		if t.offset == t.body.Len() {
			return 0, io.EOF
		}
		block, err := t.body.View(t.offset, min(len(into), blockBytes, t.body.Len()-t.offset))
		if err != nil {
			return 0, &bodyError{err}
		}
		for i, c := range block {
			// Most bytes are plain text in a string.
			if t.inString && t.escape == 0 && c != '"' && c != '\\' {
				t.chars++
			} else {
				t.step(c, t.offset+i)
			}
			switch {
			case t.chars <= maxTokenChars:
				into[n] = c
				n++
			case t.inString || t.inSpace:
				t.leaveOut(t.passed + n)
			default:
				return 0, errLongLiteral
			}
		}
		t.offset += len(block)
	}
	t.passed += n
	return n, nil
}

func (t *shortTokens) step(c byte, offset int) {
	switch {
	case t.escape < 0 && c == 'u':
		t.escape = 4
	case t.escape != 0:
		t.escape = max(0, t.escape-1)
	case c == '"':
		t.inString, t.inSpace, t.chars, t.opened = !t.inString, false, 0, offset+1
	case t.inString:
		t.escape = -1
		t.chars++
	case c == ',' || c == ':' || c == '[' || c == ']' || c == '{' || c == '}':
		t.chars = 0
	default:
		if space := c == ' ' || c == '\t' || c == '\n' || c == '\r'; space != t.inSpace {
			t.inSpace, t.chars = space, 0
		}
		t.chars++
	}
}

func (t *shortTokens) leaveOut(at int) {
	if len(t.gaps) == 0 || t.gaps[len(t.gaps)-1].at != at {
		t.gaps = append(t.gaps, gap{at: at, opened: t.opened})
	}
	t.gaps[len(t.gaps)-1].bytes++
}

// cutString reports whether the string that ends at an offset in what was read
// was cut, and returns where in the body all that is between its quotes lies.
func (t *shortTokens) cutString(end int) (section, bool) {
	for _, g := range t.gaps {
		if g.at == end-1 {
			return section{g.opened, t.bodyOffset(g.at)}, true
		}
	}
	return section{}, false
}

// bodyOffset turns an offset in what was read into one in the body.
func (t *shortTokens) bodyOffset(read int) int {
	offset := read
	for _, g := range t.gaps {
		if g.at <= read {
			offset += g.bytes
		}
	}
	return offset
}
