package terminal

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestQuoteKeepsAllTextVisibleAndBehindItsBar(t *testing.T) {
	var b strings.Builder
	out := NewOutput(&b)
	out.width = 30
	out.Quote("a\x1b[2J\r\u200b\U000e0041\n\nsome words that need a second line\n" + strings.Repeat("語", 13) + "\n")
	require.NoError(t, out.Flush())
	assert.Equal(t, []string{
		`  │ a\u001b[2J\r\u200b\U000e`, `  │ 0041`, `  │ `, `  │ some words that need a `, `  │ second line`, `  │ ` + strings.Repeat("語", 12), `  │ 語`, ``,
	}, strings.Split(b.String(), "\n"))
}
