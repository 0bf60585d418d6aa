package reports_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/reports"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/storetest"
)

func TestWindowsAgreeWithARecount(t *testing.T) {
	db, random := storetest.New(t), rand.New(rand.NewPCG(3, 4))
	// Times crowd onto quarter hours and the microseconds beside them, where the
	// mistakes would be, on both sides of 1970.
	instant := func(quarter int) time.Time {
		return time.UnixMicro(int64(quarter-12)*15*60_000_000 + int64(random.IntN(3)-1))
	}
	events := make([]storetest.Event, 600)
	for i := range events {
		session := random.IntN(60)
		events[i] = storetest.Event{
			Tenant: []string{"a", "b"}[random.IntN(2)], Session: fmt.Sprint(session), Trace: fmt.Sprint(session/3 + random.IntN(2)),
			Type: aep.Types[random.IntN(len(aep.Types))], Time: instant(session/3 + random.IntN(8)),
		}
		if random.IntN(10) == 0 {
			events[i].Parent = "p"
		}
	}
	db.Add(events[:300]...)
	db.Tidy() // so that some changes are folded in, and some are waiting
	db.Add(events[300:]...)
	sums := reports.New(db.Store)

	for _, tenant := range []string{"a", "nobody", record.AllTenants} {
		totals, err := sums.Totals(t.Context(), tenant)
		require.NoError(t, err)
		require.Equal(t, recountWindow(events, tenant, store.AllTime), totals)

		for range 100 {
			since := random.IntN(30) - 2
			window := store.Window{Since: instant(since), Until: instant(since + random.IntN(14) - 1)}
			if random.IntN(6) == 0 {
				window.Since = store.AllTime.Since
			}
			if random.IntN(6) == 0 {
				window.Until = store.AllTime.Until
			}
			totals, err := sums.TotalsWithin(t.Context(), tenant, window)
			require.NoError(t, err)
			require.Equal(t, recountWindow(events, tenant, window), totals, "tenant %q, %v", tenant, window)
		}
	}
}

func recountWindow(events []storetest.Event, tenant string, w store.Window) reports.Totals {
	totals := reports.Totals{ByType: map[aep.Type]int64{}}
	sessions, traces := map[[2]string][]storetest.Event{}, map[[2]string][]storetest.Event{}
	for _, e := range events {
		if tenant != record.AllTenants && e.Tenant != tenant {
			continue
		}
		session, trace := [2]string{e.Tenant, e.Session}, [2]string{e.Tenant, e.Trace}
		sessions[session], traces[trace] = append(sessions[session], e), append(traces[trace], e)
		if w.Has(e.Time) {
			totals.Events++
			totals.ByType[e.Type]++
		}
	}
	startsWithin := func(own []storetest.Event) int64 {
		if w.Has(slices.MinFunc(own, func(a, b storetest.Event) int { return a.Time.Compare(b.Time) }).Time) {
			return 1
		}
		return 0
	}
	for _, own := range sessions {
		totals.Sessions += startsWithin(own)
		if slices.ContainsFunc(own, func(e storetest.Event) bool { return e.Parent != "" }) {
			totals.SubagentSessions += startsWithin(own)
		}
	}
	for _, own := range traces {
		totals.Workflows += startsWithin(own)
	}
	return totals
}
