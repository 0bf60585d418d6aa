package server

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/store/storetest"
)

// eventsWith returns a session's events, which have a word in each text that anything is derived from.
func eventsWith(word, trace string) (list []string) {
	for i, rest := range []string{
		`"type":"task.created","payload":{"task":"WORD","conversation_id":"WORD","user_id":"WORD"}`,
		`"type":"tool.called","payload":{"tool_name":"WORD","args":{"q":"WORD"}}`,
		`"type":"tool.result","causation_id":"WORD-TRACE-1","payload":{"tool_name":"WORD","model":"WORD","usage":{"input_tokens":7}}`,
		`"type":"policy.blocked","payload":{"policy":"WORD","action_blocked":"WORD","reason":"WORD"}`,
		`"type":"task.failed","causation_id":"WORD-TRACE-0","payload":{"error":"WORD","workload":{"logic_id":"WORD","name":"WORD","node":{"name":"WORD"}}}`,
	} {
		list = append(list, strings.NewReplacer("WORD", word, "TRACE", trace).Replace(fmt.Sprintf(
			`{"specversion":"0.2.0","id":"WORD-TRACE-%[1]d","time":"2026-01-01T00:00:0%[1]dZ","source":"agent://WORD","session_id":"WORD-session",`+
				`"trace_id":"TRACE","idempotency_key":"TRACE","subject":"WORD","labels":{"user":"WORD"},%[2]s}`, i, rest)))
	}
	return list
}

// servedBy names the reads whose reply has a word, or that find anything by it. None waits for anything.
func (p *pod) servedBy(key, word string) (paths []string) {
	read := func(path string) string {
		r := p.get(path+"consistency=eventual", key)
		require.Contains(p.t, []int{200, 404}, r.status, "%s: %s", path, r.text)
		return r.text
	}
	for path := range strings.FieldsSeq(`/sessions /workflows /workflows/shared /workflows/shared/explain /workloads /search /rejections
		/analytics/policy-blocked /analytics/performance /analytics/usage /analytics/anomalies`) {
		if strings.Contains(read(path+"?"), word) {
			paths = append(paths, path)
		}
	}
	for filter := range strings.FieldsSeq("conversation_id logic_id tool model policy action_blocked") {
		if strings.Contains(read("/workflows?"+filter+"="+word+"&"), "trace_id") {
			paths = append(paths, "/workflows?"+filter)
		}
	}
	return paths
}

// redisKeysWith names the keys that have a word in their name or value.
func (p *pod) redisKeysWith(word string) []string {
	ctx, conn := p.t.Context(), p.process.redis
	keys, err := conn.Keys(ctx, "*").Result()
	require.NoError(p.t, err)
	read := map[string][]any{"string": {"GET"}, "list": {"LRANGE", 0, -1}, "hash": {"HGETALL"}, "set": {"SMEMBERS"}, "zset": {"ZRANGE", 0, -1}}
	return slices.DeleteFunc(keys, func(key string) bool {
		kind := conn.Type(ctx, key).Val()
		if kind == "none" { // it has expired
			return true
		}
		require.Contains(p.t, read, kind)
		return !strings.Contains(fmt.Sprint(key, conn.Do(ctx, slices.Insert(slices.Clone(read[kind]), 1, any(key))...).Val()), word)
	})
}

