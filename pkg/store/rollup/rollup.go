// Package rollup owns the hourly sums that reports are made of, and their stored form.
package rollup

import (
	"encoding/binary"
	"strings"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
)

// Rollup is a set of sums. The store keeps, for each tenant, the total of its workflows' rollups.
type Rollup map[Cell]Counts

// Cell names one row of a rollup.
type Cell struct {
	// Series says what is counted, and so what the labels mean.
	Series string
	Hour   Hour
	Labels Labels
	Scope  Scope
}

// Scope is the environment and the release of the runs that a cell counts. It is one
// text, since a map allocates each key that is larger than 128 bytes.
type Scope string

// ScopeOf joins the two, of which neither has a NUL.
func ScopeOf(environment, release string) Scope {
	if release == "" {
		return Scope(environment)
	}
	return Scope(environment + "\x00" + release)
}

// Parts is the reverse of ScopeOf.
func (s Scope) Parts() (environment, release string) {
	environment, release, _ = strings.Cut(string(s), "\x00")
	return environment, release
}

// Labels are the values that a series is grouped by. Those it does not need are "".
type Labels [5]string

// Hour counts hours from the Unix epoch.
type Hour int64

// HourOf returns the hour that a time is in.
func HourOf(t time.Time) Hour { return Hour(t.Truncate(time.Hour).Unix() / 3600) }

// Time is when the hour begins.
func (h Hour) Time() time.Time { return time.Unix(int64(h)*3600, 0).UTC() }

// Day returns the first hour of the day in UTC.
func (h Hour) Day() Hour { return h - (h%HoursInDay+HoursInDay)%HoursInDay }

// HoursInDay holds in UTC.
const HoursInDay = 24

// Of returns the counts of a cell, which it adds if need be.
func (r Rollup) Of(c Cell) Counts {
	counts := r[c]
	if counts == nil {
		counts = Counts{}
		r[c] = counts
	}
	return counts
}

// Add adds another rollup, times sign. A cell that comes to nothing is removed.
func (r Rollup) Add(other Rollup, sign int64) {
	for cell, counts := range other {
		sum := r.Of(cell)
		sum.Add(counts, sign)
		if len(sum) == 0 {
			delete(r, cell)
		}
	}
}

// Change adds some amounts, times sign, to one cell. If that comes to nothing it is removed.
func (r Rollup) Change(cell Cell, sign int64, amounts func(add func(Slot, int64))) {
	sum := r.Of(cell)
	amounts(func(slot Slot, n int64) { sum.add(slot, sign*n) })
	if len(sum) == 0 {
		delete(r, cell)
	}
}

// Counts are the sums of one cell.
type Counts map[Slot]int64

// Slot names a sum. Slots are stored, so their numbers are fixed.
type Slot uint64

// Count and Failures are for any series. From OwnSlots to 63, and from DetailSlots on, each gives its own meanings.
// Those from 64 on are details, which a reader may do without.
const (
	Count Slot = iota
	Failures
	microseconds
	calls
	inputTokens
	outputTokens
	cacheReadTokens
	cacheWriteTokens
	reasoningTokens
	nanoUSD
	cacheWrite1hTokens
	firstTokenMicroseconds

	OwnSlots    Slot = 32
	firstDetail Slot = 64
	DetailSlots Slot = 1 << 13
)

// Add adds other counts, times sign. A sum that comes to 0 is removed.
func (c Counts) Add(other Counts, sign int64) {
	for slot, n := range other {
		c.add(slot, sign*n)
	}
}

func (c Counts) add(slot Slot, n int64) {
	if sum := c[slot] + n; sum != 0 {
		c[slot] = sum
	} else {
		delete(c, slot)
	}
}

// AddUsage adds a line. The cell's labels must include both of UsageLabels.
func (c Counts) AddUsage(l usage.Line) { EachUsage(l, c.add) }

// EachUsage calls add with what a line adds to each slot.
func EachUsage(l usage.Line, add func(Slot, int64)) {
	for n, amount := range [...]int64{l.Calls, l.Input, l.Output, l.CacheRead, l.CacheWrite, l.Reasoning, l.NanoUSD, l.CacheWrite1h} {
		if amount != 0 {
			add(calls+Slot(n), amount)
		}
	}
}

// UsageLabels are what keeps lines apart until they are priced.
func UsageLabels(l usage.Line) (model, terms string) { return l.Model, l.Terms() }

// Usage is the reverse of AddUsage and UsageLabels.
func (c Counts) Usage(model, terms string) usage.Line {
	return usageOf(func(slot Slot) int64 { return c[slot] }, model, terms)
}

// EncodeUsage appends the stored form of a line's counts to dst.
func EncodeUsage(dst []byte, l usage.Line) []byte {
	count := len(dst)
	dst = append(dst, 0)
	EachUsage(l, func(slot Slot, n int64) {
		dst = binary.AppendVarint(binary.AppendVarint(dst, int64(slot)), n)
		dst[count] += 2 // one more, as a signed varint
	})
	return dst
}

// DecodeUsage is Usage for stored counts.
func DecodeUsage(data []byte, model, terms string) (usage.Line, error) {
	var sums [OwnSlots]int64
	err := EachEncoded(data, func(slot Slot, n int64) {
		if slot < OwnSlots {
			sums[slot] += n
		}
	})
	return usageOf(func(slot Slot) int64 { return sums[slot] }, model, terms), err
}

func usageOf(sum func(Slot) int64, model, terms string) usage.Line {
	return usage.Line{Model: model, Calls: sum(calls), NanoUSD: sum(nanoUSD), Tokens: usage.Tokens{
		Input: sum(inputTokens), Output: sum(outputTokens), Reasoning: sum(reasoningTokens),
		CacheRead: sum(cacheReadTokens), CacheWrite: sum(cacheWriteTokens), CacheWrite1h: sum(cacheWrite1hTokens),
	}}.WithTerms(terms)
}
