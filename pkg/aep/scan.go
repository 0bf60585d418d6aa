package aep

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep/jsonscan"
)

var (
	byteOrderMark = []byte("\uFEFF")
	openObject    = []byte("{")
	openArray     = []byte("[")
)

// AllowInvalidUTF8 is what lets a lone surrogate escape through. Raw invalid
// bytes are caught by reader.finish.
var readOptions = json.JoinOptions(
	jsontext.AllowDuplicateNames(true),
	jsontext.AllowInvalidUTF8(true),
)

// reader walks one JSON text in place. What it returns are slices of that
// text. The first error sticks, and finish reports it.
type reader struct {
	text    []byte
	skipped int // bytes of byte order mark before text
	buffer  bytes.Buffer
	decoder jsontext.Decoder
	err     error
}

var readers = sync.Pool{New: func() any { return new(reader) }}

func newReader(raw []byte) *reader {
	r := readers.Get().(*reader)
	r.reset(raw)
	return r
}

func (r *reader) reset(raw []byte) {
	r.text, r.err = bytes.TrimPrefix(raw, byteOrderMark), nil
	r.skipped = len(raw) - len(r.text)
	// The decoder neither copies nor writes to the bytes of a bytes.Buffer.
	r.buffer = *bytes.NewBuffer(r.text)
	r.decoder.Reset(&r.buffer, readOptions)
}

func (r *reader) peek() jsontext.Kind { return r.decoder.PeekKind() }

func (r *reader) offset() int { return int(r.decoder.InputOffset()) }

// value reads the next name or whole value.
func (r *reader) value() (v jsontext.Value) {
	if r.err == nil {
		v, r.err = r.decoder.ReadValue()
	}
	return v
}

// delimiter reads the next brace or bracket.
func (r *reader) delimiter() {
	if r.err == nil {
		_, r.err = r.decoder.ReadToken()
	}
}

// more reports whether the open object or array has another entry.
func (r *reader) more() bool {
	if r.err != nil {
		return false
	}
	kind := r.peek()
	return kind != '}' && kind != ']'
}

// object reads the next value. If that is an object, member is called with each
// decoded name and must read the value that goes with it.
func (r *reader) object(member func(name []byte)) jsontext.Value {
	if r.peek() != '{' {
		return r.value()
	}
	r.delimiter()
	start := r.offset() - 1
	for r.more() {
		if name := r.value(); r.err == nil {
			member(unquote(name))
		}
	}
	r.delimiter()
	if r.err != nil {
		return nil
	}
	return r.text[start:r.offset():r.offset()]
}

// finish says what, if anything, is wrong with the text, and releases r.
func (r *reader) finish() error {
	err := r.fault()
	r.reset(nil)
	readers.Put(r)
	return err
}

func (r *reader) fault() error {
	if !utf8.Valid(r.text) {
		at := invalidUTF8Offset(r.text)
		return fmt.Errorf("invalid UTF-8 at byte offset %d: 0x%02x; send the event as UTF-8", r.skipped+at, r.text[at])
	}
	if at := tooDeepOffset(r.text, MaxDepth); at >= 0 {
		return fmt.Errorf("JSON is nested deeper than %d levels at byte offset %d", MaxDepth, r.skipped+at)
	}
	if r.err == nil {
		if at := jsonscan.SkipSpace(r.text, r.offset()); at < len(r.text) {
			return brokenJSON(r.skipped+at, "more text follows the event")
		}
		return nil
	}
	syntax, ok := errors.AsType[*jsontext.SyntacticError](r.err)
	if !ok || errors.Is(r.err, io.ErrUnexpectedEOF) {
		return brokenJSON(r.skipped+len(r.text), "unexpected end of input")
	}
	return brokenJSON(r.skipped+int(syntax.ByteOffset), syntax.Err.Error())
}

// tooDeepOffset returns where text first nests deeper than limit, or -1.
// jsontext's own limit is fixed at 10,000.
func tooDeepOffset(text []byte, limit int) int {
	if bytes.Count(text, openObject)+bytes.Count(text, openArray) <= limit {
		return -1
	}
	for at, depth := 0, 0; at < len(text); at++ {
		switch text[at] {
		case '"':
			at = jsonscan.SkipString(text, at) - 1
		case '{', '[':
			depth++
			if depth > limit {
				return at
			}
		case '}', ']':
			depth--
		}
	}
	return -1
}

func brokenJSON(offset int, cause string) error {
	return fmt.Errorf("invalid JSON at byte offset %d: %s", offset, cause)
}

func invalidUTF8Offset(text []byte) int {
	at := 0
	for {
		r, size := utf8.DecodeRune(text[at:])
		if r == utf8.RuneError && size <= 1 {
			return at
		}
		at += size
	}
}

// unquote decodes a valid JSON string, without copying if it has no escapes.
// A lone surrogate is kept as its three-byte (WTF-8) form, which is not valid
// UTF-8: jsontext would make it U+FFFD, and so make different strings equal.
func unquote(quoted []byte) []byte {
	text := quoted[1 : len(quoted)-1]
	if bytes.IndexByte(text, '\\') < 0 {
		return text
	}
	return appendUnescaped(make([]byte, 0, len(text)), text)
}

func appendUnescaped(dst, text []byte) []byte {
	for {
		at := bytes.IndexByte(text, '\\')
		if at < 0 {
			return append(dst, text...)
		}
		dst, text = append(dst, text[:at]...), text[at:]
		if text[1] != 'u' {
			dst, text = append(dst, unescaped[text[1]]), text[2:]
			continue
		}
		r := codeUnit(text)
		text = text[6:]
		if utf16.IsSurrogate(r) {
			pair := utf16.DecodeRune(r, codeUnit(text))
			if pair == utf8.RuneError {
				dst = append(dst, 0xED, 0x80|byte(r>>6)&0x3F, 0x80|byte(r)&0x3F)
				continue
			}
			r, text = pair, text[6:]
		}
		dst = utf8.AppendRune(dst, r)
	}
}

var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// codeUnit returns the value of the \uXXXX that text starts with, or 0.
func codeUnit(text []byte) rune {
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return 0
	}
	unit, _ := strconv.ParseUint(string(text[2:6]), 16, 16) // the decoder checked the digits
	return rune(unit)
}

// compact drops the whitespace between the tokens of valid JSON. Unlike
// jsontext's Compact it does not tokenise again, and copies only if there is some.
func compact(text []byte) []byte {
	var out []byte
	kept := 0
	for at := 0; at < len(text); {
		switch c := text[at]; {
		case c == '"':
			at = jsonscan.SkipString(text, at)
		case c <= ' ':
			if out == nil {
				out = make([]byte, 0, len(text))
			}
			out = append(out, text[kept:at]...)
			at++
			kept = at
		default:
			at++
		}
	}
	if out == nil {
		return text
	}
	return append(out, text[kept:]...)
}
