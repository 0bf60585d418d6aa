package aep

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep/jsonscan"
)

// ErrTooManyEvents is returned for a batch of more than MaxBatchEvents items.
var ErrTooManyEvents = fmt.Errorf("a batch holds at most %d events", MaxBatchEvents)

// SplitBatch returns the items of a JSON array, of NDJSON, or of objects that
// simply follow each other, as slices of body. A blank body has no items.
//
// It finds only where items begin and end, and leaves judging them to Parse, so
// a bad item does not affect its neighbours. Apart from ErrTooManyEvents, the
// one error is an array whose brackets, quotes or commas do not add up.
func SplitBatch(body []byte) ([][]byte, error) {
	s := splitter{body: body}
	at := jsonscan.SkipSpace(body, len(body)-len(bytes.TrimPrefix(body, byteOrderMark)))
	split := s.lines
	if s.is(at, '[') {
		split = s.array
	}
	if err := split(at); err != nil {
		return nil, err
	}
	return s.items, nil
}

type splitter struct {
	body  []byte
	items [][]byte
}

func (s *splitter) is(at int, c byte) bool { return at < len(s.body) && s.body[at] == c }

func (s *splitter) isAny(at int, set string) bool {
	return at < len(s.body) && strings.IndexByte(set, s.body[at]) >= 0
}

func (s *splitter) add(start, end int) error {
	if len(s.items) == MaxBatchEvents {
		return ErrTooManyEvents
	}
	end = s.trimEnd(end)
	s.items = append(s.items, s.body[start:end:end])
	return nil
}

// trimEnd moves end back over whitespace. Something else must come before it.
func (s *splitter) trimEnd(end int) int {
	for jsonscan.IsSpace(s.body[end-1]) {
		end--
	}
	return end
}

func (s *splitter) array(at int) error {
	at = jsonscan.SkipSpace(s.body, at+1)
	for more := !s.is(at, ']'); more; {
		end := jsonscan.SkipValue(s.body, at)
		if end == at {
			return s.brokenArray(at, "expected an event")
		}
		if end == len(s.body) {
			return brokenJSON(end, fmt.Sprintf("unexpected end of the array, in or after the item at byte offset %d", at))
		}
		if err := s.add(at, end); err != nil {
			return err
		}
		at = jsonscan.SkipSpace(s.body, end)
		more = s.is(at, ',')
		if more {
			at = jsonscan.SkipSpace(s.body, at+1)
		}
	}
	if !s.is(at, ']') {
		return s.brokenArray(at, "expected ',' or ']'")
	}
	at = jsonscan.SkipSpace(s.body, at+1)
	if at < len(s.body) {
		return brokenJSON(at, "more text follows the array")
	}
	return nil
}

func (s *splitter) brokenArray(at int, cause string) error {
	if at == len(s.body) {
		cause = "unexpected end of the array"
	}
	return brokenJSON(at, cause)
}

// line is the part of a line that follows its indent.
type line struct{ start, end, indent int }

// lineAt returns the first line at or after an offset that is not blank.
func (s *splitter) lineAt(at int) line {
	l := line{start: jsonscan.SkipSpace(s.body, at), end: len(s.body)}
	l.indent = l.start - 1 - bytes.LastIndexByte(s.body[:l.start], '\n')
	if n := bytes.IndexByte(s.body[l.start:], '\n'); n >= 0 {
		l.end = l.start + n
	}
	return l
}

// lines takes each line as an item, except where an object closes on a later line
// or another opens after it. A broken pretty-printed object stays one item.
func (s *splitter) lines(at int) error {
	// Lines that an unclosed object has run over are not searched again, which
	// keeps the work linear.
	searched := 0
	for l := s.lineAt(at); l.start < len(s.body); l = s.lineAt(l.end) {
		if !s.is(l.start, '{') || l.start < searched || s.standsAlone(l) {
			if err := s.add(l.start, l.end); err != nil {
				return err
			}
			continue
		}
		for l.start < l.end {
			end, last, closed := s.objectEnd(l)
			next := jsonscan.SkipSpace(s.body[:last.end], end)
			switch {
			case closed && s.is(next, '{'): // another event on the same line
			case closed || s.isBareBrace(l):
				end, next = last.end, last.end
			default:
				searched = last.end
				end, next, last = l.end, l.end, l
			}
			if err := s.add(l.start, end); err != nil {
				return err
			}
			l.start, l.end = next, last.end
		}
	}
	return nil
}

// standsAlone is the fast path for NDJSON: no JSON value goes on from a closing
// brace to an opening one, so such a line needs no closer look.
func (s *splitter) standsAlone(l line) bool {
	next := jsonscan.SkipSpace(s.body, l.end)
	if !s.is(s.trimEnd(l.end)-1, '}') || next < len(s.body) && !s.is(next, '{') {
		return false
	}
	for at := l.start + 1; ; at++ {
		n := bytes.IndexByte(s.body[at:l.end], '{')
		if n < 0 {
			return true
		}
		at += n
		if s.is(s.trimEnd(at)-1, '}') {
			return false // perhaps two events on one line
		}
	}
}

// isBareBrace reports whether l is how a pretty-printed object opens.
func (s *splitter) isBareBrace(l line) bool { return s.trimEnd(l.end) == l.start+1 }

// objectEnd follows the object that opens first to its end and its last line. It
// gives up before a line that looks like the start of the next event.
func (s *splitter) objectEnd(first line) (end int, last line, closed bool) {
	var brackets jsonscan.Brackets
	for last = first; ; {
		brackets.InString = false // a string that lacks its closing quote ends with its line
		end = brackets.Follow(s.body[:last.end], last.start)
		if brackets.Depth == 0 {
			return end, last, true
		}
		next := s.lineAt(last.end)
		if next.start == len(s.body) || s.startsEvent(first, last, next) {
			return end, last, false
		}
		last = next
	}
}

// startsEvent reports whether next, met inside the object that first opens, is
// rather the event after it.
func (s *splitter) startsEvent(first, previous, next line) bool {
	if !s.is(next.start, '{') || next.indent > first.indent {
		return false
	}
	if previous.indent > first.indent || !s.isAny(s.trimEnd(previous.end)-1, "[,:") {
		return true
	}
	// The indent says nothing and a value is due, so what follows has to decide.
	var brackets jsonscan.Brackets
	end := brackets.Follow(s.body[:next.end], next.start)
	return brackets.Depth == 0 && !s.isAny(jsonscan.SkipSpace(s.body, end), ",]}")
}
