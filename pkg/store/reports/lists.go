package reports

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/filter"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// Ranking asks for the first Limit items of a list.
type Ranking struct {
	Tenants []string
	Filter  filter.Filter
	// Window is widened to whole hours.
	Window store.Window
	Limit  int
}

// Owned is something of a session's or a run's.
type Owned[T any] struct {
	Tenant, ID string
	Item       T
}

// list is how the items of one list are found. An index ranks sessions or runs by the best item that each has at any
// time. So the list is complete once its last item beats the rank of the next, which is soon unless many cross the window's ends.
type list[T any] struct {
	rank    summaries.Rank
	compare func(a, b T) int
	// beats reports whether an item comes before all that a summary has.
	beats func(T, *summaries.Summary) bool
	items func(ctx context.Context, of []summaries.Summary, visit func(*summaries.Summary, T)) error
}

const (
	// spareCandidates bounds the work for those that cross the window's ends or tie.
	spareCandidates  = 200
	candidatesAtOnce = 10
)

func (l list[T]) read(ctx context.Context, s *Store, r Ranking) (found []Owned[T], err error) {
	candidates, err := s.summaries.Ranked(ctx, l.rank, r.Tenants, r.Filter, r.Window.Widen(time.Hour), r.Limit+spareCandidates)
	if err != nil {
		return nil, err
	}
	for some := range slices.Chunk(candidates, candidatesAtOnce) {
		if len(found) == r.Limit && l.beats(found[r.Limit-1].Item, &some[0]) {
			break
		}
		if err := l.items(ctx, some, func(of *summaries.Summary, item T) {
			id := of.TraceID
			if l.rank == summaries.BusiestSessions {
				id = of.SessionID
			}
			found = append(found, Owned[T]{of.Tenant, id, item})
		}); err != nil {
			return nil, err
		}
		slices.SortFunc(found, func(a, b Owned[T]) int {
			return cmp.Or(l.compare(a.Item, b.Item), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Tenant, b.Tenant))
		})
		found = slices.Delete(found, min(len(found), r.Limit), len(found))
	}
	return found, nil
}

// Slowest returns the longest operations.
func (s *Store) Slowest(ctx context.Context, r Ranking) ([]Owned[digest.Operation], error) {
	return list[digest.Operation]{
		rank: summaries.SlowestRuns, compare: digest.CompareOperations,
		beats: func(op digest.Operation, next *summaries.Summary) bool {
			return cmp.Or(cmp.Compare(op.Duration+1, next.Slowest), cmp.Compare(op.End, next.Updated.UnixMicro())) > 0
		},
		items: highlighted(s, r.Window, func(h digest.Highlights) []digest.Operation { return h.Slowest }),
	}.read(ctx, s, r)
}

// LastBlocks returns the latest policy blocks.
func (s *Store) LastBlocks(ctx context.Context, r Ranking) ([]Owned[digest.Block], error) {
	return list[digest.Block]{
		rank: summaries.LastBlockedRuns, compare: digest.CompareBlocks,
		beats: func(b digest.Block, next *summaries.Summary) bool { return b.Time > next.LastBlock.UnixMicro() },
		items: highlighted(s, r.Window, func(h digest.Highlights) []digest.Block { return h.Blocks }),
	}.read(ctx, s, r)
}

// highlighted takes the items of a long run from its stored hours, and those of a short one from its events.
func highlighted[T any](s *Store, w store.Window, items func(digest.Highlights) []T) func(context.Context, []summaries.Summary, func(*summaries.Summary, T)) error {
	first, last := Hours(w)
	return func(ctx context.Context, runs []summaries.Summary, visit func(*summaries.Summary, T)) error {
		take := func(of *summaries.Summary, h digest.Highlights) {
			for _, item := range items(h) {
				visit(of, item)
			}
		}
		var short []summaries.Summary
		for i := range runs {
			if of := &runs[i]; of.Long() {
				if err := summaries.EachHour(ctx, s.db, of, first, last, func(h *summaries.Hour) { take(of, h.Highlights) }); err != nil {
					return err
				}
			} else if of.EventCount <= summaries.MaxWhole { // or it is of the first release, and has yet to be read
				short = append(short, *of)
			}
		}
		return s.EachReading(ctx, short, func(of *summaries.Summary, r *run.Run) error {
			for hour, h := range digest.HighlightsOf(r) {
				if first <= hour && hour <= last {
					take(of, h)
				}
			}
			return nil
		})
	}
}

// Busiest returns the sessions with most operations, each with the sum of those.
func (s *Store) Busiest(ctx context.Context, r Ranking) ([]Owned[rollup.Counts], error) {
	return list[rollup.Counts]{
		rank: summaries.BusiestSessions, compare: func(a, b rollup.Counts) int { return cmp.Compare(b[rollup.Count], a[rollup.Count]) },
		beats: func(c rollup.Counts, next *summaries.Summary) bool { return c[rollup.Count] > next.Operations },
		items: func(ctx context.Context, sessions []summaries.Summary, visit func(*summaries.Summary, rollup.Counts)) error {
			for i := range sessions {
				counts, err := s.operations(ctx, &sessions[i], r.Window)
				if err != nil {
					return err
				}
				if counts[rollup.Count] > 0 {
					visit(&sessions[i], counts)
				}
			}
			return nil
		},
	}.read(ctx, s, r)
}

func (s *Store) operations(ctx context.Context, of *summaries.Summary, w store.Window) (rollup.Counts, error) {
	sum, chooses := rollup.Counts{}, Query{Series: digest.Operations, Window: w}.chooser()
	add := func(share rollup.Rollup) {
		for cell, counts := range share {
			if chooses(cell) {
				sum.Add(counts, 1)
			}
		}
	}
	if of.Long() {
		first, last := Hours(w)
		return sum, summaries.EachHour(ctx, s.db, of, first, last, func(h *summaries.Hour) { add(h.Share) })
	}
	share := rollup.Rollup{}
	err := share.AddEncoded(of.Share, 1)
	add(share)
	return sum, err
}
