package query

import (
	"context"
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
)

type storedCell struct {
	rollup.Cell
	counts []byte
}

func appendCells(cells []storedCell, share []byte) ([]storedCell, error) {
	err := rollup.EachCell(share, func(cell rollup.Cell, counts []byte) error {
		cells = append(cells, storedCell{cell, counts})
		return nil
	})
	return cells, err
}

// splitter counts a run once for each of its tags, agents, models, tools and groups of failures that a plan asks about.
type splitter struct {
	by []split
	// stopped ends the work for a run that has very many combinations.
	stopped func() error
	// values and cells are those of the run that is being visited.
	values [splits][]string
	cells  []storedCell
}

func (r *reading) newSplitter(ctx context.Context) *splitter {
	s := &splitter{stopped: ctx.Err}
	for by := byTag; by < splits; by++ {
		if r.splits(by) {
			s.by = append(s.by, by)
		}
	}
	return s
}

func (s *splitter) needsShare() bool {
	return slices.ContainsFunc(s.by, func(by split) bool { return by != byTag })
}

// visit calls add with the subject set to each combination of its run's values.
func (s *splitter) visit(of *subject, add func() error) (err error) {
	s.cells, err = appendCells(s.cells[:0], of.run.Share)
	if err != nil {
		return err
	}
	for _, by := range s.by {
		s.values[by] = s.values[by][:0]
	}
	for i := range s.cells {
		var step subject
		describeStep(&step, s.cells[i].Cell)
		for _, by := range s.by {
			// A failure's agent may have done nothing that the filter knows it by.
			if value := step.some[by]; value != "" && (by == byFailure || s.cells[i].Series != failuresSeries) {
				s.values[by] = append(s.values[by], value)
			}
		}
	}
	for _, by := range s.by {
		slices.Sort(s.values[by])
		s.values[by] = slices.Compact(s.values[by])
		if by == byTag {
			s.values[by] = append(s.values[by], of.run.Reading.Tags...)
		}
		// Whereas a run is not counted by a model, tool or failure if it has none.
		if len(s.values[by]) == 0 && (by == byTag || by == byAgent) {
			s.values[by] = append(s.values[by], "")
		}
	}
	return s.combine(of, s.by, add)
}

func (s *splitter) combine(of *subject, rest []split, add func() error) error {
	if len(rest) == 0 {
		return add()
	}
	for _, value := range s.values[rest[0]] {
		of.some[rest[0]] = value
		if err := s.combine(of, rest[1:], add); err != nil {
			return err
		}
	}
	return s.stopped()
}
