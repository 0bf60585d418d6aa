package eventjson

import (
	"strings"
	"unicode/utf8"
)

// Storable returns text as Postgres can hold it, with U+FFFD for NUL and for what is not UTF-8.
func Storable(text string) string {
	if !utf8.ValidString(text) { // which is quicker than to find nothing to replace
		text = strings.ToValidUTF8(text, "\uFFFD")
	}
	return strings.ReplaceAll(text, "\x00", "\uFFFD")
}

// Clip returns at most limit bytes of text, and no part of a character.
func Clip[T ~string | ~[]byte](text T, limit int) T {
	if len(text) <= limit {
		return text
	}
	for back := 1; back < utf8.UTFMax && limit > 0 && !utf8.RuneStart(text[limit]); back++ {
		limit--
	}
	return text[:limit]
}
