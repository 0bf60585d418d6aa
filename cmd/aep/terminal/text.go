// Package terminal owns what the command line prints: other people's text made
// harmless, colour and width where a person is looking, and plain text in a pipe.
package terminal

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// steers reports whether a terminal would act on r, or reorder or break the line for it.
func steers(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Safe returns text on one line, with control characters spelled as escapes.
func Safe(text string) string { return escape(text, "") }

// SafeLines is Safe for text whose line breaks are to stay.
func SafeLines(text string) string { return escape(text, "\n") }

func escape(text, keep string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, steers) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		switch {
		case !steers(r) || strings.ContainsRune(keep, r):
			b.WriteRune(r)
		case r == '\n' || r == '\r' || r == '\t':
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		default:
			fmt.Fprintf(&b, `\u%04x`, r) // as in JSON, so that escaped JSON means the same
		}
	}
	return b.String()
}

// cut shortens text to a width in columns, and ends it with an ellipsis if it did.
func cut(text string, width int) string {
	used, fits, state := 0, 0, -1
	for rest := text; rest != ""; {
		var columns int
		_, rest, columns, state = uniseg.FirstGraphemeClusterInString(rest, state)
		used += columns
		if used > width {
			return text[:fits] + "…"
		}
		if used < width {
			fits = len(text) - len(rest)
		}
	}
	return text
}

// Number writes n with commas between thousands.
func Number[N int | int64](n N) string {
	text := strconv.FormatInt(int64(n), 10)
	for at := len(text) - 3; at > 0 && text[at-1] != '-'; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

// Count writes "1 event" or "1,200 events".
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Duration writes d as precisely as a person cares to read it.
func Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}
