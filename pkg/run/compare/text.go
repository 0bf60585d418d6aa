package compare

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
)

const (
	// sideBytes is how much of each text is compared, from where they first differ: a screenful.
	sideBytes = 1500
	// historyBytes is less, since histories that have parted go on to differ in everything.
	historyBytes = 300
	// contextBytes is how much of what is the same stands on each side of a difference.
	contextBytes = 60
)

// A word is a run of letters and digits, or one character of a script that has no spaces.
const wordPattern = `[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[^\P{L}\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}](?:[^\P{L}\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[\p{M}\p{N}_])*|\p{N}+`

var token = regexp.MustCompile(wordPattern + `|(?s:.)`)

// weave marks the words in which two texts differ, in up to some bytes of each.
func weave(a, b string, bytes int) (parts []aep.ChangePart) {
	add := func(in, text string) {
		if text != "" {
			parts = append(parts, aep.ChangePart{In: in, Text: text})
		}
	}
	// A long start that they share is passed over, but for the last words of it.
	shared := 0
	for shared < min(len(a), len(b)) && a[shared] == b[shared] {
		shared++
	}
	skipped := len(eventjson.Clip(a, max(shared-contextBytes, 0)))
	x, y := token.FindAllString(head(a[skipped:], bytes), -1), token.FindAllString(head(b[skipped:], bytes), -1)
	if skipped > 0 {
		x, y = append([]string{"…"}, x...), append([]string{"…"}, y...)
	}
	at := 0
	for _, gap := range coarse(lcs.DiffLines(x, y), x) {
		add("both", middleOut(strings.Join(x[at:gap.Start], "")))
		add("a", strings.Join(x[gap.Start:gap.End], ""))
		add("b", strings.Join(y[gap.ReplStart:gap.ReplEnd], ""))
		at = gap.End
	}
	add("both", head(strings.Join(x[at:], ""), contextBytes))
	return parts
}

// coarse joins differences that have only a space or a short word between them, which unrelated texts share by chance.
func coarse(gaps []lcs.Diff, a []string) (joined []lcs.Diff) {
	const chanceBytes = 6
	for _, gap := range gaps {
		last := len(joined) - 1
		if last >= 0 && len(strings.Join(a[joined[last].End:gap.Start], "")) <= chanceBytes {
			joined[last].End, joined[last].ReplEnd = gap.End, gap.ReplEnd
			continue
		}
		joined = append(joined, gap)
	}
	return joined
}

func head(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return eventjson.Clip(text, bytes) + "…"
}

func middleOut(text string) string {
	if len(text) <= 3*contextBytes {
		return text
	}
	end := len(text) - contextBytes
	for end < len(text) && !utf8.RuneStart(text[end]) {
		end++
	}
	return head(text, contextBytes) + text[end:]
}
