package eventfile

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/history"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep/jsonscan"
)

// maxRecordBytes bounds what is read whole of another tool's file: a span, or a trace of Jaeger's or Langfuse's.
const maxRecordBytes = 32 << 20

var (
	errCut      = errors.New("the JSON is not closed; it may have been cut short")
	errTooLarge = fmt.Errorf("this span or trace is larger than %d MiB; for a trace, export it as OTLP or a span to a row", maxRecordBytes>>20)
)

// widen lets the window hold a record, until restore is called.
func (w *window) widen() (restore func()) {
	before := w.limit
	w.limit = maxRecordBytes
	return func() { w.limit = before }
}

// names yields those of an object's members, each with the offset of its value. The object may be cut short.
func names(object []byte) iter.Seq2[[]byte, int] {
	return func(yield func([]byte, int) bool) {
		var previous []byte
		for at := 1; at < len(object); {
			switch object[at] {
			case ':':
				at = jsonscan.SkipSpace(object, at+1)
				if at < len(object) && !yield(bytes.Trim(previous, `"`), at) {
					return
				}
			case '"':
				previous = object[at:jsonscan.SkipString(object, at)]
				at += len(previous)
			case '{', '[':
				at = jsonscan.SkipValue(object, at)
			case '}':
				return
			default:
				at++
			}
		}
	}
}

// firstName returns that of the object at an offset, folded, or "" if there is none near.
func (w *window) firstName(at int) string {
	const near = 256
	if !w.has(at) || w.text[at] != '{' {
		return ""
	}
	start, limit := at+1, at+near
	for start < limit && w.has(start) && jsonscan.IsSpace(w.text[start]) {
		start++
	}
	if !w.has(start) || w.text[start] != '"' {
		return ""
	}
	for end := start + 1; end < limit && w.has(end) && w.text[end] != '\n'; end++ {
		if w.text[end] == '"' {
			return history.Fold(string(w.text[start+1 : end]))
		}
	}
	return ""
}

// atAnotherDocument reports whether a line opens as the document did, which then was cut short.
func (r *reader) atAnotherDocument() bool {
	if r.column > 0 {
		return false
	}
	name := r.firstName(0)
	return name != "" && (name == r.opening || isOTLP(name))
}

// enter steps through an object or an array, or null. each must read an entry, which the window starts with.
func (r *reader) enter(open, end byte, each func() error) error {
	if r.text[0] == 'n' {
		return r.skipValue()
	}
	if r.text[0] != open {
		return fmt.Errorf("expected %q, found %q", open, r.text[0])
	}
	r.advance(1)
	for !r.stopped && r.skipSeparators() && !r.atAnotherDocument() {
		if r.text[0] == end {
			r.advance(1)
			return nil
		}
		if err := each(); err != nil {
			return err
		}
	}
	return errCut
}

func (r *reader) elements(each func() error) error { return r.enter('[', ']', each) }

// members calls each with every name, folded, and with the window at its value.
func (r *reader) members(each func(name string) error) error {
	return r.enter('{', '}', func() error {
		if r.text[0] != '"' {
			return fmt.Errorf("expected a name in quotes, found %q", r.text[0])
		}
		end := r.stringEnd()
		name := history.Fold(string(bytes.Trim(r.text[:end], `"`)))
		r.advance(end)
		if !r.skipSeparators() || r.atAnotherDocument() {
			return errCut
		}
		if r.text[0] != ':' {
			return fmt.Errorf("expected ':', found %q", r.text[0])
		}
		r.advance(1)
		if !r.skipSeparators() || r.atAnotherDocument() {
			return errCut
		}
		return each(name)
	})
}

// value passes over the next one, and returns its text, which is valid until more is read.
// It passes over one that is too large as well, but not one that is not closed.
func (r *reader) value() ([]byte, error) {
	end := 1
	switch r.text[0] {
	case '{', '[':
		found := r.measure(0)
		if !found.closed && found.end >= r.limit {
			return nil, r.skipLarge()
		} else if !found.closed {
			return nil, errCut
		}
		end = found.end
	case '"':
		end = r.stringEnd()
	case '}', ']', ':':
		return nil, fmt.Errorf("expected a value, found %q", r.text[0])
	default:
		for r.has(end) && strings.IndexByte(",]}"+space, r.text[end]) < 0 {
			end++
		}
	}
	text := r.text[:end]
	r.advance(end)
	return text, nil
}

func (r *reader) skipValue() error {
	if _, err := r.value(); !errors.Is(err, errTooLarge) {
		return err
	}
	return nil
}

// skipLarge returns errTooLarge once it is past an object or an array.
func (r *reader) skipLarge() error {
	var brackets jsonscan.Brackets
	for at := 0; r.has(at); at = 1 {
		r.has(readSize)
		// Follow looks back from a quote for backslashes, so a part ends on another byte, with which the next begins.
		text := bytes.TrimRight(r.text, `\`)
		if len(text) <= at {
			break
		}
		end := brackets.Follow(text, at)
		if brackets.Depth == 0 {
			r.advance(end)
			return errTooLarge
		}
		r.advance(end - 1)
	}
	return errCut
}
