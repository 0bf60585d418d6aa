package groups

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/otlp/dialect"
)

// Each line is an error, and each paragraph one cause.
//
//go:embed testdata/causes.txt
var causes string

func TestErrorsOfOneCauseAreTogetherAndOthersApart(t *testing.T) {
	firstOf := map[string]string{}
	for cause := range strings.SplitSeq(strings.TrimSpace(causes), "\n\n") {
		sent := strings.Split(cause, "\n")
		want := masked(sent[0])
		for _, text := range sent[1:] {
			assert.Equal(t, want, masked(text), text)
		}
		assert.Empty(t, firstOf[want], "%s\nis masked as %s, as is another cause", sent[0], want)
		firstOf[want] = sent[0]
	}
}

// masked reads an error as ingest does. ⏎ and ⇥ stand for a new line and a tab.
func masked(sent string) string {
	return Mask(dialect.ReadError("", strings.NewReplacer("⏎", "\n", "⇥", "\t").Replace(sent)).Message)
}

func TestWhatIsLeftCanBeRead(t *testing.T) {
	for sent, want := range map[string]string{
		"total price is 404, but paid $1,002.50":                     "total price is <*>, but paid <*>",
		"flight HAT030 not available on date 2024-05-13":             "flight <*> not available on date <*>",
		"open /var/run/a.sock: no such file or directory":            "open <*>: no such file or directory",
		"HTTP/1.1 503 from https://a.example/x?y=1, after 3 seconds": "HTTP 503 from <*>, after <*>",
		"AttributeError: 'NoneType' object has no attribute 'get'":   "AttributeError: 'NoneType' object has no attribute 'get'",
		"can't reach the user's  calendar\n(read/write)":             "can't reach the user's calendar (read/write)",
		`{"detail": "Order 17 is closed", "trace": "abc"}`:           `{"detail": "Order <*> is closed", "trace": <*>}`,
		"订单12345不存在":                                                 "订单<*>不存在",
		"":                                                           "",
	} {
		assert.Equal(t, want, Mask(sent))
	}
}

func TestRandomIDsSeldomSplitAGroup(t *testing.T) {
	const upper, lower, digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz", "0123456789"
	random := rand.New(rand.NewPCG(1, 2))
	for _, id := range []struct {
		format, alphabet string
		length           int
	}{
		{"no commit %s", "abcdef" + digits, 7}, {"reservation %s is closed", upper + digits, 6},
		{"no output for call_%s", upper + lower + digits, 24}, {"no price for sku %s", digits, 3},
	} {
		const tries = 2000
		same := 0
		for range tries {
			value := make([]byte, id.length)
			for i := range value {
				value[i] = id.alphabet[random.IntN(len(id.alphabet))]
			}
			if Mask(fmt.Sprintf(id.format, value)) == Mask(fmt.Sprintf(id.format, "1")) {
				same++
			}
		}
		assert.GreaterOrEqual(t, same, tries*995/1000, id.format)
	}
}

func FuzzMask(f *testing.F) {
	for line := range strings.Lines(causes) {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got := Mask(text)
		require.Less(t, len(got), 1024)
		require.True(t, utf8.ValidString(got) || !utf8.ValidString(text))
	})
}
