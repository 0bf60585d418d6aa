package blackbox

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

// The random runs lie across the end of a month, and of summer time in Berlin.
var firstRun = time.Date(2026, 10, 24, 0, 0, 0, 0, time.UTC)

func anyOf[T any](r *rand.Rand, values ...T) T { return values[r.IntN(len(values))] }

func someOf(r *rand.Rand, most int, values ...string) []string {
	r.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
	return values[:r.IntN(min(most, len(values))+1)]
}

func anyTime(r *rand.Rand) time.Time {
	return firstRun.AddDate(0, 0, anyOf(r, 0, 1, 1, 2, 7, 8)).Add(time.Duration(r.IntN(86_400_000)) * time.Millisecond).Add(-4 * time.Hour)
}

// randomRun is a task with some calls, one after another.
func randomRun(r *rand.Rand, trace string, calls int) (events []apitest.Event) {
	at := anyTime(r)
	add := func(kind, source string, cause int, payload object) {
		e := event(fmt.Sprint(trace, "-", len(events))).In(trace).With("trace_id", trace).With("source", source).Of(kind).At(at.Format(time.RFC3339Nano))
		if len(events) > 0 {
			e = e.With("causation_id", fmt.Sprint(trace, "-", cause))
		}
		events = append(events, e.With("payload", payload))
		at = at.Add(time.Duration(1+r.IntN(anyOf(r, 900, 900_000))) * time.Millisecond)
	}
	add("task.created", "agent://lead", 0, object{
		"user_id": anyOf(r, "", "ann", "bob", "=eve"), "environment": anyOf(r, "", "prod", "test"), "release": anyOf(r, "1.4", "1.5"), "tags": someOf(r, 2, "a", "b", "c"),
	})
	fails := r.IntN(4) == 0
	for range calls {
		agent, call, result := anyOf(r, "agent://lead", "agent://aide"), object{"tool_name": anyOf(r, "search", "book")}, object{}
		if r.IntN(2) == 0 {
			call = object{"model": anyOf(r, "large", "small", "unpriced")}
			result = object{"model": call["model"], "first_token_ms": 1 + r.IntN(500), "usage": object{"input_tokens": 1 + r.IntN(900), "output_tokens": r.IntN(90)}}
			if call["model"] != "unpriced" {
				result["cost_usd"] = float64(1+r.IntN(999)) / 1e4
			}
		} else if !fails && r.IntN(3) == 0 {
			result["error"] = anyOf(r, "no seats", "timed out")
		}
		add("tool.called", agent, 0, call)
		add("tool.result", agent, len(events)-1, result)
	}
	if fails {
		add("task.failed", "agent://lead", 0, object{"error": "gave up"})
	} else {
		add("task.completed", "agent://lead", 0, object{"result": "done"})
	}
	return events
}

type exported struct {
	ID, Type, Source string
	Time             time.Time
	Trace            string `json:"trace_id"`
	Cause            string `json:"causation_id"`
	Payload          struct {
		Environment, Release, Model, Error string
		Tags                               []string
		User                               string  `json:"user_id"`
		Tool                               string  `json:"tool_name"`
		Cost                               float64 `json:"cost_usd"`
		FirstToken                         float64 `json:"first_token_ms"`
		Usage                              map[string]float64
	}
}

// counted is a run, a step or a score. It counts once for each combination of the values of its fields.
type counted struct {
	at                        time.Time
	fields, ofRun             map[string][]string
	failed, errors, ms, score float64
	calls                     []exported
}

// readExport gives the runs and the steps.
func readExport(t *testing.T, export []byte) (runs, steps []counted) {
	byID, byTrace := map[string]exported{}, map[string][]exported{}
	for line := range bytes.Lines(export) {
		var e exported
		require.NoError(t, json.Unmarshal(line, &e))
		byID[e.ID], byTrace[e.Trace] = e, append(byTrace[e.Trace], e)
	}
	for _, trace := range slices.Sorted(maps.Keys(byTrace)) {
		events := byTrace[trace]
		first, last := events[0], events[len(events)-1]
		about := map[string][]string{
			"trace_id": {trace}, "environment": {first.Payload.Environment}, "release": {first.Payload.Release}, "tag": first.Payload.Tags,
			"user_id": nonEmpty(first.Payload.User),
		}
		if len(about["tag"]) == 0 {
			about["tag"] = []string{""}
		}
		run := counted{at: first.Time, fields: maps.Clone(about), ms: float64(last.Time.Sub(first.Time).Milliseconds())}
		for _, end := range events[1:] {
			if end.Type == "tool.called" {
				continue
			}
			start := byID[end.Cause]
			step := counted{at: end.Time, fields: maps.Clone(about), ofRun: run.fields, ms: float64(end.Time.Sub(start.Time).Milliseconds())}
			step.fields["status"] = []string{"completed"}
			if end.Payload.Error != "" {
				step.failed, step.errors, step.fields["status"] = 1, 1, []string{"failed"}
			}
			if end.Payload.Model != "" {
				step.calls = []exported{end}
			}
			for name, value := range map[string]string{"agent": end.Source, "model": end.Payload.Model, "tool": start.Payload.Tool} {
				step.fields[name], run.fields[name] = nonEmpty(value), union(run.fields[name], nonEmpty(value)...)
			}
			run.failed, run.fields["status"], run.errors, run.calls = step.failed, step.fields["status"], run.errors+step.errors, append(run.calls, step.calls...)
			steps = append(steps, step)
		}
		run.ofRun = run.fields
		runs = append(runs, run)
	}
	return runs, steps
}

