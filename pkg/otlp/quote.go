package otlp

import "github.com/go-json-experiment/json/jsontext"

func appendQuoted(dst, text []byte) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // invalid UTF-8 is replaced, and reported
	return dst
}
