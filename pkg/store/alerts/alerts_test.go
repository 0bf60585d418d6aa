package alerts_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/embedded/embeddedtest"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/alerts"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/failures"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/removal"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/storetest"
)

func TestMain(m *testing.M) { embeddedtest.Main(m) }

const tenant = storetest.Tenant

// world has a clock of its own, which the tests move.
type world struct {
	*storetest.DB
	t     *testing.T
	rules *alerts.Store
	hook  settings.Webhook
	now   time.Time
	runs  int
	// started is when the pipeline came up.
	started time.Time
}

func newWorld(t *testing.T, now time.Time) *world {
	t.Parallel()
	db := storetest.New(t)
	hook := db.AddWebhook(aep.NoticeFired, aep.NoticeCleared)
	return &world{DB: db, t: t, rules: alerts.New(db.Store, db.Store, usage.BuiltInPrices()), hook: hook, now: now}
}

func compile(t *testing.T, text string) (*alerts.Rule, error) {
	var given aep.AlertRule
	require.NoError(t, json.Unmarshal([]byte(text), &given))
	return alerts.Compile(given)
}

func (w *world) rule(text string) *alerts.Rule {
	rule, err := compile(w.t, text)
	require.NoError(w.t, err)
	return rule
}

func (w *world) create(id, text string) {
	_, err := w.rules.Create(w.t.Context(), tenant, id, w.rule(text))
	require.NoError(w.t, err)
}

func (w *world) get(id string) aep.Alert {
	a, err := w.rules.Get(w.t.Context(), tenant, id)
	require.NoError(w.t, err)
	return a
}

// job is a run that lasts an hour, which is longer than most windows. It fails if it has an error.
type job struct {
	ago              time.Duration
	err, environment string
	imported         bool
}

func (w *world) add(jobs ...job) {
	var records []*record.Record
	for _, j := range jobs {
		w.runs++
		id, end := fmt.Sprint("r", w.runs), w.now.Add(-j.ago)
		events := []storetest.Event{
			{ID: id + "a", Type: aep.TaskCreated, Time: end.Add(-time.Hour), Payload: fmt.Sprintf(`{"task":"book","environment":%q}`, j.environment)},
			{ID: id + "b", Type: aep.TaskCompleted, Time: end, Cause: id + "a"},
		}
		if j.err != "" {
			events[1].Type, events[1].Payload = aep.TaskFailed, fmt.Sprintf(`{"error":%q}`, j.err)
		}
		for _, e := range events {
			e.Session, e.Trace = id, id
			r := w.Record(e)
			r.Imported = j.imported
			records = append(records, r)
		}
	}
	_, err := w.Writer.Append(w.t.Context(), w.Batch(0, records...))
	require.NoError(w.t, err)
}

func times(n int, j job) []job { return slices.Repeat([]job{j}, n) }

func (w *world) round() alerts.Round {
	return alerts.Round{Shard: store.Everything, By: w.now, TakingEventsSince: w.started, Interval: time.Second, Budget: time.Minute}
}

// after moves the clock, has three processes check at once, and returns what the webhook is then to be told.
func (w *world) after(d time.Duration) []string {
	w.now = w.now.Add(d)
	var checkers sync.WaitGroup
	for range 3 {
		checkers.Go(func() {
			_, err := w.rules.Check(w.t.Context(), w.round())
			assert.NoError(w.t, err)
		})
	}
	checkers.Wait()
	return w.told()
}

func (w *world) told() (told []string) {
	attempts, err := w.Outbox.ClaimDeliveries(w.t.Context(), w.hook, 100, time.Hour)
	require.NoError(w.t, err)
	for _, a := range attempts {
		require.NoError(w.t, w.rules.Complete(w.t.Context(), tenant, []*aep.Notice{a.Notice}))
		told = append(told, a.EventType+" "+a.Notice.Message)
	}
	return told
}

