package store

import (
	"cmp"
	"math"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/config"
)

// Place is where an item stands in a list that is ordered by time, ties by arrival.
type Place struct {
	Time time.Time
	Seq  int64
}

// Compare orders places, earliest first.
func (p Place) Compare(q Place) int {
	if order := p.Time.Compare(q.Time); order != 0 {
		return order
	}
	return cmp.Compare(p.Seq, q.Seq)
}

// Before returns the place that comes before all others at a time.
func Before(t time.Time) Place { return Place{t, math.MinInt64} }

// NextSeq numbers events by arrival. A seq is the microsecond of arrival,
// raised if need be to pass the partition's last, with the partition in the
// low bits. So it follows the log within a partition, follows the clock
// between partitions, and is unique without a shared counter.
func NextSeq(last int64, received time.Time, partition int32) int64 {
	return max(last/config.MaxPartitions+1, received.UnixMicro())*config.MaxPartitions + int64(partition)
}

// PartitionOf returns the partition that gave a seq.
func PartitionOf(seq int64) int32 { return int32(seq % config.MaxPartitions) }

// Window is a range of time that has Since in it and Until just outside.
type Window struct{ Since, Until time.Time }

// AllTime holds every time that an event can have, in any zone.
var AllTime = Window{Since: time.Date(-1, 1, 1, 0, 0, 0, 0, time.UTC), Until: time.Date(10001, 1, 1, 0, 0, 0, 0, time.UTC)}

// Has reports whether a time is in the window.
func (w Window) Has(t time.Time) bool { return !t.Before(w.Since) && t.Before(w.Until) }

// Widen returns the smallest window around w that is made of whole units.
func (w Window) Widen(unit time.Duration) Window {
	return Window{w.Since.Truncate(unit), w.Until.Add(unit - 1).Truncate(unit)}
}

// Covered gives w as a reply states it.
func (w Window) Covered() (c aep.Covered) {
	if w.Since.After(AllTime.Since) {
		c.Since = new(w.Since.UTC())
	}
	if w.Until.Before(AllTime.Until) {
		c.Until = new(w.Until.UTC())
	}
	return c
}

// Split returns the part of w that is made of whole units, and the parts at its ends that are not. Any may be empty.
func (w Window) Split(unit time.Duration) (whole Window, ends [2]Window) {
	whole = Window{w.Since.Add(unit - 1).Truncate(unit), w.Until.Truncate(unit)}
	if whole.Since.After(whole.Until) {
		whole = Window{w.Until, w.Until}
	}
	return whole, [2]Window{{w.Since, whole.Since}, {whole.Until, w.Until}}
}

// Empty reports whether no time is in the window.
func (w Window) Empty() bool { return !w.Since.Before(w.Until) }
