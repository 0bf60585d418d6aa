package summaries_test

import (
	"cmp"
	"context"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/filter"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/storetest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// made is a run of one session or two, and all that it can be chosen and sorted by.
type made struct {
	tenant, id, source, user, conversation, release string
	failed, helped                                  bool
	tokens, seconds                                 int
	start                                           time.Time
}

// skewed gives values from the common "0" to ones that few have.
func skewed(random *rand.Rand) string { return fmt.Sprint(bits.LeadingZeros32(random.Uint32())) }

// makeRuns returns them newest first. There are enough that what is rare lies past the end of the first walks.
func makeRuns(db *storetest.DB) (runs []made) {
	random := rand.New(rand.NewPCG(5, 6))
	var sent []storetest.Event
	for i := range 4500 {
		r := made{
			tenant: fmt.Sprint(random.IntN(8) / 7), id: fmt.Sprint("run", i), source: skewed(random), user: skewed(random), conversation: fmt.Sprint("c", i/3),
			release: fmt.Sprint(i / 1500), failed: random.IntN(4) == 0, helped: i%7 == 0, tokens: random.IntN(50), seconds: random.IntN(9), start: storetest.Noon.Add(time.Duration(i) * 9 * time.Second),
		}
		if i < 500 { // a quiet time, long before
			r.start = r.start.Add(time.Duration(i-500) * time.Hour)
		}
		begin := storetest.Event{
			Tenant: r.tenant, ID: r.id, Session: r.id, Trace: r.id, Source: r.source, Type: aep.TaskCreated, Time: r.start,
			Payload: fmt.Sprintf(`{"user_id":%q,"conversation_id":%q,"release":%q}`, r.user, r.conversation, r.release),
		}
		end := storetest.Event{
			Tenant: r.tenant, Session: r.id, Trace: r.id, Source: r.source, Cause: r.id, Type: aep.TaskCompleted, Time: r.start.Add(time.Duration(r.seconds) * time.Second),
			Payload: fmt.Sprintf(`{"model":"gpt-4o","usage":{"input_tokens":%d}}`, r.tokens),
		}
		if r.failed {
			end.Type = aep.TaskFailed
		}
		sent = append(sent, begin)
		if r.helped {
			sent = append(sent, storetest.Event{Tenant: r.tenant, Session: r.id + "-helper", Parent: r.id, Trace: r.id, Source: "helper", Time: r.start})
		}
		sent, runs = append(sent, end), append(runs, r)
	}
	db.Add(sent...)
	slices.Reverse(runs)
	return runs
}

func listAll(t *testing.T, db *storetest.DB, l summaries.Listing) (ids []string) {
	for {
		page, err := summaries.New(db.Store).List(t.Context(), l)
		require.NoError(t, err)
		ids = append(ids, store.Column(page, func(s summaries.Summary) string { return s.Ref(l.Kind).ID })...)
		if len(page) < l.Limit {
			return ids
		}
		l.After = new(l.Position(&page[len(page)-1]))
	}
}

func TestEveryWayToChooseRunsEqualsAPlainFilter(t *testing.T) {
	db := storetest.New(t)
	runs := makeRuns(db)
	morning := store.Window{Since: storetest.Noon.Add(3 * time.Hour), Until: storetest.Noon.Add(4 * time.Hour)}
	measures := map[aep.Sort]func(made) int{
		aep.SortTime:     func(made) int { return 0 },
		aep.SortDuration: func(r made) int { return r.seconds },
		aep.SortCost:     func(r made) int { return r.tokens },
		aep.SortTokens:   func(r made) int { return r.tokens },
		aep.SortErrors:   func(r made) int { return map[bool]int{true: 1}[r.failed] },
	}
	for name, c := range map[string]struct {
		filter aep.Filter
		window store.Window
		passes func(made) bool
	}{
		"all":             {passes: func(made) bool { return true }},
		"a common source": {filter: aep.Filter{Source: "1"}, passes: func(r made) bool { return r.source == "1" }},
		"a rare source":   {filter: aep.Filter{Source: "8"}, passes: func(r made) bool { return r.source == "8" }},
		"no match":        {filter: aep.Filter{Tool: "none"}, passes: func(made) bool { return false }},
		"a rare user":     {filter: aep.Filter{UserID: "7"}, passes: func(r made) bool { return r.user == "7" }},
		"a conversation":  {filter: aep.Filter{ConversationID: "c9"}, passes: func(r made) bool { return r.conversation == "c9" }},
		"an old release":  {filter: aep.Filter{Release: "0"}, passes: func(r made) bool { return r.release == "0" }},
		"a window":        {window: morning, passes: func(r made) bool { return morning.Has(r.start) }},
		"several": {
			filter: aep.Filter{Release: "1", UserID: "0", Status: aep.Failed},
			passes: func(r made) bool { return r.release == "1" && r.user == "0" && r.failed },
		},
	} {
		for _, tenant := range []string{"0", record.AllTenants} {
			f, err := filter.Of(c.filter)
			require.NoError(t, err)
			choice := summaries.Choice{Tenant: tenant, Filter: f, Started: c.window}
			chosen := slices.DeleteFunc(slices.Clone(runs), func(r made) bool { return !c.passes(r) || tenant == "0" && r.tenant != "0" })
			ids := func(of []made) []string {
				return append([]string(nil), store.Column(of, func(r made) string { return r.id })...)
			}

			for sort, measure := range measures {
				want := slices.Clone(chosen)
				slices.SortStableFunc(want, func(a, b made) int { return cmp.Compare(measure(b), measure(a)) })
				got := listAll(t, db, summaries.Listing{Choice: choice, Kind: summaries.Run, Sort: sort, Limit: 1 + len(want)/5})
				require.Equal(t, ids(want), got, "%s of %q by %s", name, tenant, sort)
			}

			var sessions, visited []string
			for _, r := range chosen {
				sessions = append(sessions, r.id)
				if r.helped && f.Source == "" && f.Status == "" { // those two are a session's own
					sessions = append(sessions, r.id+"-helper")
				}
			}
			require.Equal(t, sessions, listAll(t, db, summaries.Listing{Choice: choice, Kind: summaries.Session, Limit: 1 + len(sessions)/5}), "%s of %q", name, tenant)

			require.NoError(t, summaries.New(db.Store).AsIfLarge().Each(t.Context(), choice, func(s *summaries.Summary) error {
				assert.True(t, s.Matches(f))
				visited = append(visited, s.TraceID)
				return nil
			}))
			require.Equal(t, slices.Sorted(slices.Values(ids(chosen))), slices.Sorted(slices.Values(visited)), "%s of %q", name, tenant)
		}
	}
}

func TestUsersAndConversationsEqualAPlainRecount(t *testing.T) {
	db := storetest.New(t)
	runs, rows := makeRuns(db), summaries.New(db.Store)
	for _, release := range []string{"", "0"} {
		f, err := filter.Of(aep.Filter{Release: release})
		require.NoError(t, err)
		choice := summaries.Choice{Tenant: record.AllTenants, Filter: f}
		order, members, tokens := map[summaries.Grouping][]summaries.Group{}, map[summaries.Group][]string{}, map[summaries.Group]int64{}
		for _, r := range runs {
			for by, id := range map[summaries.Grouping]string{summaries.Users: r.user, summaries.Conversations: r.conversation} {
				g := summaries.Group{Tenant: r.tenant, ID: id}
				if release != "" && r.release != release {
					continue
				}
				if members[g] == nil {
					order[by] = append(order[by], g)
				}
				members[g], tokens[g] = append([]string{r.id}, members[g]...), tokens[g]+int64(r.tokens)
			}
		}
		for by, want := range order {
			var got []summaries.Group
			for l, more := (summaries.Listing{Choice: choice, Limit: 1 + len(want)/4}), true; more; {
				page, err := rows.Latest(t.Context(), by, l)
				require.NoError(t, err)
				for i := range page {
					got, l.After = append(got, by.Of(&page[i])), new(l.Position(&page[i]))
				}
				more = len(page) == l.Limit
			}
			require.Equal(t, want, got, by)

			var ids []string
			require.NoError(t, rows.RunsOf(t.Context(), by, choice, want[:2], func(s *summaries.Summary) error {
				ids = append(ids, s.TraceID)
				return nil
			}))
			require.Equal(t, slices.Concat(members[want[0]], members[want[1]]), ids)
		}

		want, err := rows.TotalsOf(t.Context(), choice, order[summaries.Users])
		require.NoError(t, err)
		for i, user := range order[summaries.Users] {
			require.Equal(t, []any{user, int64(len(members[user])), tokens[user], tokens[user] * 2500}, []any{want[i].Group, want[i].Runs, want[i].Tokens, want[i].Cost})
		}
		slices.SortFunc(want, func(a, b summaries.UserTotal) int {
			return cmp.Or(cmp.Compare(b.Runs, a.Runs), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Tenant, b.Tenant))
		})
		for _, from := range []*summaries.Store{rows, rows.AsIfLarge()} {
			var after *summaries.UserRank
			for page := range slices.Chunk(want, 3) {
				got, err := from.TopUsers(t.Context(), choice, aep.SortRuns, after, 3)
				require.NoError(t, err)
				require.Equal(t, page, got)
				after = new(got[len(got)-1].Rank(aep.SortRuns))
			}
		}
	}
}

