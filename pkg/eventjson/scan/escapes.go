package scan

import (
	"encoding/binary"
	"encoding/hex"
	"math/bits"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep/jsonscan"
)

// AppendUnescaped decodes the JSON escapes in any text, as Escape reads them.
func AppendUnescaped(dst, text []byte) []byte { return appendUnescaped(dst, text, len(text)) }

// appendUnescaped may stop once it has appended limit bytes.
func appendUnescaped(dst, text []byte, limit int) []byte {
	const wordBytes = 8
	// No escape is shorter than what it stands for.
	n, end := len(dst), len(dst)+min(len(text), limit)
	dst = slices.Grow(dst, end-n+wordBytes+utf8.UTFMax)
	dst = dst[:cap(dst)]
	for i := 0; i < len(text) && n < end; {
		// A whole word is copied, and what follows a backslash in it is then written over.
		if i+wordBytes <= len(text) {
			word := binary.LittleEndian.Uint64(text[i:])
			binary.LittleEndian.PutUint64(dst[n:], word)
			slashes := jsonscan.Matches(word, '\\')
			if slashes == 0 {
				i, n = i+wordBytes, n+wordBytes
				continue
			}
			plain := bits.TrailingZeros64(slashes) / 8
			i, n = i+plain, n+plain
		}
		if text[i] != '\\' {
			dst[n] = text[i]
			i, n = i+1, n+1
			continue
		}
		r, size := Escape(text[i:])
		i, n = i+size, n+utf8.EncodeRune(dst[n:], r)
	}
	return dst[:n]
}

var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// Escape reads the escape at the start of a text that starts with a backslash. Half a character is U+FFFD.
// A backslash that begins no escape stands for itself, since JSON that is held in a string was never checked.
func Escape(text []byte) (r rune, size int) {
	if len(text) > 1 && unescaped[text[1]] != 0 {
		return rune(unescaped[text[1]]), 2
	}
	r, ok := codeUnit(text)
	switch {
	case !ok:
		return '\\', 1
	case !utf16.IsSurrogate(r):
		return r, codeUnitBytes
	}
	low, _ := codeUnit(text[codeUnitBytes:])
	if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
		return r, codeUnitBytes
	}
	return r, 2 * codeUnitBytes
}

const codeUnitBytes = len(`\u0000`)

func codeUnit(text []byte) (r rune, ok bool) {
	if len(text) < codeUnitBytes || text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	var unit [2]byte
	if _, err := hex.Decode(unit[:], text[2:codeUnitBytes]); err != nil {
		return 0, false
	}
	return rune(binary.BigEndian.Uint16(unit[:])), true
}
