package search

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// appendFolded appends text in a form that is the same for all its cases.
func appendFolded(dst, text []byte) []byte {
	const each = 0x0101010101010101
	for len(text) > 0 {
		// Eight ASCII bytes at once. The first sum sets a byte's top bit from A
		// on, the second past Z, and that bit, moved down, makes it lower case.
		if len(text) >= 8 {
			if word := binary.LittleEndian.Uint64(text); word&(0x80*each) == 0 {
				upper := (word + (0x80-'A')*each) &^ (word + (0x7f-'Z')*each) & (0x80 * each)
				dst, text = binary.LittleEndian.AppendUint64(dst, word|upper>>2), text[8:]
				continue
			}
		}
		if b := text[0]; b < utf8.RuneSelf {
			dst, text = append(dst, byte(unicode.ToLower(rune(b)))), text[1:]
			continue
		}
		r, size := utf8.DecodeRune(text)
		text = text[size:]
		// By way of upper case, so that σ and ς, or i and ı, meet.
		r = unicode.ToLower(unicode.ToUpper(r))
		if r == 'ß' {
			dst = append(dst, "ss"...)
		} else {
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}

// appendUnescaped decodes the JSON escapes in any text. Unlike a JSON decoder,
// it keeps a backslash that begins no escape.
func appendUnescaped(dst, text []byte) []byte {
	for {
		at := bytes.IndexByte(text, '\\')
		if at < 0 {
			return append(dst, text...)
		}
		r, size := readEscape(text[at:])
		dst, text = utf8.AppendRune(append(dst, text[:at]...), r), text[at+size:]
	}
}

func readEscape(text []byte) (r rune, size int) {
	if r, ok := readCodeUnit(text); ok {
		if utf16.IsSurrogate(r) {
			low, _ := readCodeUnit(text[6:])
			if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
				return pair, 12
			}
		}
		return r, 6
	}
	if len(text) > 1 {
		if i := strings.IndexByte(`"\/bfnrt`, text[1]); i >= 0 {
			return rune("\"\\/\b\f\n\r\t"[i]), 2
		}
	}
	return '\\', 1
}

func readCodeUnit(text []byte) (rune, bool) {
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	var unit [2]byte
	_, err := hex.Decode(unit[:], text[2:6])
	return rune(binary.BigEndian.Uint16(unit[:])), err == nil
}