func TestNewPricesReachTheRunsThatAreStored(t *testing.T) {
	db := storetest.New(t)
	sent := make([]storetest.Event, 1100)
	for i := range sent {
		sent[i] = storetest.Event{Session: fmt.Sprint(i), Trace: fmt.Sprint(i), Payload: `{"model":"ours","usage":{"input_tokens":1000}}`}
	}
	db.Add(sent...)
	reprice := func(ctx context.Context) (bool, error) { return summaries.Reprice(ctx, db.Store) }
	db.Finish(reprice)
	require.Zero(t, db.Count(`SELECT count(cost) FROM summaries`))

	file := filepath.Join(t.TempDir(), "prices.yaml")
	require.NoError(t, os.WriteFile(file, []byte("models:\n  ours: {input: 2, output: 8}\n"), 0o600))
	var err error
	db.Prices, err = usage.LoadPrices(file)
	require.NoError(t, err)
	db.Finish(reprice)
	require.Equal(t, len(sent), db.Count(`SELECT count(*) FROM summaries WHERE cost = 2000000`))
}

func TestAWindowHasRunsThatWereLastActiveFarFromIt(t *testing.T) {
	db := storetest.New(t)
	at := func(id string, times ...time.Time) {
		for _, when := range times {
			db.Add(storetest.Event{Session: id, Trace: id, Time: when})
		}
	}
	noon, future := storetest.Noon, time.Now().AddDate(1, 0, 0)
	at("before", noon.Add(-time.Second), noon.Add(time.Minute))
	at("short", noon)
	at("just past", noon.Add(time.Hour-time.Second), noon.Add(time.Hour+5*time.Minute))
	at("long", noon.Add(time.Minute), noon.Add(30*time.Minute))
	at("longer", noon.Add(time.Minute), noon.Add(48*time.Hour))
	at("after", noon.Add(time.Hour))
	at("misdated", future)
	for _, kind := range []summaries.Kind{summaries.Session, summaries.Run} {
		for _, limit := range []int{1, 9} {
			from := func(since time.Time) []string {
				choice := summaries.Choice{Tenant: storetest.Tenant, Started: store.Window{Since: since, Until: since.Add(time.Hour)}}
				return listAll(t, db, summaries.Listing{Choice: choice, Kind: kind, Limit: limit})
			}
			assert.Equal(t, []string{"longer", "just past", "long", "short"}, from(noon))
			assert.Equal(t, []string{"misdated"}, from(future.Add(-time.Minute)))
		}
	}
}
