package jsonscan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep/jsonscan"
)

const object = `{"a":[{"b":"}{ ] \" \\"},"\\\""],"c":{}}`

func TestSkipValueStopsWhereTheValueEnds(t *testing.T) {
	for _, value := range []string{object, `[[],1]`, `"]\\"`, `""`, `-1.5e3`, `null`, `{"a":NaN}`, ``} {
		for _, rest := range []string{"", `,"x"`, "]", "}", "\n{}"} {
			assert.Equal(t, 1+len(value), jsonscan.SkipValue([]byte(":"+value+rest), 1), value+rest)
		}
	}
}

func TestBracketsGoOnFromAnyCut(t *testing.T) {
	text := []byte(object + "{}")
	for cut := 1; cut < len(object); cut++ {
		var brackets jsonscan.Brackets
		assert.Equal(t, cut, brackets.Follow(text[:cut], 0))
		assert.Positive(t, brackets.Depth)
		assert.Equal(t, len(object), brackets.Follow(text, cut), "cut at %d", cut)
		assert.Zero(t, brackets)
	}
}
