package export

import (
	"strings"
	"unicode/utf8"
)

// CSVCell quotes as RFC 4180 says; encoding/csv would change the line breaks inside
// a cell. An apostrophe keeps a spreadsheet from running text as a formula.
func CSVCell(text string) string {
	first, _ := utf8.DecodeRuneInString(strings.TrimLeft(text, " "))
	if strings.ContainsRune("=+-@\t\r\n＝＋－＠", first) {
		text = "'" + text
	}
	if strings.ContainsAny(text, "\",\r\n") {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}
