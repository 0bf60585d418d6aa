package server

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// The recordings are read as files, since this module may not import the one that has them.
const recordings = "../../../test/frameworks/recordings"

// replay sends a recording to a tenant of its own, and returns the key.
func (p *pod) replay(name string) string {
	created := p.post("/admin/keys", "admin-token", fmt.Sprintf(`{"tenantId":%q}`, name))
	require.Equal(p.t, 201, created.status, created.text)
	key := fmt.Sprint(created.body["key"])

	compressed, err := os.ReadFile(filepath.Join(recordings, name+".http.gz"))
	require.NoError(p.t, err)
	plain, err := gzip.NewReader(bytes.NewReader(compressed))
	require.NoError(p.t, err)
	for requests := bufio.NewReader(plain); ; {
		recorded, err := http.ReadRequest(requests)
		if errors.Is(err, io.EOF) {
			return key
		}
		require.NoError(p.t, err)
		body, err := io.ReadAll(recorded.Body)
		require.NoError(p.t, err)
		request, err := http.NewRequestWithContext(p.t.Context(), http.MethodPost, p.url+recorded.URL.Path, bytes.NewReader(body))
		require.NoError(p.t, err)
		request.Header = http.Header{"Authorization": {"Bearer " + key}, "Content-Type": recorded.Header["Content-Type"]}
		response, err := client.Do(request)
		require.NoError(p.t, err)
		require.NoError(p.t, response.Body.Close())
		require.Contains(p.t, []int{200, 202}, response.StatusCode, name)
	}
}

func TestEveryRouteTellsWhatHappenedInEachRecordedRun(t *testing.T) {
	r := newRig(t, "KAFKA_PARTITIONS=3", "LOG_LEVEL=warn")
	p := r.start(all)
	truths, _ := filepath.Glob(filepath.Join(recordings, "*", "*.json"))
	require.NotEmpty(t, truths)
	keys := map[string]string{}
	for _, path := range truths {
		name := strings.TrimSuffix(strings.TrimPrefix(path, recordings+"/"), ".json")
		keys[name] = p.replay(name)
	}
	eventually(t, "all is stored", func() bool { return p.metric("aep_consumer_lag_events") == 0 })
	r.exec(`UPDATE summaries SET due_at = now() WHERE due_at IS NOT NULL`) // as if every run had long been silent
	eventually(t, "every run has settled", func() bool { return r.count(`SELECT count(*) FROM summaries WHERE due_at IS NOT NULL OR stale`) == 0 })

	for name, key := range keys {
		t.Run(name, func(t *testing.T) {
			read := func(path string) gjson.Result {
				reply := p.get(path, key)
				require.Equal(t, 200, reply.status, "%s: %s", path, reply.text)
				return gjson.Parse(reply.text)
			}
			rows := read("/workflows").Get("workflows").Array()
			require.NotEmpty(t, rows)
			checkReports(t, read, rows)
			slices.SortFunc(rows, func(a, b gjson.Result) int {
				return cmp.Or(cmp.Compare(b.Get("event_count").Int(), a.Get("event_count").Int()), a.Get("started_at").Time().Compare(b.Get("started_at").Time()))
			})
			truth, err := os.ReadFile(filepath.Join(recordings, name+".json"))
			require.NoError(t, err)
			checkTruth(t, gjson.ParseBytes(truth), rows, checkRun(t, read, rows[0]))
		})
	}
}

// checkRun compares a row of the list with the other routes of its run, and returns the explanation.
func checkRun(t *testing.T, read func(string) gjson.Result, row gjson.Result) gjson.Result {
	query := "?id=" + url.QueryEscape(row.Get("trace_id").Str)
	header, explanation := read("/workflows/-"+query), read("/workflows/-/explain"+query)
	for field, value := range row.ForEach {
		assert.Equal(t, value.Raw, header.Get(field.Str).Raw, "%s in the header", field.Str)
	}
	assert.Equal(t, row.Get("[status,error_count,event_count,duration_ms]").Raw, explanation.Get("[status,failure_count,event_count,duration_ms]").Raw)
	assert.Contains(t, read("/workflows?status="+row.Get("status").Str).Raw, row.Raw)

	var agents, tokens int64
	for nodes := header.Get("tree").Array(); len(nodes) > 0; nodes = append(nodes[1:], nodes[0].Get("children").Array()...) {
		tokens += nodes[0].Get("usage.total_tokens").Int()
		if nodes[0].Get("agent").Exists() {
			agents++
		}
	}
	assert.Equal(t, []int64{row.Get("agent_count").Int(), row.Get("usage.total_tokens").Int()}, []int64{agents, tokens}, "agents and tokens in the tree")
	return explanation
}