const failing = `{"query":{"measures":["failure_rate"],"filters":{"environment":"production"}},"above":0.25`

func TestARuleFiresOnceWhenItHasHeldAndClearsOnce(t *testing.T) {
	w := newWorld(t, storetest.Noon)
	w.create("rate", failing+`,"for":"2m","min_count":4}`)
	good, bad := job{environment: "production"}, job{environment: "production", err: "no"}
	w.add(bad, bad, good, job{environment: "staging", err: "no"}, job{ago: 11 * time.Minute, environment: "production", err: "no"})
	assert.Empty(t, w.after(time.Minute))
	assert.Equal(t, aep.AlertOK, w.get("rate").State, "three runs are too few")

	w.add(good)
	assert.Empty(t, w.after(time.Minute))
	assert.Equal(t, aep.AlertPending, w.get("rate").State)
	assert.Empty(t, w.after(time.Minute))
	assert.Equal(t, []string{
		"alert.fired The failure rate of runs (environment production) over the last 10 minutes is 50% of 4 runs, and has been above 25% for 2 minutes.",
	}, w.after(time.Minute))
	assert.Empty(t, w.after(time.Minute))

	w.add(times(4, good)...)
	assert.Empty(t, w.after(time.Minute))
	assert.Equal(t, aep.AlertFiring, w.get("rate").State)
	assert.Equal(t, []string{
		"alert.cleared The failure rate of runs (environment production) over the last 10 minutes is 25% of 8 runs, which is no longer above 25%.",
	}, w.after(2*time.Minute))
	assert.Empty(t, w.after(time.Minute))
	history, err := w.rules.History(t.Context(), w.get("rate"))
	require.NoError(t, err)
	assert.Equal(t, []string{aep.NoticeCleared, aep.NoticeFired}, store.Column(history, func(n *aep.Notice) string { return n.Type }))
}

func TestALimitMustHoldAtEveryCheckAndAcrossNoLongOutage(t *testing.T) {
	w := newWorld(t, storetest.Noon)
	w.create("busy", `{"query":{},"window":"1m","above":0,"for":"1m"}`)
	w.add(job{})
	assert.Empty(t, w.after(40*time.Second))
	assert.Empty(t, w.after(40*time.Second))
	w.add(job{})
	assert.Empty(t, w.after(40*time.Second), "it was under the limit in between")
	w.now = w.now.Add(time.Hour)
	w.started = w.now
	w.add(job{})
	assert.Empty(t, w.after(time.Second), "nothing is known of that hour")
}

func TestACheckThatCannotQueueItsCallLeavesTheRuleAsItWas(t *testing.T) {
	w := newWorld(t, storetest.Noon)
	w.create("rate", failing+`}`)
	w.add(job{ago: time.Second, environment: "production", err: "no"})
	w.Exec(`ALTER TABLE webhook_deliveries ADD CONSTRAINT broken CHECK (false)`)
	_, err := w.rules.Check(t.Context(), w.round())
	require.Error(t, err)
	assert.Equal(t, aep.AlertOK, w.get("rate").State)

	w.Exec(`ALTER TABLE webhook_deliveries DROP CONSTRAINT broken`)
	assert.Len(t, w.after(0), 1)
	assert.Equal(t, 1, w.Count(`SELECT count(*) FROM alert_notices`))
}

func TestAChangedRuleGoesOnFiringUntilItsNewLimitClearsIt(t *testing.T) {
	w := newWorld(t, storetest.Noon)
	w.create("busy", `{"query":{},"above":0}`)
	w.add(job{}, job{})
	require.Len(t, w.after(time.Second), 1)
	replace := func(text string) []string {
		_, err := w.rules.Replace(t.Context(), tenant, "busy", w.rule(text))
		require.NoError(t, err)
		return w.after(time.Second)
	}
	assert.Empty(t, replace(`{"query":{},"above":1}`))
	assert.Equal(t, []string{"alert.cleared The number of runs over the last 10 minutes is 2, which is no longer above 2."}, replace(`{"query":{},"above":2}`))
	assert.Empty(t, replace(`{"query":{},"above":1,"enabled":false}`))
}

