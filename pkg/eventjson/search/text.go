package search

import (
	"encoding/binary"
	"unicode"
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