// checkReports compares a tenant's reports with the sums over its list.
func checkReports(t *testing.T, read func(string) gjson.Result, rows []gjson.Result) {
	sum := func(items []gjson.Result, field string) (total float64) {
		for _, item := range items {
			total += item.Get(field).Num
		}
		return total
	}
	used := read("/analytics/usage")
	for field := range strings.FieldsSeq("calls input_tokens output_tokens cache_read_tokens cache_write_tokens reasoning_tokens cost_usd") {
		assert.InDelta(t, sum(rows, "usage."+field), used.Get("total."+field).Num, 1e-8, "%s in the report of usage", field)
	}
	hours := read("/activity?until=" + rows[0].Get("updated_at").Time().Add(time.Hour).UTC().Format(time.RFC3339)).Get("hours").Array()
	assert.NotEmpty(t, hours)
	assert.InDelta(t, sum(rows, "error_count"), sum(hours, "failures"), 0, "failures by the hour")
	var explanations []gjson.Result
	for _, row := range rows {
		explanations = append(explanations, read("/workflows/-/explain?id="+url.QueryEscape(row.Get("trace_id").Str)))
	}
	assert.InDelta(t, sum(explanations, "block_count"), read("/analytics/policy-blocked").Get("total").Num, 0, "blocks")
	assert.Len(t, rows, int(read("/metrics").Get("workflow_count").Int()))
}

// checkTruth compares the first row with each fact that the telemetry carries.
func checkTruth(t *testing.T, truth gjson.Result, rows []gjson.Result, explanation gjson.Result) {
	row := rows[0]
	carries := func(fact string) bool { return !truth.Get("missing." + fact).Exists() }
	if carries("status") {
		assert.Equal(t, truth.Get("status").Str, row.Get("status").Str)
	}
	if !carries("one_trace") {
		return
	}
	assert.Len(t, rows, 1)
	for fact, field := range map[string]string{"user": "user_id", "conversation": "conversation_id", "environment": "environment", "release": "release"} {
		if carries(fact) {
			assert.Equal(t, truth.Get(fact).Str, row.Get(field).Str, field)
		}
	}
	for field, fact := range map[string]string{
		"input_tokens": "tokens", "output_tokens": "tokens", "cache_read_tokens": "cached_tokens", "cache_write_tokens": "cached_tokens",
		"reasoning_tokens": "reasoning_tokens", "cost_usd": "cost",
	} {
		if carries(fact) {
			assert.InDelta(t, truth.Get("usage."+field).Num, row.Get("usage."+field).Num, 1e-8, field)
		}
	}
	for fact, field := range map[string]string{"failures": "failure_count", "blocks": "block_count"} {
		if carries(fact) {
			assert.Equal(t, truth.Get(fact).Int(), explanation.Get(field).Int(), field)
		}
	}
	if carries("agents") && truth.Get("agents.0").Exists() {
		assert.Equal(t, truth.Get("agents.0").Str, row.Get("name").Str)
	}
	if carries("input") {
		assert.Contains(t, row.Get("input").Str, truth.Get("input").Str)
	}
	if carries("status") && carries("output") {
		assert.Equal(t, truth.Get("output").Str, row.Get("output").Str)
	}
	if carries("status") && carries("cause") {
		assert.Contains(t, row.Get("failure").Str, truth.Get("cause").Str)
		assert.Equal(t, truth.Get("cause").Exists(), row.Get("failure").Str != "", "only a failed run has a cause")
	}
}
