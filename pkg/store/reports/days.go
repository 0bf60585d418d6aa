package reports

import (
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
)

// These series are also summed by the day in UTC, under their name and daySuffix, so that a month is 30 rows of each group and not 720.
var dailySeries = []string{digest.Operations, digest.Tokens, Runs, RunsByAgent, RunsByModel, RunUsage}

const daySuffix = "/day"

func addDays(change rollup.Rollup) {
	days := rollup.Rollup{}
	for cell, counts := range change {
		if slices.Contains(dailySeries, cell.Series) {
			cell.Series, cell.Hour = cell.Series+daySuffix, cell.Hour.Day()
			days.Of(cell).Add(counts, 1)
		}
	}
	change.Add(days, 1)
}

// span is a range of the rows of a stored series. It is empty if last is before first.
type span struct {
	series      string
	first, last rollup.Hour
}

// spans returns the whole days that a query reads as such, and the hours before and after them.
func (q Query) spans() [3]span {
	first, last := Hours(q.Window)
	days := span{q.Series + daySuffix, (first + rollup.HoursInDay - 1).Day(), (last + 1).Day() - 1}
	if !q.ByDay || !slices.Contains(dailySeries, q.Series) || days.first > days.last {
		days.first, days.last = first, first-1
	}
	return [...]span{days, {q.Series, first, days.first - 1}, {q.Series, days.last + 1, last}}
}
