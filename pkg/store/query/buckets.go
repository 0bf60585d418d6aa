package query

import (
	"errors"
	"fmt"
	"time"
	_ "time/tzdata" // the image has no zone files

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
	// month only stands for one.
	month = 31 * day
)

var units = map[string]time.Duration{"minute": time.Minute, "hour": time.Hour, "day": day, "1d": day, "week": week, "1w": week, "month": month}

// buckets divide time by the clock of a zone. With no size, all time is one.
type buckets struct {
	size time.Duration
	zone *time.Location
}

// Zone returns the zone that has an IANA name, or UTC for "". An error is as those of Compile.
func Zone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local {
		return nil, errors.New("time_zone must be an IANA name, such as Europe/Berlin")
	}
	return zone, nil
}

func bucketsOf(size, zone string) (b buckets, err error) {
	b.size = units[size]
	if b.size == 0 && size != "" {
		b.size, err = time.ParseDuration(size)
		if err != nil || b.size < time.Minute || b.size%time.Minute != 0 || day%b.size != 0 {
			return b, fmt.Errorf("bucket must be minute, hour, day, week, month, or whole minutes that divide a day, such as 15m or 6h, not %.40q", size)
		}
	}
	b.zone, err = Zone(zone)
	return b, err
}

func (b buckets) none() bool { return b.size == 0 }

// holdDays reports whether no day in UTC is divided.
func (b buckets) holdDays() bool { return b.none() || b.size >= day && b.zone == time.UTC }

// start returns when the bucket of a time begins, in the zone. A change of the clock begins a new bucket
// of an hour or less, so the hour that is repeated is two. A longer one lasts as long as the clock is in it.
func (b buckets) start(t time.Time) time.Time {
	if b.none() {
		return time.Time{}
	}
	t = t.In(b.zone)
	for {
		first, offset := b.onClock(t)
		start := first.Add(-offset).In(b.zone)
		changed, _ := t.ZoneBounds()
		if changed.IsZero() || start.After(changed) {
			return start
		}
		t = changed.Add(-time.Nanosecond)
		if before, offsetBefore := b.onClock(t); !before.Equal(first) || b.size <= time.Hour && offsetBefore != offset {
			return changed
		}
	}
}

// onClock returns what the clock says at the start of a time's bucket, as a time in UTC, and how far the clock is ahead at that time.
func (b buckets) onClock(t time.Time) (first time.Time, offset time.Duration) {
	_, seconds := t.Zone()
	offset = time.Duration(seconds) * time.Second
	clock := t.UTC().Add(offset)
	if b.size == month {
		return time.Date(clock.Year(), clock.Month(), 1, 0, 0, 0, 0, time.UTC), offset
	}
	return clock.Truncate(b.size), offset // which counts from a Monday
}

// holding returns the bucket in which a window begins, and whether it ends there too.
func (b buckets) holding(w store.Window) (start time.Time, whole bool) {
	start = b.start(w.Since)
	return start, start.Equal(b.start(w.Until.Add(-time.Nanosecond)))
}