func nonEmpty(text string) []string {
	return slices.DeleteFunc([]string{text}, func(s string) bool { return s == "" })
}

func union(set []string, more ...string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(set, more))))
}

func randomQuery(r *rand.Rand) aep.Query {
	q := aep.Query{
		Of: anyOf(r, "workflows", "workflows", "steps", "steps", "scores"), Limit: 10_000,
		Bucket: anyOf(r, "", "", "", "15m", "hour", "day", "day", "week", "month"), TimeZone: anyOf(r, "UTC", "Europe/Berlin", "Asia/Kathmandu"),
	}
	fields := []string{"environment", "release", "user_id", "tag", "agent", anyOf(r, "model", "tool"), "status"}
	measures := []string{"count", "failure_rate", "error_count", "cost_usd", "total_tokens", "duration_ms_p95", "duration_ms_mean", "first_token_ms_p50"}
	if q.Of == "scores" {
		fields[len(fields)-1], measures = "name", []string{"count", "mean"}
	}
	q.GroupBy, q.Measures = someOf(r, anyOf(r, 1, 3), fields...), union(someOf(r, 2, measures...), anyOf(r, measures...))
	for _, end := range []*time.Time{&q.Since, &q.Until} {
		*end = anyOf(r, time.Time{}, anyTime(r), anyTime(r).Truncate(time.Hour))
	}
	if !q.Until.IsZero() && q.Since.After(q.Until) {
		q.Since, q.Until = q.Until, q.Since
	}
	filters := map[string][]string{}
	for _, pair := range someOf(r, anyOf(r, 0, 2), "environment=prod", "release=1.5", "status=failed", "user_id=ann", "tag=a", "model=large", "tool=book", "agent=agent://aide") {
		name, value, _ := strings.Cut(pair, "=")
		filters[name] = []string{value}
	}
	q.Filters, _ = aep.ParseFilter(filters)
	return q
}

func bucketOf(t time.Time, size string) time.Time {
	year, month, day := t.Date()
	switch size {
	case "month":
		day = 1
	case "week":
		day -= (int(t.Weekday()) + 6) % 7
	case "hour":
		return t.Truncate(time.Minute).Add(-time.Duration(t.Minute()) * time.Minute)
	case "15m":
		return t.Truncate(15 * time.Minute)
	}
	return time.Date(year, month, day, 0, 0, 0, 0, t.Location())
}

// regroup puts what a query chooses under the bucket and fields of its rows.
func regroup(q aep.Query, zone *time.Location, all []counted) map[string][]counted {
	onlyUsage := !slices.ContainsFunc(q.Measures, func(name string) bool { return name != "cost_usd" && name != "total_tokens" })
	groups := map[string][]counted{}
	var add func(c counted, key string, fields []string)
	add = func(c counted, key string, fields []string) {
		if len(fields) == 0 {
			if !onlyUsage || len(c.calls) > 0 {
				groups[key] = append(groups[key], c)
			}
			return
		}
		for _, value := range c.fields[fields[0]] {
			part := c
			part.calls = slices.DeleteFunc(slices.Clone(c.calls), func(e exported) bool {
				return fields[0] == "agent" && e.Source != value || fields[0] == "model" && e.Payload.Model != value
			})
			add(part, key+"|"+value, fields[1:])
		}
	}
	for _, c := range all {
		chosen := !c.at.Before(q.Since) && (q.Until.IsZero() || c.at.Before(q.Until))
		for name, wanted := range q.Filters.Query() {
			chosen = chosen && slices.Contains(c.ofRun[name], wanted[0])
		}
		switch {
		case chosen && q.Bucket == "":
			add(c, "", q.GroupBy)
		case chosen:
			add(c, bucketOf(c.at.In(zone), q.Bucket).Format(time.RFC3339), q.GroupBy)
		}
	}
	if len(groups) == 0 && q.Bucket == "" && len(q.GroupBy) == 0 {
		groups[""] = nil
	}
	return groups
}

