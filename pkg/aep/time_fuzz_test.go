package aep_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

var timeGrammar = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)[Tt\t-\r\p{Z}\x{FEFF}](\d\d:\d\d):(\d\d(?:\.\d+)?)(?:[Zz]|([+-](?:[01]\d|2[0-3]))(?::?([0-5]\d))?)$`)

// The oracle respells a time as RFC 3339 and leaves the rest to package time.
func FuzzParseTime(f *testing.F) {
	for _, text := range []string{"2026-06-05T12:00:00Z", "2024-02-29 23:59:59.1234567891-0530", "2017-01-01\u00a005:29:60.5+05:30", "0000-01-01t00:00:00+01"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := aep.ParseTime(text)
		part := timeGrammar.FindStringSubmatch(text)
		if part == nil {
			require.Error(t, err)
			return
		}
		second, zone, leap := part[3], "Z", strings.HasPrefix(part[3], "60")
		if leap {
			second = "59.999999999"
		}
		if part[4] != "" {
			zone = part[4] + ":" + (part[5] + "00")[:2]
		}
		want, wantErr := time.Parse(time.RFC3339, part[1]+"T"+part[2]+":"+second+zone)
		if wantErr != nil || leap && want.UTC().Format("15:04") != "23:59" {
			require.Error(t, err)
			return
		}
		require.NoError(t, err)
		require.Equal(t, want.UTC(), got)
	})
}
