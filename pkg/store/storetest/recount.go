package storetest

import (
	"cmp"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/reports"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// All returns every stored event in order of arrival. It goes by the blocks alone.
func (db *DB) All() []*events.Event {
	db.t.Helper()
	blocks, err := store.ReadAll(db.t.Context(), db.Store, store.Survey, `SELECT id FROM blocks`, nil, func(b *events.Info) []any { return []any{&b.ID} })
	require.NoError(db.t, err)
	all, err := events.New(db.Store).Load(db.t.Context(), blocks)
	require.NoError(db.t, err)
	slices.SortFunc(all, func(a, b *events.Event) int { return cmp.Compare(a.Seq, b.Seq) })
	return all
}

// IDs returns those of All.
func (db *DB) IDs() []string {
	return store.Column(db.All(), func(e *events.Event) string { return e.ID })
}

// RequireRecount compares every summary, membership, counter and rollup with what the stored events come to.
// Nothing may be writing, or waiting to be read again. It is not for log records.
func (db *DB) RequireRecount() {
	db.t.Helper()
	owned, totals, shares := map[summaries.Ref][]*events.Event{}, reports.Totals{ByType: map[aep.Type]int64{}}, map[string]rollup.Rollup{}
	for _, e := range db.All() {
		for _, ref := range [...]summaries.Ref{{Kind: summaries.Session, Tenant: e.Tenant, ID: e.SessionID}, {Kind: summaries.Run, Tenant: e.Tenant, ID: e.TraceID}} {
			owned[ref] = append(owned[ref], e)
		}
		totals.Events++
		totals.ByType[e.Type]++
	}
	for ref, own := range owned {
		s, err := summaries.New(db.Store).Get(db.t.Context(), ref)
		require.NoError(db.t, err, ref)
		db.requireExtent(ref, s, own)
		db.requireTimeline(s, own)
		share := db.requireReading(s, own)
		if ref.Kind == summaries.Session {
			totals.Sessions++
			totals.SubagentSessions += int64(min(len(s.ParentID), 1))
			continue
		}
		db.requireMembers(s, own)
		totals.Workflows++
		if shares[ref.Tenant] == nil {
			shares[ref.Tenant] = rollup.Rollup{}
		}
		shares[ref.Tenant].Add(share, 1)
		var whole reports.Changes
		whole.CountRun(s.Figures(), 1)
		shares[ref.Tenant].Add(whole.Rollup(ref.Tenant), 1)
	}
	require.Equal(db.t, len(owned), db.Count(`SELECT count(session_key) + count(trace_key) FROM summaries`))
	db.requireSums(totals, shares)
}

func (db *DB) requireExtent(ref summaries.Ref, s *summaries.Summary, own []*events.Event) {
	began := func(e *events.Event) store.Place {
		if e.Facts.Span {
			return store.Place{Time: e.Facts.Start().Truncate(time.Microsecond), Seq: e.Seq}
		}
		return e.Place()
	}
	first := slices.MinFunc(own, func(a, b *events.Event) int { return began(a).Compare(began(b)) })
	last := slices.MaxFunc(own, func(a, b *events.Event) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.TimeText, b.TimeText))
	})
	require.Equal(db.t,
		[]any{int64(len(own)), first.Source, first.TraceID, began(first).Time.UnixMicro(), first.Seq, last.TimeText, own[len(own)-1].Seq},
		[]any{s.EventCount, s.Source, s.TraceID, s.Started.Time.UnixMicro(), s.Started.Seq, s.UpdatedText, s.Active.Seq}, ref)
	if ref.Kind == summaries.Session {
		require.Equal(db.t, cmp.Or(store.Column(own, func(e *events.Event) string { return e.ParentSessionID })...), s.ParentID, ref)
		require.Equal(db.t, cmp.Or(store.Column(own, func(e *events.Event) aep.Role { return e.Role })...), s.Role, ref)
	}
}

