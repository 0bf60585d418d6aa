package store_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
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
	db.Add(events...)

	for _, tenant := range []string{"a", "nobody", record.AllTenants} {
		totals, err := db.Totals(t.Context(), tenant)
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
			totals, err := db.TotalsWithin(t.Context(), tenant, window)
			require.NoError(t, err)
			require.Equal(t, recountWindow(events, tenant, window), totals, "tenant %q, %v", tenant, window)
		}
	}
}

func recountWindow(events []storetest.Event, tenant string, w store.Window) store.Totals {
	within := func(t time.Time) bool { return !t.Before(w.Since) && t.Before(w.Until) }
	totals := store.Totals{ByType: map[aep.Type]int64{}}
	sessions := map[[2]string][]storetest.Event{}
	for _, e := range events {
		if tenant != record.AllTenants && e.Tenant != tenant {
			continue
		}
		key := [2]string{e.Tenant, e.Session}
		sessions[key] = append(sessions[key], e)
		if within(e.Time) {
			totals.Events++
			totals.ByType[e.Type]++
		}
	}
	traces := map[[2]string]bool{}
	for _, own := range sessions {
		started, hasParent := own[0].Time, false
		for _, e := range own {
			if hasParent = hasParent || e.Parent != ""; e.Time.Before(started) {
				started = e.Time
			}
		}
		if !within(started) {
			continue
		}
		if totals.Sessions++; hasParent {
			totals.SubagentSessions++
		}
		for _, e := range own {
			traces[[2]string{e.Tenant, e.Trace}] = true
		}
	}
	totals.Workflows = int64(len(traces))
	return totals
}
