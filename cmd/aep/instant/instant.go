// Package instant reads a point in time as a person or a model types it.
package instant

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// Parse takes a date, a time or an age. As on the server, a time without a zone is UTC.
func Parse(text string, now time.Time) (time.Time, error) { return parse(text, now, time.UTC) }

// Window reads the ends of a window, of which either may be "". Those without a zone are in the one named, or in UTC.
func Window(since, until, zoneName string) (from, to time.Time, err error) {
	zone, err := time.LoadLocation(zoneName)
	if err != nil {
		return from, to, fmt.Errorf("the time zone %q is no IANA name, such as Europe/Berlin", zoneName)
	}
	var ends [2]time.Time
	for i, text := range [...]string{since, until} {
		if text == "" {
			continue
		}
		ends[i], err = parse(text, time.Now(), zone)
		if err != nil {
			return from, to, fmt.Errorf("%q: %w", text, err)
		}
	}
	return ends[0], ends[1], nil
}

func parse(text string, now time.Time, zone *time.Location) (time.Time, error) {
	text = strings.TrimSpace(text)
	if age, err := time.ParseDuration(text); err == nil {
		return now.Add(-age.Abs()), nil
	}
	if count, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, err := strconv.ParseUint(count, 10, 16); err == nil {
			return now.UTC().AddDate(0, 0, -int(days)), nil
		}
	}
	if at, err := aep.ParseTime(text); err == nil {
		return at, nil
	}
	for _, rest := range []string{"Z", ":00Z", "T00:00:00Z"} {
		if at, err := aep.ParseTime(text + rest); err == nil {
			return time.Date(at.Year(), at.Month(), at.Day(), at.Hour(), at.Minute(), at.Second(), at.Nanosecond(), zone), nil
		}
	}
	if at, err := time.Parse("2006-01-02T15:04Z07:00", text); err == nil {
		return at, nil
	}
	return time.Time{}, errors.New("give a date (2026-06-05), a time (2026-06-05T12:00:00Z) or an age (90m, 48h, 7d)")
}
