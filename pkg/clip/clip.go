// Package clip shortens UTF-8 text.
package clip

import "unicode/utf8"

// Prefix returns at most limit bytes of text, and no part of a character.
func Prefix[T ~string | ~[]byte](text T, limit int) T {
	if len(text) <= limit {
		return text
	}
	for back := 1; back < utf8.UTFMax && limit > 0 && !utf8.RuneStart(text[limit]); back++ {
		limit--
	}
	return text[:limit]
}