func TestImportedHistoryNeitherFiresNorClears(t *testing.T) {
	w := newWorld(t, storetest.Noon)
	w.create("rate", failing+`}`)
	w.add(job{environment: "production", err: "no", imported: true})
	assert.Empty(t, w.after(time.Minute))
	assert.Contains(t, w.get("rate").Problem, "imported")

	w.add(job{environment: "production", err: "no"})
	assert.Len(t, w.after(time.Minute), 1, "a live failure after it counts")

	w.add(job{environment: "production", err: "no"})
	w.add(times(20, job{ago: time.Second, environment: "production", imported: true})...)
	assert.Empty(t, w.after(time.Minute))
	assert.Equal(t, aep.AlertFiring, w.get("rate").State)
}

func TestNothingIsJudgedWhileRunsAreReadAgainNorMissedJustAfterAnOutage(t *testing.T) {
	w := newWorld(t, storetest.Noon)
	w.create("quiet", `{"query":{},"below":1}`)
	w.add(job{ago: time.Hour})
	w.started = w.now
	assert.Empty(t, w.after(time.Minute))
	assert.Contains(t, w.get("quiet").Problem, "senders")

	w.Exec(`UPDATE summaries SET stale = true, reread_at = now()`)
	assert.Empty(t, w.after(time.Minute))
	assert.Contains(t, w.get("quiet").Problem, "read again")
	w.Tidy()
	assert.Equal(t, []string{"alert.fired The number of runs over the last 10 minutes is 0, which is below 1."}, w.after(time.Minute))
}

func TestTheUsualLevelIsThatOfTheSameTimeOfDay(t *testing.T) {
	w := newWorld(t, storetest.Noon)
	w.create("rise", `{"query":{},"window":"1h","above_usual":3}`)
	w.create("fall", `{"query":{},"window":"1h","below_usual":0.5}`)
	assert.Empty(t, w.after(0))
	assert.Contains(t, w.get("rise").Problem, "too little history")

	// The hour up to noon has four runs on most days, and each other hour one. The past goes by their starts.
	var past []job
	for hours := 2; hours < 4*24+2; hours++ {
		n := map[int]int{24: 4, 48: 40, 72: 4, 96: 4}[hours]
		past = append(past, times(max(n, 1), job{ago: time.Duration(hours)*time.Hour - 30*time.Minute})...)
	}
	w.add(past...)
	assert.Equal(t, []string{"alert.fired The number of runs over the last hour is 0, which is below 0.5 times the usual 4."}, w.after(time.Minute))
	w.add(times(12, job{})...)
	assert.Len(t, w.after(time.Minute), 1, "the fall clears")
	w.add(job{})
	assert.Equal(t, []string{"alert.fired The number of runs over the last hour is 13, which is above 3 times the usual 4."}, w.after(time.Minute))
}

