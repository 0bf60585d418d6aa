package instant_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/instant"
)

func TestParse(t *testing.T) {
	now := time.Date(2026, 6, 12, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"90m":                       "2026-06-12T10:30:00Z",
		"-90m":                      "2026-06-12T10:30:00Z",
		" 7d ":                      "2026-06-05T12:00:00Z",
		"2026-06-05":                "2026-06-05T00:00:00Z",
		"2026-06-05 12:30":          "2026-06-05T12:30:00Z",
		"2026-06-05T12:30:15":       "2026-06-05T12:30:15Z",
		"2026-06-05T12:30Z":         "2026-06-05T12:30:00Z",
		"2026-06-05T12:30+02:00":    "2026-06-05T10:30:00Z",
		"2026-06-05T12:30:15-01:00": "2026-06-05T13:30:15Z",
	} {
		at, err := instant.Parse(text, now)
		require.NoError(t, err, text)
		assert.Equal(t, want, at.UTC().Format(time.RFC3339), text)
	}
	for _, text := range []string{"", "7", "d", "1.5d", "99999999d", "05/06/2026", "2026-02-30", "yesterday"} {
		_, err := instant.Parse(text, now)
		assert.ErrorContains(t, err, "give a date", text)
	}
}
