// Package instant reads a point in time as a person or a model types it.
package instant

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// Parse takes a date, a time or an age. As on the server, a time without a zone is UTC.
func Parse(text string, now time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	if age, err := time.ParseDuration(text); err == nil {
		return now.Add(-age.Abs()), nil
	}
	if count, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, err := strconv.ParseUint(count, 10, 16); err == nil {
			return now.UTC().AddDate(0, 0, -int(days)), nil
		}
	}
	for _, rest := range []string{"", "Z", ":00Z", "T00:00:00Z"} {
		if at, err := aep.ParseTime(text + rest); err == nil {
			return at, nil
		}
	}
	if at, err := time.Parse("2006-01-02T15:04Z07:00", text); err == nil {
		return at, nil
	}
	return time.Time{}, errors.New("give a date (2026-06-05), a time (2026-06-05T12:00:00Z) or an age (90m, 48h, 7d)")
}
