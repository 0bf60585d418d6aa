package events

import (
	"context"
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
)

// maxKnownRuns is how many runs are worth looking up before a search, to open only their blocks. It takes about 20 ms.
const maxKnownRuns = 2000

// chosenRuns narrows a search to the runs of a filter. Its methods take nil for all runs.
type chosenRuns struct {
	choice summaries.Choice
	// rows are those of the search's snapshot.
	rows *summaries.Store
	// If few is set, the runs are all among candidates, and blocks has their blocks.
	few        bool
	candidates []record.Key
	blocks     map[int64]bool
}

func (s *Store) chooseRuns(ctx context.Context, choice summaries.Choice) (r *chosenRuns, err error) {
	if choice.Filter.IsZero() {
		return nil, nil //nolint:nilnil // nil stands for all runs
	}
	r = &chosenRuns{choice: choice, blocks: map[int64]bool{}}
	r.candidates, r.few, err = summaries.New(s.db).Candidates(ctx, choice, maxKnownRuns)
	return r, err
}

func (r *chosenRuns) begin(ctx context.Context, tx store.Tx) error {
	if r == nil {
		return nil
	}
	r.rows = summaries.New(tx)
	runs, err := r.rows.Among(ctx, r.choice, r.candidates)
	if err != nil {
		return err
	}
	located, err := summaries.Locate(ctx, tx, store.Column(runs, func(s summaries.Summary) summaries.Ref { return s.Own() })...)
	for _, id := range blocksOf(located...) {
		r.blocks[id] = true
	}
	return err
}

func (r *chosenRuns) rulesOut(block int64) bool { return r != nil && r.few && !r.blocks[block] }

// keep drops the hits that are in other runs.
func (r *chosenRuns) keep(ctx context.Context, hits []Hit) ([]Hit, error) {
	if r == nil || len(hits) == 0 {
		return hits, nil
	}
	defer memory.MeterOf(ctx).Mark()()
	keyOf := func(h Hit) record.Key { return record.TraceKey(h.Tenant, h.Trace) }
	runs, err := r.rows.Among(ctx, r.choice, slices.Compact(store.Column(hits, keyOf)))
	chosen := make(map[record.Key]bool, len(runs))
	for i := range runs {
		chosen[runs[i].TraceKey] = true
	}
	return slices.DeleteFunc(hits, func(h Hit) bool { return !chosen[keyOf(h)] }), err
}
