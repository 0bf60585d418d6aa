package blackbox

import (
	"bytes"
	"encoding/csv"
	"mime"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

func TestTimelineIsOrderedByInstantThenArrival(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	key.Send(
		event("last").At("2026-06-05T08:00:00-05:00"),
		event("tie-z").At("2026-06-05T12:00:00Z"),
		event("fraction").At("2026-06-05T12:00:00.5Z"),
		event("tie-m").At("2026-06-05T13:00:00.000+01:00"),
		event("first").At("2026-06-05T20:00:00+09:00"),
		event("tie-a").At("2026-06-05T12:00:00Z"),
	)
	want := []string{"first", "tie-z", "tie-m", "tie-a", "fraction", "last"}
	assert.Equal(t, want, timeline(key.Client, ""))
	assert.Equal(t, want, slices.Concat(pages(key.Client, "/sessions/ses/events?limit=1", "events.#.id")...))
	assert.Equal(t, want, key.Read("/sessions/ses/export").Texts("events.#.id"))
}

func TestLongTimelineIsNeverCutSilently(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	events, ids := numbered(1001)
	key.SendBatch(events)

	page := key.Read("/sessions/ses/events")
	assert.Equal(t, ids[:100], page.Texts("events.#.id"))
	assert.Equal(t, 1001, page.Int("total"))
	assert.Equal(t, key.Tenant, page.Text("tenant_id"))

	assert.Equal(t, [][]string{ids[:1000], ids[1000:]}, pages(key.Client, "/sessions/ses/events?limit=1000", "events.#.id"))
	assert.Equal(t, ids, key.Read("/sessions/ses/export").Texts("events.#.id"))
	assert.Len(t, exportCSV(t, key.Client, ""), 1001)
}

func TestFiltersApplyBeforePaging(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	events, ids := numbered(300)
	var want []string
	for i := 99; i < len(events); i += 100 {
		events[i] = events[i].Of("tool.called").With("agent_role", "subagent").With("payload", object{"text": "a needle"})
		want = append(want, ids[i])
	}
	key.SendBatch(events)

	for _, filter := range []string{"q=needle", "type=tool.called", "role=subagent", "q=needle&type=tool.called&role=subagent"} {
		assert.Equal(t, [][]string{want[:2], want[2:]}, pages(key.Client, "/sessions/ses/events?limit=2&"+filter, "events.#.id"), filter)
		assert.Equal(t, want, key.Read("/sessions/ses/export?"+filter).Texts("events.#.id"), filter)
	}
	assert.Empty(t, timeline(key.Client, "?type=no.such"))
	assert.Empty(t, timeline(key.Client, "?q=needle&role=standalone"))
}

func TestSearch(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	with := func(id, payload string) apitest.Event { return event(id).WithRaw("payload", payload) }
	key.SendBatch([]apitest.Event{
		with("utf8", `{"v":"中文"}`),
		with("escapes", `{"v":"\u4e2d\u6587"}`),
		with("nested-escapes", `{"v":"{\"v\":\"\\u4e2d\\u6587\"}"}`),
		with("scripts", `{"v":"ПРИВЕТ École ΟΔΟΣ"}`),
		with("wildcards", `{"v":"100% a_b [x].*"}`),
		with("plain", `{"v":"1000 aab"}`),
		with("quotes", `{"v":"say \"hi\" in C:\\dir"}`),
		with("key", `{"Haystack":9007199254740993}`),
		event("By-ID").Of("memory.read").With("causation_id", "the-cause").With("subject", "unsearched"),
	})
	for q, want := range map[string][]string{
		"中文":               {"utf8", "escapes", "nested-escapes"},
		"привет":           {"scripts"},
		"éCOLE":            {"scripts"},
		"οδος":             {"scripts"},
		"0%":               {"wildcards"},
		"a_b":              {"wildcards"},
		"[x].*":            {"wildcards"},
		`"hi" in c:\dir`:   {"quotes"},
		"haystack":         {"key"},
		"9007199254740993": {"key"},
		"by-id":            {"By-ID"},
		"MEMORY.":          {"By-ID"},
		"the-cause":        {"By-ID"},
		"unsearched":       nil,
		"specversion":      nil,
	} {
		assert.Equal(t, want, timeline(key.Client, "?q="+url.QueryEscape(q)), q)
	}
}

// exportCSV returns the rows under the header.
func exportCSV(t *testing.T, c apitest.Client, filter string) [][]string {
	t.Helper()
	reply := c.Read("/sessions/ses/export?format=CSV" + filter)
	assert.Equal(t, "text/csv; charset=utf-8", reply.Header.Get("Content-Type"))
	body := bytes.TrimPrefix(reply.Body, []byte("\uFEFF"))
	require.Regexp(t, "^session_id,trace_id,time,type,id,causation_id,source,payload\r\n", string(body[:min(len(body), 100)]))
	rows, err := csv.NewReader(bytes.NewReader(body)).ReadAll()
	require.NoError(t, err)
	return rows[1:]
}

func TestCSVExport(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	assert.Empty(t, exportCSV(t, key.Client, ""))
	key.Send(
		event("a").WithRaw("payload", `{"big":9007199254740993,"text":"\u4e2d\u6587, \"quoted\""}`),
		event("b,\"b\"\nb").Of("tool.called").With("causation_id", "a"),
	)
	second := []string{"ses", "trc", minute(0), "tool.called", "b,\"b\"\nb", "a", "agent://test", "{}"}
	assert.Equal(t, [][]string{
		{"ses", "trc", minute(0), "task.updated", "a", "", "agent://test", `{"big":9007199254740993,"text":"中文, \"quoted\""}`},
		second,
	}, exportCSV(t, key.Client, ""))
	assert.Equal(t, [][]string{second}, exportCSV(t, key.Client, "&type=tool.called"))
}

func TestCSVCellsNeverBecomeFormulas(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	formulas := []string{"=1+1", "+1+1", "-1+1", "@SUM(1)", "\t=1+1"}
	for _, f := range formulas {
		key.Send(event(f).With("trace_id", f).With("causation_id", f).With("source", f))
	}
	rows := exportCSV(t, key.Client, "")
	require.Len(t, rows, len(formulas))
	for i, f := range formulas {
		assert.Equal(t, []string{"ses", "'" + f, minute(0), "task.updated", "'" + f, "'" + f, "'" + f, "{}"}, rows[i])
	}
}

func TestExportFileNames(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	disposition := func(id, format string) string {
		return key.Read("/sessions/" + url.PathEscape(id) + "/export?format=" + format).Header.Get("Content-Disposition")
	}
	assert.Equal(t, `attachment; filename="ses_1-events.csv"`, disposition("ses_1", "csv"))
	assert.Equal(t, `attachment; filename="ses_1-events.json"`, disposition("ses_1", "anything"))

	for _, id := range []string{`a"; filename="b.exe`, "../../etc/x", `c:\x`, "a\r\nSet-Cookie: b", "会话", strings.Repeat("é", 512)} {
		_, parameters, err := mime.ParseMediaType(disposition(id, "json"))
		require.NoError(t, err, id)
		assert.Regexp(t, `^[^/\\\r\n]+-events\.json$`, parameters["filename"])
		assert.LessOrEqual(t, len(parameters["filename"]), 255)
	}
}