func TestAGroupOfFailuresIsToldWhenItIsNewAndEachTimeItComesBack(t *testing.T) {
	w := newWorld(t, time.Now().Add(-time.Minute))
	w.add(job{err: "known before"})
	w.create("news", `{"failures":{}}`)
	w.now = w.now.Add(2 * time.Second)
	w.add(job{err: "known before"}, job{ago: time.Second, err: "only history", imported: true})
	assert.Empty(t, w.after(2*time.Second))

	w.add(job{err: "the card of Ann was declined"})
	told := w.after(2 * time.Second)
	require.Len(t, told, 1)
	assert.Contains(t, told[0], "alert.fired A group of failures is new: the card of Ann was declined")
	w.add(job{ago: time.Second, err: "the card of Ann was declined"})
	assert.Empty(t, w.after(2*time.Second))

	history, err := w.rules.History(t.Context(), w.get("news"))
	require.NoError(t, err)
	_, err = failures.New(w.Store, w.Store).Mark(t.Context(), tenant, history[0].FailureID, aep.FailureResolved, "me")
	require.NoError(t, err)
	assert.Empty(t, w.after(2*time.Second))
	w.now = time.Now()
	w.add(job{err: "the card of Ann was declined"})
	told = w.after(2 * time.Second)
	require.Len(t, told, 1)
	assert.Contains(t, told[0], "has come back")
	assert.Empty(t, w.after(2*time.Second))

	w.Finish(removal.Erased(w.Writer, record.Erasure{ID: uuid.New(), Scope: record.ScopeTenant, Tenant: tenant, Cutoff: time.Now().Add(time.Second)}).Step)
	history, err = w.rules.History(t.Context(), w.get("news"))
	require.NoError(t, err)
	assert.Equal(t, "A group of failures has come back.", history[0].Message)
	assert.Zero(t, w.Count(`SELECT count(*) FROM (SELECT notice FROM alert_notices UNION SELECT notice FROM webhook_deliveries) n WHERE notice LIKE '%Ann%'`))
}

func TestManyNewGroupsAtOnceMakeFiveCalls(t *testing.T) {
	w := newWorld(t, time.Now().Add(-time.Minute))
	w.create("news", `{"failures":{}}`)
	for _, fruit := range []string{"apples", "pears", "plums", "figs", "limes", "dates", "kiwis"} {
		w.add(job{err: "out of " + fruit})
	}
	told := w.after(time.Second)
	assert.Len(t, told, 5)
	assert.Contains(t, fmt.Sprint(told), "and 2 more")
	assert.Empty(t, w.after(2*time.Second))
}

func TestAPreviewSaysWhatTheChecksWouldHave(t *testing.T) {
	w := newWorld(t, storetest.Noon)
	random := rand.New(rand.NewPCG(1, 2))
	const minutes = 40
	var jobs []job
	for range 100 {
		jobs = append(jobs, job{ago: time.Duration(1+random.IntN(minutes*60)) * time.Second, environment: "production", err: []string{"", "", "no"}[random.IntN(3)]})
	}
	w.add(jobs...)
	const rule = failing + `,"window":"3m","for":"1m","min_count":3}`
	preview, err := w.rules.Preview(t.Context(), tenant, w.rule(rule), w.now)
	require.NoError(t, err)
	require.Greater(t, preview.Fired, 1)

	w.create("rate", rule)
	w.now = w.now.Add(-minutes * time.Minute)
	var told []string
	for range minutes {
		told = append(told, w.after(time.Minute)...)
	}
	slices.Reverse(told)
	assert.Equal(t, told, store.Column(preview.Notices, func(n aep.Notice) string { return n.Type + " " + n.Message }))
}

func TestABadRuleIsRefusedWithItsCause(t *testing.T) {
	for text, cause := range map[string]string{
		`{}`:                                              "either query or failures",
		`{"query":{}}`:                                    "one of above",
		`{"query":{},"above":1,"below":2}`:                "one of above",
		`{"query":{},"above_usual":0}`:                    "more than 0",
		`{"query":{},"above":1,"window":"90m"}`:           "whole hours",
		`{"query":{},"above":1,"for":"-1m"}`:              "for must be",
		`{"query":{},"above":1,"name":"a\nb"}`:            "one line",
		`{"query":{"group_by":"model"}}`:                  "takes only",
		`{"query":{"measures":["count","cost"]}}`:         "one measure",
		`{"query":{"measures":"speed"}}`:                  "no measure of workflows",
		`{"failures":{},"above":1}`:                       "takes no window",
		`{"failures":{"kind":"oops"}}`:                    "kind must be",
		`{"query":{"measures":"failure_rate"},"above":5}`: "5% is 0.05",
	} {
		_, err := compile(t, text)
		assert.ErrorContains(t, err, cause, text)
	}
}
