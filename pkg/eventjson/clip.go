package eventjson

import "unicode/utf8"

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
