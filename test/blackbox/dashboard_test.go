package blackbox

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

func TestDashboardPageNeedsNoCredentialAndNoOtherHost(t *testing.T) {
	t.Parallel()
	anyone := server.Client(t, "")
	page := anyone.Get("/dashboard").Expect(http.StatusOK)
	assert.Equal(t, page.Body, anyone.Get("/dashboard.html").Expect(http.StatusOK).Body)
	assert.Contains(t, page.Header.Get("Content-Security-Policy"), "default-src 'none'; script-src 'self';")
	assert.Equal(t, "no-referrer", page.Header.Get("Referrer-Policy"))

	links := regexp.MustCompile(`(?:src|href)="([^"]*)"`).FindAllSubmatch(page.Body, -1)
	require.NotEmpty(t, links)
	for _, link := range links {
		path, relative := strings.CutPrefix(string(link[1]), ".")
		require.True(t, relative, path)
		file := anyone.With("Accept-Encoding", "gzip").Get(path).Expect(http.StatusOK)
		assert.Contains(t, file.Header.Get("Cache-Control"), "immutable")
		if strings.HasSuffix(path, ".js") && len(file.Body) > 1000 {
			assert.Equal(t, "gzip", file.Header.Get("Content-Encoding"), path)
		}
	}
	assert.NotContains(t, anyone.Get("/dashboard/gone.js").Expect(http.StatusNotFound).Header.Get("Cache-Control"), "immutable")
}

func TestWhoAmIAndTenants(t *testing.T) {
	t.Parallel()
	key, idle := server.NewTenant(t), server.NewTenant(t)
	key.Send(event("a"), event("b").In("other"))

	assert.JSONEq(t, `{"credential":"api_key","tenant_id":"`+key.Tenant+`","scopes":["read","write"]}`, string(key.Read("/whoami").Body))
	assert.JSONEq(t, `{"credential":"dashboard_token","tenant_id":null,"scopes":["read"]}`, string(server.Dashboard(t).Read("/whoami").Body))
	assert.Equal(t, "true", server.Client(t, "wrong").Get("/whoami").Expect(http.StatusUnauthorized).Raw("dashboard_token_set"))

	assert.JSONEq(t, `[{"tenant_id":"`+key.Tenant+`","event_count":2,"session_count":2,"workflow_count":1}]`,
		key.Read("/tenants?tenant="+idle.Tenant).Raw("tenants"), "a key sees only its own")
	all := server.Dashboard(t).Read("/tenants").Texts("tenants.#.tenant_id")
	assert.Subset(t, all, []string{key.Tenant, idle.Tenant})
	assert.IsIncreasing(t, all)
}

func TestActivityCountsWholeHours(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	server.NewTenant(t).Send(event("elsewhere").At("2001-02-03T04:00:00Z"))
	key.Send(
		event("before").At("2001-02-03T03:59:59Z"), event("a").At("2001-02-03T04:00:00Z"),
		event("b").At("2001-02-03T05:59:00+01:00").In("other"), event("c").At("2001-02-03T06:30:00Z").Of("policy.blocked"),
		event("after").At("2001-02-03T07:00:00Z"),
	)
	const window = "/activity?since=2001-02-03T04:30&until=2001-02-03T07:00"
	assert.JSONEq(t, `[{"hour":"2001-02-03T04:00:00.000Z","counts":{"task.updated":2},"failures":0},
		{"hour":"2001-02-03T06:00:00.000Z","counts":{"policy.blocked":1},"failures":0}]`, key.Read(window).Raw("hours"))
	server.Dashboard(t).ReadUntil(window,
		func(r apitest.Reply) bool { return gjson.GetBytes(r.Body, `hours.0.counts.task\.updated`).Int() >= 3 })
	assert.Equal(t, "[]", key.Read("/activity").Raw("hours"))
	assert.Contains(t, key.Get("/activity?since=2001-01-01").Expect(http.StatusBadRequest).Text("message"), "366 days")
}

func TestListsCarryPreviewsAndTheWholeEventIsOneReadAway(t *testing.T) {
	t.Parallel()
	const id = "team/a b#1%20?x"
	key := server.NewTenant(t)
	stream := key.Stream("/stream?preview=true")
	small := event("small").At(minute(2)).In("other")
	large := event(id).At(minute(1)).WithRaw("payload", `{"image":"`+strings.Repeat("é", 250_000)+`needle","n":9007199254740993}`)
	key.Send(large)
	frame := stream.Expect("event.received")
	key.Send(small, event("last").At(minute(3)))

	lines := func(path string) []string {
		return strings.FieldsFunc(string(key.Read(path).Body), func(r rune) bool { return r == '\n' })
	}
	outline := lines("/workflows/trc/outline")
	require.Len(t, outline, 3)
	preview := outline[0]
	assert.Less(t, len(preview), 1000)
	assert.Equal(t, `[true,9007199254740993]`, gjson.Get(preview, "[truncated,payload.n]").Raw)
	assert.Equal(t, preview, frame.Data)
	assert.Equal(t, small.JSON(), outline[1])
	assert.Equal(t, outline[:2], lines("/workflows/trc/outline?limit=2"))

	assert.Equal(t, []string{preview, outline[2]}, lines("/sessions/ses/outline"))
	assert.Equal(t, []string{preview}, lines("/sessions/ses/outline?limit=1"))
	assert.Equal(t, []string{preview}, lines("/sessions/ses/outline?q=needle"), "the search sees what was cut")
	assert.Empty(t, lines("/sessions/unknown/outline"))
	key.Get("/sessions/ses/outline?limit=0").Expect(http.StatusBadRequest)
	key.Get("/workflows/unknown/outline").Expect(http.StatusNotFound)

	path := "/stored-events/" + url.PathEscape(id)
	assert.Equal(t, large.JSON(), string(key.Read(path).Body))
	assert.Equal(t, id, server.Dashboard(t).Read(path+"?tenant="+key.Tenant).Text("id"))
	server.Dashboard(t).Get(path).Expect(http.StatusBadRequest)
	server.NewTenant(t).Get(path).Expect(http.StatusNotFound)
}

func TestStreamReportsLagButNotOtherTenantsCounts(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	measured := func(stream *apitest.Stream) gjson.Result {
		for range 3 {
			if lag := gjson.Parse(stream.Expect("ingest.lag").Data); lag.Get("seconds").Type == gjson.Number {
				return lag
			}
		}
		require.FailNow(t, "the lag stayed unknown")
		return gjson.Result{}
	}
	assert.False(t, measured(key.Stream("/stream?lag=true")).Get("events").Exists())
	assert.True(t, measured(server.Dashboard(t).Stream("/stream?lag=true&tenant="+key.Tenant)).Get("events").Exists())
}
