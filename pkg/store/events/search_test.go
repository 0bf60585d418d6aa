package events_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/storetest"
)

// Paging through a search gives exactly what a plain filter does, in order,
// whether or not blocks have been merged and however early the budget ends each page.
func TestSearchEqualsAPlainFilter(t *testing.T) {
	db := storetest.New(t)
	random := rand.New(rand.NewPCG(11, 0))
	type stored struct {
		storetest.Event
		json string
	}
	var all []stored
	add := func(n int) {
		sent := make([]storetest.Event, n)
		for i := range sent {
			trace := random.IntN(60)
			sent[i] = storetest.Event{
				Tenant: fmt.Sprint("t", random.IntN(2)), ID: fmt.Sprint("e", len(all)+i), Trace: fmt.Sprint(trace), Session: fmt.Sprint(trace/2, "-", random.IntN(2)),
				Type: aep.Types[random.IntN(3)], Source: fmt.Sprint("agent", trace%7),
				Time:     storetest.Noon.Add(time.Duration(trace+random.IntN(3)) * time.Minute),
				Received: storetest.Noon.Add(time.Duration(random.IntN(300)) * time.Millisecond), // late ones, and many ties
				Payload:  fmt.Sprintf(`{"tool":"tool%d","text":"word%d "}`, random.IntN(200), random.IntN(40)),
			}
		}
		for i, json := range db.Add(sent...) {
			all = append(all, stored{sent[i], json})
		}
	}

	for round := range 3 {
		for range 6 {
			add(100)
		}
		if round == 1 {
			db.Tidy()
		}
		for range 25 {
			some := all[random.IntN(len(all))]
			sometimes := func(text string) string { return []string{"", "", text}[random.IntN(3)] }
			q := events.Search{Tenant: cmp.Or(sometimes(some.Tenant), record.AllTenants), Window: store.AllTime, Limit: 5 + random.IntN(200), Budget: time.Duration(random.IntN(2)) * time.Minute}
			tool, text := sometimes(strings.Split(some.Payload, `"`)[3]), sometimes(strings.Split(some.Payload, `"`)[7])
			q.Pattern = facts.Pattern(aep.Type(sometimes(string(some.Type))), sometimes(some.Source), tool, nil)
			q.Match = func(event []byte) bool { return strings.Contains(string(event), text) }
			if random.IntN(3) == 0 {
				q.Window = store.Window{Since: some.Time, Until: some.Time.Add(5 * time.Minute)}
			}

			var want, got []string
			for _, e := range slices.Backward(all) {
				if slices.Contains([]string{record.AllTenants, e.Tenant}, q.Tenant) && slices.Contains([]aep.Type{"", e.Type}, q.Pattern.Type) &&
					slices.Contains([]string{"", e.Source}, q.Pattern.Source) && strings.Contains(e.Payload, tool+`"`) && strings.Contains(e.json, text) &&
					!e.Time.Before(q.Window.Since) && e.Time.Before(q.Window.Until) {
					want = append(want, e.Tenant+e.json)
				}
			}
			for {
				found, err := events.New(db.Store).Search(t.Context(), q)
				require.NoError(t, err)
				for _, hit := range found.Hits {
					got = append(got, hit.Tenant+string(hit.JSON))
				}
				q.Before = found.Next
				if q.Before == 0 {
					break
				}
			}
			require.Equal(t, want, got, "%+v", q)
		}
	}
}

func TestSearchByFieldOpensOnlyBlocksThatHaveIt(t *testing.T) {
	db := storetest.New(t)
	db.Add(storetest.Event{Payload: `{"tool_name":"rare"}`})
	db.Add(slices.Repeat([]storetest.Event{{Payload: `{"tool_name":"common"}`}}, 1000)...)
	found, err := events.New(db.Store).Search(t.Context(), events.Search{
		Tenant: storetest.Tenant, Window: store.AllTime, Pattern: facts.Pattern("", "", "rare", nil),
		Match: func([]byte) bool { return true }, Limit: 10, Budget: time.Minute,
	})
	require.NoError(t, err)
	require.Len(t, found.Hits, 1)
	require.Equal(t, 1, found.Scanned)
}
