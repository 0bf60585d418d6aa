package store_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/storetest"
)

// activation is one run of a workload's node that used some tokens.
func activation(trace, node string, tokens int) storetest.Event {
	return storetest.Event{Trace: trace, Session: "s-" + trace, Type: aep.TaskCompleted, Payload: fmt.Sprintf(
		`{"conversation_id":"chat","model":"m","usage":{"input_tokens":%d},"workload":{"logic_id":"logic","node":{"name":%q}}}`, tokens, node)}
}

// tokensByNode reads the rollups as they are stored.
func tokensByNode(t *testing.T, st *store.Store, tenant string) map[string]int64 {
	t.Helper()
	sums, err := st.Sums(t.Context(), store.RollupQuery{Tenant: tenant, Series: digest.WorkloadUsage, Window: store.AllTime})
	require.NoError(t, err)
	tokens := map[string]int64{}
	for group, counts := range sums {
		tokens[group.Labels[2]] += counts.Usage("", "").Input
	}
	return tokens
}

func catchUp(t *testing.T, st *store.Store, tenant string) {
	t.Helper()
	for range 20 { // a loaded machine may need more than one go
		current, err := st.CatchUp(t.Context(), tenant)
		require.NoError(t, err)
		if current {
			return
		}
	}
	require.Fail(t, "digests stay stale")
}

func digestDue(t testing.TB, db *storetest.DB) int {
	t.Helper()
	n, err := db.DigestDue(t.Context())
	require.NoError(t, err)
	return n
}

func execute(t testing.TB, db *storetest.DB, sql string) {
	t.Helper()
	conn := db.Connect()
	_, err := conn.Exec(t.Context(), sql)
	require.NoError(t, err)
	require.NoError(t, conn.Close(t.Context()))
}

const anHourPasses = `UPDATE stale_digests SET due_at = due_at - interval '1 hour', changed_at = changed_at - interval '1 hour'`

func TestDigestsFollowTheirWorkflows(t *testing.T) {
	db := storetest.New(t)
	tokensOf := func(trace string) int64 {
		d, err := db.Digest(t.Context(), storetest.Tenant, trace)
		require.NoError(t, err)
		return d.Usage()[0].Input
	}
	other := activation("a", "plan", 1000)
	other.Tenant = "other"
	db.Add(activation("a", "plan", 1), activation("b", "write", 2), other)
	assert.EqualValues(t, 1, tokensOf("a"), "before it is stored")

	execute(t, db, anHourPasses)
	assert.Equal(t, 3, digestDue(t, db))
	assert.Zero(t, digestDue(t, db))
	assert.EqualValues(t, 1, tokensOf("a"))
	assert.Equal(t, map[string]int64{"plan": 1, "write": 2}, tokensByNode(t, db.Store, storetest.Tenant))
	assert.Equal(t, map[string]int64{"plan": 1001, "write": 2}, tokensByNode(t, db.Store, record.AllTenants))

	db.Add(activation("a", "plan", 4))
	assert.EqualValues(t, 5, tokensOf("a"), "while the stored one is stale")
	catchUp(t, db.Store, storetest.Tenant)
	assert.Equal(t, map[string]int64{"plan": 5, "write": 2}, tokensByNode(t, db.Store, storetest.Tenant))
	total, err := db.SessionUsage(t.Context(), storetest.Tenant, "s-a")
	require.NoError(t, err)
	assert.EqualValues(t, 5, total[0].Input)
	chat := func() int {
		found, err := db.TaggedWorkflows(t.Context(), store.Listing{Tenant: storetest.Tenant, Started: store.AllTime, Limit: 9}, digest.ConversationTag("chat"))
		require.NoError(t, err)
		return len(found)
	}
	assert.Equal(t, 2, chat())

	execute(t, db, `DELETE FROM workflows WHERE id = 'b'`)
	assert.Equal(t, 1, digestDue(t, db), "a deletion is due at once")
	assert.Equal(t, map[string]int64{"plan": 5}, tokensByNode(t, db.Store, storetest.Tenant))
	assert.Equal(t, 1, chat())
}

