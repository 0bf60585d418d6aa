package blackbox

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

func TestSearchAcrossSessions(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	server.NewTenant(t).Send(event("theirs").WithRaw("payload", `{"text":"中文"}`))
	key.SendBatch([]apitest.Event{
		event("plain").In("a").WithRaw("payload", `{"text":"说中文","tool_name":"grep"}`).Of("tool.called"),
		event("escaped").In("b").WithRaw("payload", `{"text":"\u4e2d\u6587","tool":"grep"}`).WithRaw("labels", `{"env":"prod","a":"b"}`),
		event("nested").In("c").WithRaw("payload", `{"text":"{\"x\":\"\\u4e2d\\u6587\"}"}`).With("source", "agent://other"),
		event("late").In("d").At("2026-07-01T00:00:00Z").WithRaw("labels", `{"env":"prod"}`).
			With("payload", apitest.Object{"text": strings.Repeat("x", 10_000)}),
	})
	// Sessions can be in different partitions, between which events that arrive together have no set order.
	order := key.Read("/search").Texts("results.#.event.id")
	for query, want := range map[string]string{
		"":                                "late nested escaped plain",
		"q=" + url.QueryEscape("中文"):      "nested escaped plain",
		"tool=grep":                       "escaped plain",
		"tool=grep&type=tool.called":      "plain",
		"source=agent://other":            "nested",
		"label=env%3Dprod":                "late escaped",
		"label=env%3Dprod&label=a%3Db":    "escaped",
		"since=2026-06-06":                "late",
		"until=2026-06-06&label=env=prod": "escaped",
		"q=absent":                        "",
	} {
		var got []string
		for cursor := ""; ; {
			page := key.Read("/search?limit=1&" + query + cursor)
			got = append(got, page.Texts("results.#.event.id")...)
			cursor = "&cursor=" + page.Value("next_cursor").Str
			if cursor == "&cursor=" {
				break
			}
		}
		assert.ElementsMatch(t, strings.Fields(want), got, query)
		assert.True(t, slices.IsSortedFunc(got, func(a, b string) int { return slices.Index(order, a) - slices.Index(order, b) }), "%s: %v", query, got)
	}
	key.Send(event("older").In("e").At("2026-05-02T00:00:00Z"), event("newer").In("e").At("2026-05-01T00:00:00Z"))
	assert.Equal(t, []string{"newer", "older"}, key.Read("/search?until=2026-06-01").Texts("results.#.event.id"), "by arrival")

	assert.Less(t, len(key.Read("/search?since=2026-06-06&preview=true").Body), 2000)
	assert.Equal(t, key.Tenant, server.Dashboard(t).Read("/search?tenant="+key.Tenant).Text("results.0.tenant_id"))
	for _, bad := range []string{"label=env", "type=tool", "cursor=AAAA"} {
		key.Get("/search?" + bad).Expect(400)
	}
}