func TestAnErasureIsDoneOnlyWhenItsTextIsNowhere(t *testing.T) {
	const word = "zebra"
	for scope, subject := range map[string]string{
		"session": `"sessionId":"zebra-session"`, "workflow": `"traceId":"zebra-trace"`, "tenant": `"wholeTenant":true`, "user": `"userId":"zebra"`,
	} {
		t.Run(scope, func(t *testing.T) {
			r := newRig(t, "WEBHOOK_TARGET_ALLOWLIST=127.0.0.1")
			target := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
			defer target.Close()
			db, err := pgx.ConnectConfig(t.Context(), r.db.Config().ConnConfig)
			require.NoError(t, err)
			defer db.Close(t.Context())
			p := r.start(all)
			key := p.newKey("")
			hook := p.post("/webhooks", key, `{"target_url":"`+target.URL+`","event_types":["*","session.failed","session.stalled"]}`)
			require.Equal(t, http.StatusCreated, hook.status, hook.text)

			erased := eventsWith(word, "zebra-trace")
			if scope == "session" || scope == "tenant" {
				erased = append(erased, eventsWith(word, "shared")...)
			}
			p.deliver(key, slices.Concat(erased, eventsWith("yak", "shared"))...)
			for _, of := range []string{`"trace_id":"zebra-trace"`, `"conversation_id":"zebra"`} {
				require.Equal(t, http.StatusAccepted, p.post("/scores", key, `{`+of+`,"name":"zebra","value":1,"comment":"zebra"}`).status)
			}
			require.Equal(t, http.StatusBadRequest, p.post("/events", key, strings.Replace(erased[0], "task.created", word, 1)).status)
			eventually(t, "all is derived", func() bool {
				return p.get("/analytics/usage", key).body["up_to_date"] == true && len(p.redisKeysWith(word)) > 0
			})
			require.Subset(t, p.servedBy(key, word), []string{"/analytics/policy-blocked", "/workloads", "/workflows?tool"})
			// A binary column that seems to lack the word may have it in a form that the search cannot read.
			numbersAndSecrets := []string{
				"api_keys.hash", "blocks.hashes", "blocks.terms", "rollups.counts", "summaries.pointers", "webhooks.sealed_secret",
			}
			for _, column := range storetest.Find(t, db, word) {
				if column.Binary && !slices.Contains(numbersAndSecrets, column.Name) {
					require.True(t, column.HasText, "teach storetest.Find to read %s", column.Name)
				}
			}
			// Upkeep in the background must not be what the erasure relies on.
			r.exec(`
				CREATE FUNCTION postpone() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.reread_at = NEW.reread_at + ''1 day''; RETURN NEW; END';
				CREATE TRIGGER postponed BEFORE INSERT OR UPDATE ON summaries FOR EACH ROW EXECUTE FUNCTION postpone()`)

			p.awaitErased(p.erase(subject))
			assert.Empty(t, storetest.Holding(t, db, word))
			assert.Empty(t, p.redisKeysWith(word))
			assert.Empty(t, p.servedBy(key, word))
			if scope != "tenant" {
				assert.Subset(t, p.servedBy(key, "yak"), []string{"/analytics/policy-blocked", "/workloads", "/workflows?tool"})
			}
		})
	}
}

func TestAnErasedDeadLetterIsListedWithoutItsText(t *testing.T) {
	r := newRig(t)
	p := r.start(all)
	r.exec(`ALTER TABLE summaries ADD CONSTRAINT picky CHECK (session_id NOT IN ('zebra', 'yak'))`)
	p.deliver(p.newKey(""), event("zebra", "zebra", ""), event("yak", "yak", ""))
	list := func() string { return p.get("/admin/dead-letters", "admin-token").text }
	eventually(t, "both are dead letters", func() bool { return strings.Contains(list(), "zebra") && strings.Contains(list(), "yak") })

	p.awaitErased(p.erase(`"sessionId":"zebra"`))
	assert.NotContains(t, list(), "zebra")
	assert.Contains(t, list(), "yak")
}

func TestAUsersErasureHoldsAgainstBacklogReplaysAndARestore(t *testing.T) {
	// Only the root of a run names its user. Each event has a session, and so a partition, of its own.
	step := func(run, id, payload string) string {
		return fmt.Sprintf(`{"specversion":"0.2.0","id":"%[1]s-%[2]s","time":"2026-01-01T00:00:00Z","source":"agent://a","session_id":"%[1]s-%[2]s",`+
			`"trace_id":%[1]q,"type":"task.created","payload":%[3]s}`, run, id, payload)
	}
	root := func(run, user string) string { return step(run, "root", `{"user_id":"`+user+`"}`) }
	child := func(run string) string { return step(run, "child", `{}`) }

	r := newRig(t, "KAFKA_PARTITIONS=3")
	front, consumer := r.start(Ingest|Query), r.start(Consumer)
	key := front.newKey("")
	r.exec(`ALTER TABLE summaries ADD CONSTRAINT picky CHECK (session_id NOT LIKE 'dead%')`)
	front.deliver(key, root("dead", "ann"), root("stored", "ann"), child("stored"), root("a", "ann"), child("b"), root("kept", "dan"), child("kept"))
	r.awaitStored(6)
	eventually(t, "one is a dead letter", func() bool { return consumer.metric("aep_consumer_lag_events") == 0 })
	require.NoError(t, consumer.stop())
	restore := r.backUp()
	r.exec(`ALTER TABLE summaries DROP CONSTRAINT picky`)
	front.deliver(key, child("a"), root("b", "ann"), child("c"), root("c", "ann"))
	require.Equal(t, http.StatusAccepted, front.post("/scores", key, `{"trace_id":"c","name":"n","value":1}`).status)

	path := front.erase(`"userId":"ann"`)
	r.awaitStored(3)
	require.NoError(t, front.stop())
	p := r.start(all)
	p.awaitErased(path)
	p.deliver(key, root("later", "ann"))
	requireOnlyTheOthers := func() {
		r.awaitCaughtUp(p)
		r.awaitStored(3)
		require.Equal(t, 2, r.count(`SELECT count(*) FROM runs WHERE trace_id IN ('kept', 'later')`))
		require.Zero(t, r.count(`SELECT count(*) FROM scores`))
	}
	requireOnlyTheOthers()

	require.JSONEq(t, `{"replayed":1}`, p.post("/admin/dead-letters/replay", "admin-token", "").text)
	requireOnlyTheOthers()
	r.exec(`UPDATE positions SET next_offset = 0`)
	requireOnlyTheOthers()
	r.exec(restore)
	requireOnlyTheOthers()
}