func TestRollupsEqualTheEventsUnderResendsPruningAndRacingDigesters(t *testing.T) {
	db, random := storetest.New(t), rand.New(rand.NewPCG(6, 7))
	var digesters sync.WaitGroup
	var done atomic.Bool
	stop := sync.OnceFunc(func() { done.Store(true); digesters.Wait() })
	defer stop()
	for range 2 {
		digesters.Go(func() {
			for ; !done.Load(); time.Sleep(time.Millisecond) {
				_, err := db.CatchUp(t.Context(), record.AllTenants)
				assert.NoError(t, err)
			}
		})
	}
	arrival := time.Now().Add(-time.Hour)
	for round := range 30 {
		events := make([]storetest.Event, 20)
		for i := range events {
			n := random.IntN(400)
			events[i] = activation(fmt.Sprint("t", n%23), fmt.Sprint("node", n%61), n+1)
			events[i].ID, events[i].Time, events[i].Received = fmt.Sprint(n), storetest.Noon.Add(time.Duration(n)*time.Minute), arrival.Add(time.Duration(round)*time.Second)
		}
		if db.Add(events...); round%4 == 1 {
			removal := db.Expired(storetest.Tenant, settings.DefaultProject, arrival.Add(time.Duration(round-2)*time.Second))
			for finished := false; !finished; {
				var err error
				finished, err = removal.Step(t.Context())
				require.NoError(t, err)
			}
		}
	}
	stop()
	catchUp(t, db.Store, storetest.Tenant)

	rows, err := db.Connect().Query(t.Context(), `
		SELECT event #>> '{payload,workload,node,name}', sum((event #>> '{payload,usage,input_tokens}')::int) FROM readable_events GROUP BY 1`)
	require.NoError(t, err)
	want := map[string]int64{}
	for rows.Next() {
		var node string
		var tokens int64
		require.NoError(t, rows.Scan(&node, &tokens))
		want[node] = tokens
	}
	require.NotEmpty(t, want)
	require.Less(t, len(want), 61, "some nodes are pruned away")
	assert.Equal(t, want, tokensByNode(t, db.Store, storetest.Tenant))

	execute(t, db, `DELETE FROM workflows`)
	catchUp(t, db.Store, storetest.Tenant)
	var left int
	require.NoError(t, db.Connect().QueryRow(t.Context(), `
		SELECT (SELECT count(*) FROM digests) + (SELECT count(*) FROM rollups) + (SELECT count(*) FROM workflow_tags) + (SELECT count(*) FROM stale_digests)`).Scan(&left))
	assert.Zero(t, left)
}

func TestOneBadWorkflowBlocksNoOther(t *testing.T) {
	db := storetest.New(t)
	db.Add(activation("bad", "bad", 1))
	catchUp(t, db.Store, storetest.Tenant)
	execute(t, db, `UPDATE digests SET share = '\xff'`)
	db.Add(activation("a", "good", 2), activation("bad", "bad", 4), activation("z", "good", 8))

	execute(t, db, anHourPasses)
	var failures []error
	for taken := 1; taken > 0; {
		var err error
		if taken, err = db.DigestDue(t.Context()); err != nil {
			failures = append(failures, err)
		}
	}
	require.Len(t, failures, 2, "with the others, and then alone")
	require.ErrorContains(t, failures[1], `workflow "bad"`)
	assert.Equal(t, map[string]int64{"bad": 1, "good": 10}, tokensByNode(t, db.Store, storetest.Tenant))
	current, err := db.CatchUp(t.Context(), storetest.Tenant)
	require.NoError(t, err)
	assert.False(t, current)
}

func TestADeadDigestersClaimLapses(t *testing.T) {
	db := storetest.New(t)
	db.Add(activation("a", "plan", 1))
	execute(t, db, anHourPasses)
	execute(t, db, `UPDATE stale_digests SET claim = gen_random_uuid(), attempts = 1, due_at = now() + interval '30 minutes'`)
	assert.Zero(t, digestDue(t, db))
	execute(t, db, anHourPasses)
	assert.Equal(t, 1, digestDue(t, db))
	assert.Equal(t, map[string]int64{"plan": 1}, tokensByNode(t, db.Store, storetest.Tenant))
}

func TestLargeWorkflowsAndLongSessions(t *testing.T) {
	const large, traces = 20_001, 501
	db := storetest.New(t)
	events := make([]storetest.Event, large+traces)
	for i := range events {
		if events[i] = activation("large", "plan", 1); i >= large {
			events[i].Trace, events[i].Time = fmt.Sprint("t", i), storetest.Noon.Add(time.Duration(i)*time.Second)
		}
	}
	events[large].Trace = events[large].Session
	db.Add(events...)
	total, err := db.SessionUsage(t.Context(), storetest.Tenant, "s-large")
	require.NoError(t, err)
	assert.EqualValues(t, large+traces, total[0].Input)
	catchUp(t, db.Store, storetest.Tenant)
	assert.Equal(t, map[string]int64{"plan": large + traces}, tokensByNode(t, db.Store, storetest.Tenant))
}

// BenchmarkDigests digests workflows of model calls, about 750 bytes each, and then reads one digest.
func BenchmarkDigests(b *testing.B) {
	const stored = 40_000
	for _, size := range []int{5, 500} {
		db := storetest.New(b)
		events := make([]storetest.Event, stored)
		for i := range events {
			trace := fmt.Sprint("t", i/size)
			events[i] = storetest.Event{Trace: trace, Session: trace, Type: aep.ToolResult, Payload: fmt.Sprintf(
				`{"model":"m","duration_ms":%d,"usage":{"input_tokens":9},"output":%q}`, i, strings.Repeat("text ", 100))}
		}
		db.Add(events...)
		b.Run(fmt.Sprint("make/size=", size), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				execute(b, db, `UPDATE workflows SET seq = seq;`+anHourPasses)
				b.StartTimer()
				for taken := 1; taken > 0; {
					taken = digestDue(b, db)
				}
			}
			b.ReportMetric(float64(b.N*stored)/b.Elapsed().Seconds(), "events/s")
		})
		b.Run(fmt.Sprint("read/size=", size), func(b *testing.B) {
			for b.Loop() {
				_, err := db.Digest(b.Context(), storetest.Tenant, "t1")
				require.NoError(b, err)
			}
		})
	}
}
