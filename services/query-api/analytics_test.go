package queryapi_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/explain"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	stored "github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/removal"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/storetest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/writer"
)

const (
	randomTraces   = 12
	randomSessions = 9
	randomSpan     = 72 * time.Hour
)

// randomEvents are of two tenants that use the same ids. No two have the same time.
func randomEvents(random *rand.Rand) (events []event) {
	pick := func(prefix string, n int) string { return fmt.Sprint(prefix, random.IntN(n)) }
	for n := range 400 {
		start := event{
			Tenant: []string{storetest.Tenant, "other"}[n%4/3], ID: fmt.Sprint("e", n), Trace: pick("t", randomTraces), Session: pick("s", randomSessions),
			Source: pick("agent://", 3), Payload: `{}`,
			Time: storetest.Noon.Add(time.Duration(random.Int64N(int64(randomSpan))).Truncate(time.Millisecond) + time.Duration(2*n)*time.Microsecond),
		}
		end := start
		took := time.Duration(random.ExpFloat64()*float64(time.Minute)*float64(1+20*(n%9/8))).Truncate(time.Millisecond) - time.Second
		end.ID, end.Cause, end.Time = start.ID+"-end", start.ID, start.Time.Add(took+time.Microsecond)
		tokens := fmt.Sprintf(`"model":%q,"usage":{"input_tokens":%d},"cost_usd":0.5`, pick("model", 2), 1+random.IntN(99))
		switch random.IntN(7) {
		case 0, 1:
			start.Type, start.Payload = aep.ToolCalled, fmt.Sprintf(`{%q:%q,"arguments":1}`, []string{"tool", "tool_name", "other"}[random.IntN(3)], pick("tool", 3))
			end.Type, end.Payload = aep.ToolResult, []string{`{}`, `{"error":"no"}`, `{` + tokens + `}`}[random.IntN(3)]
		case 2, 3:
			start.Type, end.Type = aep.TaskCreated, []aep.Type{aep.TaskCompleted, aep.TaskFailed, aep.ToolResult}[random.IntN(3)]
		case 4:
			start.Type, start.Payload = aep.PolicyBlocked, fmt.Sprintf(`{"policy":%q,"action_blocked":%q}`, pick("p", 3), pick("a", 2))
			end.Type = []aep.Type{aep.PolicyBlocked, aep.ErrorRaised}[random.IntN(2)]
		default:
			start.Type, end.Type, end.Schema = aep.TaskUpdated, aep.ToolResult, "aep.llm.call/1"
			end.Payload = fmt.Sprintf(`{"kind":"model","duration_ms":%d,%s,"span":{}}`, took.Milliseconds(), tokens)
		}
		events = append(events, start, end)
	}
	return events
}

// ledger is the events that the store should hold.
type ledger struct {
	*reads
	random *rand.Rand
	kept   []event
	bodies map[string]string
}

func (l *ledger) deliver(events []event, received time.Time) {
	for i := range events {
		events[i].Received = received
	}
	for i, body := range l.Add(events...) {
		if e := events[i]; !slices.ContainsFunc(l.kept, func(k event) bool { return k.ID == e.ID }) {
			l.kept, l.bodies[e.ID] = append(l.kept, e), body
		}
	}
}

func (l *ledger) remove(r *removal.Removal, covers func(event) bool) {
	for done := false; !done; {
		var err error
		done, err = r.Step(l.t.Context())
		require.NoError(l.t, err)
	}
	l.kept = slices.DeleteFunc(l.kept, func(e event) bool { return e.Tenant == storetest.Tenant && covers(e) })
}

func (l *ledger) erase(scope record.Scope, subject string, covers func(event) bool) {
	l.remove(removal.Erased(writer.New(l.Store), record.Erasure{ID: uuid.New(), Scope: scope, Tenant: storetest.Tenant, Subject: subject, Cutoff: time.Now()}), covers)
}

func (l *ledger) check() {
	l.Tidy()
	since := storetest.Noon.Add(time.Duration(l.random.Int64N(int64(randomSpan / 3)))).Truncate(time.Second).Add(-3 * time.Hour)
	until := since.Add(time.Duration(l.random.Int64N(int64(randomSpan)))).Truncate(30 * time.Minute).Add(time.Hour)
	own := slices.DeleteFunc(slices.Clone(l.kept), func(e event) bool { return e.Tenant != storetest.Tenant })
	for credential, events := range map[string][]event{l.key: own, dashboardToken: l.kept} {
		for query, window := range map[string]store.Window{
			"": store.AllTime,
			url.Values{"since": {since.Format(time.RFC3339)}, "until": {until.Format(time.RFC3339)}}.Encode(): {Since: since, Until: until},
		} {
			newNaive(l.reads, credential, query, window, events).check()
		}
	}
	l.checkExplanations(own)
}

// checkExplanations shows that the route sees the events that are left. What it makes of them is tested in package explain.
func (l *ledger) checkExplanations(events []event) {
	for n := range randomTraces {
		var trace []*facts.Event
		for _, e := range events {
			if e.Trace == fmt.Sprint("t", n) {
				trace = append(trace, new(new(facts.Reader).Read([]byte(l.bodies[e.ID]), e.Time, 0)))
			}
		}
		path := fmt.Sprintf("/workflows/t%d/explain", n)
		if len(trace) == 0 {
			require.Equal(l.t, http.StatusNotFound, l.get(path).status)
			continue
		}
		want, err := json.Marshal(explain.Of(run.Read(trace)))
		require.NoError(l.t, err)
		got, err := json.Marshal(fetch[explain.Explanation](l.reads, path))
		require.NoError(l.t, err)
		require.JSONEq(l.t, string(want), string(got))
	}
}

func TestAnswersEqualANaiveRecomputation(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			l := &ledger{reads: newReads(t), random: random, bodies: map[string]string{}}
			events := randomEvents(random)
			events = append(events, events[:len(events)/3]...)
			random.Shuffle(len(events), func(a, b int) { events[a], events[b] = events[b], events[a] })
			arrival := time.Now().Add(-time.Hour).Truncate(time.Second)
			cutoff := arrival.Add(90 * time.Second)
			for batch := range slices.Chunk(events, len(events)/4+1) {
				arrival = arrival.Add(time.Minute)
				l.deliver(batch, arrival)
				l.check()
			}

			l.remove(removal.Expired(writer.New(l.Store), stored.Project{Tenant: storetest.Tenant, ID: settings.DefaultProject}, cutoff), func(e event) bool { return e.Received.Before(cutoff) })
			l.check()
			l.erase(record.ScopeSession, "s1", func(e event) bool { return e.Session == "s1" })
			l.erase(record.ScopeWorkflow, "t1", func(e event) bool { return e.Trace == "t1" })
			l.check()
			l.erase(record.ScopeTenant, "", func(event) bool { return true })
			l.check()

			var left int
			require.NoError(t, l.Connect().QueryRow(t.Context(), `SELECT count(*) FROM (
				SELECT tenant FROM blocks UNION ALL SELECT tenant FROM summaries
				UNION ALL SELECT tenant FROM rollup_changes UNION ALL SELECT tenant FROM rollups) t WHERE tenant = $1`, storetest.Tenant).Scan(&left))
			require.Zero(t, left)
		})
	}
}