// measuresOf leaves out those that have no value.
func measuresOf(group []counted) map[string]float64 {
	m := map[string]float64{"count": float64(len(group)), "error_count": 0, "cost_usd": 0, "total_tokens": 0}
	var durations, firstTokens []float64
	for _, c := range group {
		m["error_count"] += c.errors
		m["failure_rate"] += c.failed / m["count"]
		m["duration_ms_mean"] += c.ms / m["count"]
		m["mean"] += c.score / m["count"]
		durations = append(durations, c.ms)
		for _, call := range c.calls {
			m["cost_usd"] += call.Payload.Cost
			m["total_tokens"] += call.Payload.Usage["input_tokens"] + call.Payload.Usage["output_tokens"]
			firstTokens = append(firstTokens, call.Payload.FirstToken)
		}
	}
	if m["cost_usd"] == 0 && m["total_tokens"] > 0 {
		delete(m, "cost_usd")
	}
	percentile := func(name string, values []float64, p int) {
		if len(values) > 0 {
			m[name] = slices.Sorted(slices.Values(values))[(p*len(values)+99)/100-1]
		}
	}
	percentile("duration_ms_p95", durations, 95)
	percentile("first_token_ms_p50", firstTokens, 50)
	return m
}

func requireRecount(t *testing.T, c apitest.Key, q aep.Query, all []counted) {
	zone, err := time.LoadLocation(q.TimeZone)
	require.NoError(t, err)
	body, err := json.Marshal(q)
	require.NoError(t, err)
	var result aep.QueryResult
	require.NoError(t, json.Unmarshal(c.Post("/query", string(body)).Expect(http.StatusOK).Body, &result))

	groups := regroup(q, zone, all)
	var keys []string
	for _, row := range result.Rows {
		key, _ := row["bucket"].(string)
		for _, field := range q.GroupBy {
			value, _ := row[field].(string)
			key += "|" + value
		}
		keys = append(keys, key)
		measures := measuresOf(groups[key])
		for _, name := range q.Measures {
			want, has := measures[name]
			require.Equal(t, has, row[name] != nil, "%s of %v in %s", name, row, body)
			if has {
				share := map[string]float64{"duration_ms_p95": 0.0101, "first_token_ms_p50": 0.0101}[name]
				require.InDelta(t, want, row[name], want*cmp.Or(share, 1e-9), "%s of %v in %s", name, row, body)
			}
		}
	}
	require.ElementsMatch(t, slices.Collect(maps.Keys(groups)), keys, "%s", body)
}

func TestRandomQueriesEqualARecountOfTheExportedEvents(t *testing.T) {
	t.Parallel()
	c, r := server.NewTenant(t), rand.New(rand.NewPCG(18, 1))
	var events []apitest.Event
	for i := range 200 {
		events = append(events, randomRun(r, fmt.Sprint("run", i), r.IntN(5))...)
	}
	r.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
	for some := range slices.Chunk(events, 300) {
		c.SendBatch(some)
	}
	server.NewTenant(t).SendBatch(randomRun(r, "run0", 4))
	runs, steps := readExport(t, c.Read("/export").Body)
	require.Len(t, runs, 200)

	var scores []counted
	var given []object
	for range 150 {
		run, name := anyOf(r, runs...), anyOf(r, "thumbs", "judge")
		score := counted{at: anyTime(r), fields: maps.Clone(run.fields), ofRun: run.fields, score: float64(r.IntN(5)) / 4}
		score.fields["name"] = []string{name}
		scores = append(scores, score)
		given = append(given, object{"trace_id": run.fields["trace_id"][0], "name": name, "value": score.score, "time": score.at.Format(time.RFC3339Nano)})
	}
	giveScores(c, given...)

	of := map[string][]counted{"workflows": runs, "steps": steps, "scores": scores}
	for range 300 {
		q := randomQuery(r)
		requireRecount(t, c, q, of[q.Of])
	}
	// These are read from the index of users.
	for _, measures := range []aep.Texts{{"cost_usd"}, {"total_tokens", "count", "failure_rate", "error_count"}} {
		for range 10 {
			q := randomQuery(r)
			q.Of, q.GroupBy, q.Bucket, q.Measures = "workflows", aep.Texts{"user_id"}, "", measures
			requireRecount(t, c, q, runs)
		}
	}
}

func TestRunsByAgentOrModelCountTheLongOnesToo(t *testing.T) {
	t.Parallel()
	c, r := server.NewTenant(t), rand.New(rand.NewPCG(18, 2))
	for i, calls := range []int{0, 3, 300, 4, 260, 2} {
		c.SendBatch(randomRun(r, fmt.Sprint("run", i), calls))
	}
	runs, _ := readExport(t, c.Read("/export").Body)
	for range 40 {
		q := randomQuery(r)
		q.Of, q.GroupBy, q.Filters = "workflows", aep.Texts{anyOf(r, "agent", "model")}, aep.Filter{}
		q.Measures = anyOf(r, aep.Texts{"total_tokens"}, aep.Texts{"count", "cost_usd"})
		requireRecount(t, c, q, runs)
	}
}
