package otlp

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	wordBytes = 8
	// Each has that bit of every byte of a word.
	lowBits, highBits = 0x0101010101010101, 0x8080808080808080
)

// appendQuoted writes what jsontext.AppendQuote does, eight bytes at a time. Most of
// a span is JSON in a string, and quoting it a byte at a time is most of a span's cost.
func appendQuoted(dst, text []byte) []byte {
	dst = append(dst, '"')
	for len(text) > 0 {
		var plain int
		dst, plain = appendWords(dst, text)
		text = text[plain:]
		for len(text) > 0 && len(text) < wordBytes && isPlain(text[0]) {
			dst, text = append(dst, text[0]), text[1:]
		}
		if len(text) > 0 && !isPlain(text[0]) {
			dst, text = appendSpecial(dst, text)
		}
	}
	return append(dst, '"')
}

func isPlain(c byte) bool { return c >= ' ' && c < utf8.RuneSelf && c != '"' && c != '\\' }

// appendWords appends printable ASCII for as long as there is a whole word left, and returns how much that was.
func appendWords(dst, text []byte) (out []byte, read int) {
	// It takes a part at a time, so that the room that it asks for is no more than twice that.
	const partBytes = 4 << 10
	text = text[:min(len(text), partBytes)]
	written := len(dst)
	dst = slices.Grow(dst, 2*len(text))
	dst = dst[:cap(dst)]
	for read+wordBytes <= len(text) {
		word := binary.LittleEndian.Uint64(text[read:])
		binary.LittleEndian.PutUint64(dst[written:], word)
		// Taking n from a byte below n sets its high bit. That borrows from the
		// bytes after it, so only the first mark is sure.
		marks := (word | (word - ' '*lowBits) | ((word ^ '"'*lowBits) - lowBits) | ((word ^ '\\'*lowBits) - lowBits)) & highBits
		if marks == 0 {
			read, written = read+wordBytes, written+wordBytes
			continue
		}
		plain := bits.TrailingZeros64(marks) / 8
		read, written = read+plain, written+plain
		c := text[read]
		if c != '"' && c != '\\' {
			break
		}
		dst[written], dst[written+1] = '\\', c
		read, written = read+1, written+2
	}
	return dst[:written], read
}

// appendSpecial appends the character that text starts with, or all up to the next in ASCII.
func appendSpecial(dst, text []byte) (out, rest []byte) {
	size := 1
	switch c := text[0]; {
	case c == '\n':
		return append(dst, `\n`...), text[1:]
	case c >= utf8.RuneSelf:
		for size < len(text) && text[size] >= utf8.RuneSelf {
			size++
		}
		if utf8.Valid(text[:size]) {
			return append(dst, text[:size]...), text[size:]
		}
	}
	start := len(dst)
	dst, _ = jsontext.AppendQuote(dst, text[:size]) // invalid UTF-8 is replaced, and reported
	return slices.Delete(dst[:len(dst)-1], start, start+1), text[size:]
}
