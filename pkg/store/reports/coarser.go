package reports

import (
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
)

// These series are also summed by the day in UTC, under their name and daySuffix, so that a month is 30 rows of each group and not 720.
var dailySeries = []string{digest.Operations, digest.Tokens, Runs, RunsByAgent, RunsByModel, RunUsage}

// These series are also summed without the labels at some places, which name a run, an agent or a tool and so make most of
// their rows. That is under their name and unnamedSuffix, by the hour and by the day.
var namingLabels = map[string][]int{
	digest.Operations: {digest.OperationAgent, digest.OperationTool},
	digest.Tokens:     {0},
	Runs:              {0},
	RunUsage:          {0, 4},
}

const daySuffix, unnamedSuffix = "/day", "/unnamed"

func unnamed(cell rollup.Cell) rollup.Cell {
	for _, place := range namingLabels[cell.Series] {
		cell.Labels[place] = ""
	}
	return cell
}

// addCoarser adds to a change what it does to the sums by the day and to those without names.
func addCoarser(change rollup.Rollup) {
	coarser := rollup.Rollup{}
	for cell, counts := range change {
		addDay := func(cell rollup.Cell) {
			cell.Series, cell.Hour = cell.Series+daySuffix, cell.Hour.Day()
			coarser.Of(cell).Add(counts, 1)
		}
		if slices.Contains(dailySeries, cell.Series) {
			addDay(cell)
		}
		if namingLabels[cell.Series] != nil {
			cell = unnamed(cell)
			cell.Series += unnamedSuffix
			coarser.Of(cell).Add(counts, 1)
			addDay(cell)
		}
	}
	change.Add(coarser, 1)
}

// span is a range of the rows of a stored series. It is empty if last is before first.
type span struct {
	series      string
	first, last rollup.Hour
}

// spans returns the whole days that a query reads as such, and the hours before and after them.
func (q Query) spans() [3]span {
	first, last := Hours(q.Window)
	hourly := q.Series
	if q.Unnamed && namingLabels[hourly] != nil {
		hourly += unnamedSuffix
	}
	days := span{hourly + daySuffix, (first + rollup.HoursInDay - 1).Day(), (last + 1).Day() - 1}
	if !q.ByDay || !slices.Contains(dailySeries, q.Series) || days.first > days.last {
		days.first, days.last = first, first-1
	}
	return [...]span{days, {hourly, first, days.first - 1}, {hourly, days.last + 1, last}}
}
