package otlp

import (
	"encoding/binary"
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
	// It takes a part at a time, so that the room that it asks for is no more than twice that.
	const partBytes = 4 << 10
	dst = append(dst, '"')
	for len(text) > 0 {
		var read int
		dst, read = appendPrintable(dst, text[:min(len(text), partBytes)])
		text = text[read:]
		if len(text) > 0 && !isPrintable(text[0]) {
			dst, text = appendSpecial(dst, text)
		}
	}
	return append(dst, '"')
}

func isPrintable(c byte) bool { return c >= ' ' && c < utf8.RuneSelf }

// backslashes has how many go before a printable character.
var backslashes = [256]uint8{'"': 1, '\\': 1}

// put writes a printable character at a place, and returns the next place. It has
// no branch, since no processor can guess where the quotes of JSON will fall.
func put(dst []byte, at int, c byte) int {
	dst[at] = '\\'
	at += int(backslashes[c])
	dst[at] = c
	return at + 1
}

// appendPrintable appends the printable ASCII that text starts with, and returns how much that was.
func appendPrintable(dst, text []byte) (out []byte, read int) {
	written := len(dst)
	dst = slices.Grow(dst, 2*len(text))
	dst = dst[:cap(dst)]
	for ; read+wordBytes <= len(text); read += wordBytes {
		word := binary.LittleEndian.Uint64(text[read:])
		// Taking n from a byte below n sets its high bit.
		if (word|(word-' '*lowBits))&highBits != 0 {
			break
		}
		if (((word^'"'*lowBits)-lowBits)|((word^'\\'*lowBits)-lowBits))&highBits == 0 {
			binary.LittleEndian.PutUint64(dst[written:], word)
			written += wordBytes
			continue
		}
		for _, c := range text[read : read+wordBytes] {
			written = put(dst, written, c)
		}
	}
	for ; read < len(text) && isPrintable(text[read]); read++ {
		written = put(dst, written, text[read])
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
