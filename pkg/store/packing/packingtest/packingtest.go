// Package packingtest has inputs for the tests of the two readers of packed events, in Go and in SQL.
package packingtest

import (
	"math/rand/v2"
	"strings"

	"github.com/aep-pipeline/aep-pipeline/pkg/store/packing"
)

// Texts are seeded mixes of words, digits and text, with lengths on each side of every bound.
func Texts() []string {
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // to be repeatable
	parts := []string{
		`"`, `\"`, "é😀", "1b4e28ba-2fa1-11d2-883f-0016d3cca427", "1B4E28BA-2FA1-11D2-883F-0016D3CCA427", "1b4e28ba-2fa1-11d2-883F-0016d3cca427",
		"2026-06-05T12:00:00Z", "2026-06-05T12:00:00.123456789+02:00", strings.Repeat("x", 93), strings.Repeat("x", 94), strings.Repeat("y", 70_000),
	}
	for _, n := range []int{1, 7, 8, 9, 31, 32, 33, 34} {
		parts = append(parts, strings.Repeat("f0", 17)[:n], strings.Repeat("Z0", 17)[:n])
	}
	texts := []string{"", strings.Repeat(packing.Words[0], 300)}
	for _, word := range packing.Words {
		var text strings.Builder
		text.WriteString(word)
		for range random.IntN(8) {
			text.WriteString(parts[random.IntN(len(parts))])
			text.WriteString(packing.Words[random.IntN(len(packing.Words))])
		}
		texts = append(texts, text.String(), word+parts[len(texts)/2%len(parts)], word[:len(word)-1])
	}
	return texts
}
