// Package usage owns tokens, their sums, and what they cost. Sums keep apart
// whatever a price depends on, and are priced when read, so that a mended price applies at once.
package usage

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage/internal/table"
)

// Line is the sum of some calls to one model on the same terms: all came with a cost, or all share a day and a band.
type Line struct {
	Model string `json:"model,omitempty"`
	Calls int64  `json:"calls"`
	Tokens
	// Day counts UTC days from the Unix epoch. It is 0 if it is not known.
	Day int32 `json:"day,omitzero"`
	// Band is the highest of table.Thresholds that each prompt was longer than, or 0.
	Band    int32 `json:"band,omitzero"`
	HasCost bool  `json:"has_cost,omitzero"`
	// NanoUSD is whole so that a sum is the same in any order.
	NanoUSD int64 `json:"nano_usd,omitzero"`
}

const secondsPerDay = 24 * 60 * 60

// Call returns the line of one call.
func Call(model string, reported Reported, at time.Time) Line {
	line := Line{Model: model, Calls: 1, Tokens: reported.Whole(model), Day: dayOf(at)}
	for _, threshold := range table.Thresholds {
		if line.Input > int64(threshold) {
			line.Band = threshold
		}
	}
	return line
}

func dayOf(t time.Time) int32 {
	return int32(max(t.Unix()/secondsPerDay, 0))
}

// WithCost returns the line with the cost that its sender gave, which outranks any price.
func (l Line) WithCost(usd float64) Line {
	l.Day, l.Band = 0, 0
	l.HasCost, l.NanoUSD = true, int64(math.Round(usd*1e9))
	return l
}

const costed = "costed"

// Terms returns the stored form of the line's terms: "costed", "", a day, or a day, ">" and a band.
func (l Line) Terms() string {
	switch {
	case l.HasCost:
		return costed
	case l.Band > 0:
		return strconv.Itoa(int(l.Day)) + ">" + strconv.Itoa(int(l.Band))
	case l.Day > 0:
		return strconv.Itoa(int(l.Day))
	}
	return ""
}

// WithTerms is the reverse of Terms.
func (l Line) WithTerms(terms string) Line {
	// What is absent, or is no number, reads as 0.
	dayText, bandText, _ := strings.Cut(terms, ">")
	day, _ := strconv.ParseInt(dayText, 10, 32)
	band, _ := strconv.ParseInt(bandText, 10, 32)
	l.Day, l.Band, l.HasCost = int32(day), int32(band), terms == costed
	return l
}

// Tally is a sum of calls, in order of model.
type Tally []Line

const (
	// maxModels bounds a tally. Calls to further models are summed as if they named none.
	maxModels = 1000
	// maxDatedLines holds a year of ten models. Further lines are summed as if their day were not known.
	maxDatedLines = 4000
)

// Add adds lines to the tally.
func (t *Tally) Add(lines ...Line) {
	for _, line := range lines {
		place, found := slices.BinarySearchFunc(*t, line, compareLines)
		if !found && len(*t) >= maxModels {
			line = t.fit(line)
			place, found = slices.BinarySearchFunc(*t, line, compareLines)
		}
		if !found {
			*t = slices.Insert(*t, place, line)
			continue
		}
		sum := &(*t)[place]
		sum.Calls, sum.Tokens, sum.NanoUSD = sum.Calls+line.Calls, sum.plus(line.Tokens), sum.NanoUSD+line.NanoUSD
	}
}

// Subtract takes back lines that were added.
func (t *Tally) Subtract(lines ...Line) {
	for _, line := range lines {
		line.Calls, line.Tokens, line.NanoUSD = -line.Calls, line.negated(), -line.NanoUSD
		t.Add(line)
	}
	*t = slices.DeleteFunc(*t, func(l Line) bool { return l.Calls <= 0 })
}

// fit takes from a new line whatever the tally has no room for.
func (t Tally) fit(line Line) Line {
	if len(t) >= maxDatedLines {
		line.Day = 0
	}
	_, known := slices.BinarySearchFunc(t, line.Model, func(l Line, model string) int { return cmp.Compare(l.Model, model) })
	if !known && t.models() >= maxModels {
		line.Model = ""
	}
	return line
}

func (t Tally) models() (n int) {
	for i := range t {
		if i == 0 || t[i].Model != t[i-1].Model {
			n++
		}
	}
	return n
}

func compareLines(a, b Line) int {
	switch {
	case a.Model != b.Model:
		return cmp.Compare(a.Model, b.Model)
	case a.HasCost == b.HasCost:
		return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(a.Band, b.Band))
	case a.HasCost:
		return 1
	}
	return -1
}