func (db *DB) requireTimeline(s *summaries.Summary, own []*events.Event) {
	inOrder := slices.SortedFunc(slices.Values(own), func(a, b *events.Event) int { return a.Place().Compare(b.Place()) })
	var seqs []int64
	for e, err := range events.New(db.Store).Timeline(db.t.Context(), s, nil) {
		require.NoError(db.t, err)
		seqs = append(seqs, e.Seq)
	}
	require.Equal(db.t, store.Column(inOrder, func(e *events.Event) int64 { return e.Seq }), seqs, s.Own())
}

func (db *DB) requireReading(s *summaries.Summary, own []*events.Event) rollup.Rollup {
	read := run.Read(store.Column(own, func(e *events.Event) *facts.Event { return e.Facts }))
	want, got, d := read.Summary(), s.Reading, digest.Of(read)
	if got.Status != run.Running { // it may have settled
		want.Status = want.Final()
	}
	want.Silence = 0
	if s.Is() == summaries.Session {
		want, got = run.Summary{Outcome: want.Outcome, Totals: want.Totals}, run.Summary{Outcome: got.Outcome, Totals: got.Totals}
	}
	require.Equal(db.t, want, got, s.Own())
	require.Equal(db.t, []any{d.Operations, d.Slowest, d.LastBlock.UnixMicro(), false}, []any{s.Operations, s.Slowest, s.LastBlock.UnixMicro(), s.Stale}, s.Own())
	return d.Rollup
}

func (db *DB) requireMembers(s *summaries.Summary, own []*events.Event) {
	page, err := summaries.New(db.Store).Members(db.t.Context(), s, "", len(own))
	require.NoError(db.t, err)
	want := slices.Compact(slices.Sorted(slices.Values(store.Column(own, func(e *events.Event) string { return e.SessionID }))))
	require.ElementsMatch(db.t, want, store.Column(page.Sessions, func(b summaries.Brief) string { return b.SessionID }), s.Own())
}

func (db *DB) requireSums(totals reports.Totals, shares map[string]rollup.Rollup) {
	ctx, sums := db.t.Context(), reports.New(db.Store)
	counted, err := sums.Totals(ctx, record.AllTenants)
	require.NoError(db.t, err)
	require.Equal(db.t, totals, counted)
	counted, err = sums.TotalsWithin(ctx, record.AllTenants, store.AllTime)
	require.NoError(db.t, err)
	require.Equal(db.t, totals, counted, "by the hour")

	want, stored := map[string]rollup.Rollup{}, map[string]rollup.Rollup{}
	series := map[string]bool{}
	for _, name := range []string{digest.Operations, digest.Blocks, digest.Failures, digest.Tokens, digest.WorkloadRuns, digest.WorkloadNodes, digest.WorkloadEdges, digest.WorkloadUsage, reports.Runs, reports.RunsByAgent, reports.RunsByModel, reports.RunUsage} {
		series[name] = true
	}
	for _, byDay := range []bool{false, true} {
		into := func(sums map[string]rollup.Rollup, tenant string, cell rollup.Cell) rollup.Counts {
			if byDay {
				cell.Hour = cell.Hour.Day()
			}
			return sums[tenant].Of(cell)
		}
		for tenant, share := range shares {
			want[tenant], stored[tenant] = rollup.Rollup{}, rollup.Rollup{}
			for cell, counts := range share {
				series[cell.Series] = true
				into(want, tenant, cell).Add(counts, 1)
			}
		}
		for name := range series {
			query := reports.Query{Tenant: record.AllTenants, Series: name, Window: store.AllTime, ByDay: byDay}
			require.NoError(db.t, sums.EachCell(ctx, query, func(tenant string, cell rollup.Cell) rollup.Counts { return into(stored, tenant, cell) }))
		}
		require.Equal(db.t, want, stored, "by the day: %v", byDay)
	}
}
