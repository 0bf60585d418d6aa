package terminal

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

const quoteBar = "  │ "

// Quote prints all of someone's text for a person to judge. Every line is behind
// a bar, and wraps before the terminal would, so that none can pass for the
// program's own. Characters that would not be seen are spelled out.
func (o *Output) Quote(text string) {
	// Terminals differ on how wide some characters are, so each that is not ASCII gets two columns.
	room := max(cmp.Or(o.width, 80)-uniseg.StringWidth(quoteBar)-2, 2)
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		rest := []rune(spellOutHidden(Safe(line)))
		for more := true; more; more = len(rest) > 0 {
			n := fitting(rest, room)
			o.Printf("%s%s\n", Dim.Of(quoteBar), string(rest[:n]))
			rest = rest[n:]
		}
	}
}

// fitting returns how many runes go on a line. It breaks after a space if there is one.
func fitting(text []rune, room int) int {
	afterSpace := 0
	for i, r := range text {
		room--
		if r > unicode.MaxASCII {
			room -= max(1, uniseg.StringWidth(string(r))-1)
		}
		if room < 0 {
			return cmp.Or(afterSpace, i, 1)
		}
		if r == ' ' {
			afterSpace = i + 1
		}
	}
	return len(text)
}

// spellOutHidden escapes the characters that a model reads and a terminal does not show, such as tags and zero-width spaces.
func spellOutHidden(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) && !unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return b.String()
}
