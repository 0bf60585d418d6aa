package eventfile

import (
	"bytes"
	"io"
	"strings"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep/jsonscan"
)

const (
	readSize = 64 << 10
	// maxItemBytes bounds the window among events. It leaves the largest event room for indentation.
	maxItemBytes = 8 * aep.MaxEventBytes
	// pieceBytes bounds the search for a line break, since a whole array may be on one line.
	pieceBytes = 1 << 10
	space      = " \t\r\n"
	// byteOrderMark is met in mid-file where files were joined.
	byteOrderMark = "\xef\xbb\xbf"
)

var newline = []byte{'\n'}

// window is the unread text that is in memory. It finds where items begin and
// end, by brackets and failing that by indentation, and leaves judging them to aep.Parse.
type window struct {
	source       io.Reader
	buffer, text []byte
	// line counts from 1 and column from 0. They are the place of text[0].
	line, column int
	// limit is how much is read ahead at most.
	limit int
	err   error
}

func newWindow(source io.Reader) *window {
	return &window{source: source, line: 1, limit: maxItemBytes}
}

// has reads until text[at] exists, and reports whether it does.
func (w *window) has(at int) bool { return at < len(w.text) || w.fill(at) }

func (w *window) fill(at int) bool {
	for at >= len(w.text) && at < w.limit && w.err == nil {
		if len(w.text) == cap(w.text) {
			if size := 2*len(w.text) + readSize; size > len(w.buffer) {
				w.buffer = make([]byte, size+readSize)
			}
			w.text = w.buffer[:copy(w.buffer, w.text)]
		}
		var n int
		n, w.err = w.source.Read(w.text[len(w.text):cap(w.text)])
		w.text = w.text[:len(w.text)+n]
	}
	return at < len(w.text)
}

func (w *window) advance(n int) {
	passed := w.text[:n]
	if lines := bytes.Count(passed, newline); lines > 0 {
		w.line, w.column = w.line+lines, n-1-bytes.LastIndexByte(passed, '\n')
	} else {
		w.column += n
	}
	w.text = w.text[n:]
}

// skipSeparators moves to the next item, and reports whether there is one.
func (w *window) skipSeparators() bool {
	for w.has(0) {
		switch c := w.text[0]; {
		case c == ',' || jsonscan.IsSpace(c):
			w.advance(1)
		case c == byteOrderMark[0] && w.has(2) && string(w.text[:3]) == byteOrderMark:
			w.text = w.text[3:]
		default:
			return true
		}
	}
	return false
}

// lineEnd returns the offset of the first line break from an offset on, or the window's end.
func (w *window) lineEnd(at int) int {
	for ; w.has(at); at = len(w.text) {
		if n := bytes.IndexByte(w.text[at:], '\n'); n >= 0 {
			return at + n
		}
	}
	return len(w.text)
}

// piece returns the text up to the end of the line that an offset is in, or up to pieceBytes after the offset.
func (w *window) piece(at int) (text []byte, endsLine bool) {
	text = w.text[:min(len(w.text), at+pieceBytes)]
	if n := bytes.IndexByte(text[at:], '\n'); n >= 0 {
		return text[:at+n], true
	}
	return text, false
}

// stringEnd returns the offset after the string that the window starts with, or where its line ends.
func (w *window) stringEnd() int {
	end, closed, endsLine := 1, false, false
	for !closed && !endsLine && w.has(end) {
		var text []byte
		text, endsLine = w.piece(end)
		end, closed = jsonscan.StringEnd(text, end)
		if !closed && endsLine && continuesLine(text) {
			end, endsLine = end+1, false
		}
	}
	return end
}

// continuesLine reports whether a string is carried to the next line by a backslash, as other
// languages allow. JSON does not, but following it keeps the damage within one event.
func continuesLine(text []byte) bool { return (len(text)-len(bytes.TrimRight(text, `\`)))%2 == 1 }

// extent is how far an object goes.
type extent struct {
	end    int
	closed bool
}

// measure follows brackets until the given number, and any that open, are closed.
// It gives up where JSON cannot go on, so that an unclosed event is not followed far.
func (w *window) measure(depth int) extent {
	brackets, at := jsonscan.Brackets{Depth: depth}, 0
	for w.has(at) {
		text, endsLine := w.piece(at)
		at = brackets.Follow(text, at)
		switch {
		case brackets.Depth == 0:
			return extent{end: at, closed: true}
		case !endsLine:
			continue
		case brackets.InString && continuesLine(text):
			at++
			continue
		case brackets.InString:
			return extent{end: at}
		}
		for w.has(at) && jsonscan.IsSpace(w.text[at]) {
			at++
		}
		opens := w.has(at) && (w.text[at] == '{' || w.text[at] == '[')
		if opens && (brackets.Depth > aep.MaxDepth || !expectsValue(text)) {
			break
		}
	}
	return extent{end: at}
}

// expectsValue reports whether JSON that starts with text may go on with a value.
func expectsValue(text []byte) bool {
	text = bytes.TrimRight(text, space)
	return len(text) > 0 && strings.IndexByte("[,:", text[len(text)-1]) >= 0
}

// elementEnd returns the end of an array's element that is not an object.
func (w *window) elementEnd() (end int) {
	switch w.text[0] {
	case '"':
		end = w.stringEnd()
	case '[':
		end = w.measure(0).end
	default:
		for end = 1; w.has(end) && strings.IndexByte(",]\n", w.text[end]) < 0; {
			end++
		}
	}
	return end
}

// opensItem reports whether the line at an offset looks like what follows an
// item that began in a column: another item, or the end of their array.
func (w *window) opensItem(at, column int) bool {
	for indent := 0; indent <= column && w.has(at+indent); indent++ {
		if c := w.text[at+indent]; c != ' ' && c != '\t' {
			return c == '{' || c == '[' || c == ']' && indent < column
		}
	}
	return false
}

// nextItem returns the offset of the next line that opensItem, or the window's end.
func (w *window) nextItem(column int) int {
	for at := w.lineEnd(0); at < len(w.text); at = w.lineEnd(at + 1) {
		if w.opensItem(at+1, column) {
			return at + 1
		}
	}
	return len(w.text)
}

// skipToNextItem is nextItem over any distance. It returns the last line with text that it passed.
func (w *window) skipToNextItem(column int) (last int) {
	for w.has(0) {
		end := w.lineEnd(0)
		if len(bytes.Trim(w.text[:end], space)) > 0 {
			last = w.line
		}
		if end == len(w.text) {
			w.advance(end)
			continue
		}
		w.advance(end + 1)
		if w.opensItem(0, column) {
			break
		}
	}
	return last
}