func (r *rig) awaitCaughtUp(p *pod) {
	eventually(r.t, "the log is stored and erased", func() bool {
		return p.metric("aep_consumer_lag_events") == 0 && r.count(`SELECT count(*) FROM erasures WHERE finished_at IS NULL`) == 0
	})
}

// erase returns the path of an erasure that need not have finished.
func (p *pod) erase(subject string) string {
	r := p.post("/admin/erasures", "admin-token", `{"tenantId":"acme",`+subject+`}`)
	require.Contains(p.t, []int{200, 202}, r.status, r.text)
	return fmt.Sprint("/admin/erasures/", r.body["erasure"].(map[string]any)["id"])
}

func (p *pod) awaitErased(path string) {
	eventually(p.t, "the erasure is done", func() bool { return strings.Contains(p.get(path, "admin-token").text, `"done"`) })
}

func TestErasureHoldsAgainstBacklogAndOutlivesItsPod(t *testing.T) {
	r := newRig(t, "KAFKA_PARTITIONS=3")
	front, consumer := r.start(Ingest|Query), r.start(Consumer)
	key := front.newKey("")
	front.deliver(key, events(0, 30)...)
	r.awaitStored(30)
	require.NoError(t, consumer.stop())
	front.deliver(key, events(30, 60)...)

	path := front.erase(`"traceId":"trace"`)
	r.awaitStored(0)
	require.Contains(t, front.get(path, "admin-token").text, `"running"`)
	require.NoError(t, front.stop())

	p := r.start(all)
	p.awaitErased(path)
	require.Zero(t, p.metric("aep_consumer_stored_total"))
	require.Equal(t, []int{202, 202}, p.statuses(key, events(29, 31)...))
	r.awaitStored(2)
	require.Zero(t, r.count(`SELECT count(tenant) + count(subject) FROM erasures`))
}

func TestErasureHoldsAgainstReplaysAndARestore(t *testing.T) {
	r := newRig(t, "KAFKA_PARTITIONS=3")
	p := r.start(all)
	key := p.newKey("")
	r.exec(`ALTER TABLE summaries ADD CONSTRAINT picky CHECK (session_id <> 'refused')`)
	p.deliver(key, append(events(0, 40), event("dead", "refused", ""))...)
	r.awaitStored(40)
	r.awaitCaughtUp(p)
	restore := r.backUp()
	r.exec(`ALTER TABLE summaries DROP CONSTRAINT picky`)
	p.deliver(key, events(40, 50)...)

	p.awaitErased(p.erase(`"wholeTenant":true`))
	require.Equal(t, []int{202, 202}, p.statuses(key, event("e0", "s0", "anew"), event("e1", "elsewhere", "anew")))
	requireOnlyTheNew := func() {
		r.awaitCaughtUp(p)
		r.awaitStored(2)
		require.Equal(t, 2, strings.Count(p.get("/export", key).text, "anew"))
	}
	requireOnlyTheNew()

	require.JSONEq(t, `{"replayed":1}`, p.post("/admin/dead-letters/replay", "admin-token", "").text)
	requireOnlyTheNew()
	r.exec(`UPDATE positions SET next_offset = 0`)
	requireOnlyTheNew()
	r.exec(restore)
	requireOnlyTheNew()
}
