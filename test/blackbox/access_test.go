package blackbox

import (
	"crypto/rand"
	"encoding/hex"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

var readRoutes = []string{
	"/sessions", "/sessions/ses", "/sessions/ses/events", "/sessions/ses/tree", "/sessions/ses/export",
	"/workflows", "/workflows/trc", "/workflows/trc/graph", "/metrics", "/rejections",
}

func unknownKey() string {
	random := make([]byte, 24)
	rand.Read(random)
	return "aep_" + hex.EncodeToString(random)
}

func TestWritesNeedAKeyWithTheWriteScope(t *testing.T) {
	t.Parallel()
	reader := server.NewKey(t, object{"scopes": []string{"read"}})
	for _, path := range []string{"/events", "/v1/events", "/events/batch", "/v1/events/batch"} {
		// The body is broken, to show that the key is checked first.
		refusal := func(credential string) string {
			return server.Client(t, credential).Post(path, "[{").Expect(http.StatusUnauthorized).Text("error")
		}
		assert.Equal(t, "API key required", refusal(""))
		for _, credential := range []string{unknownKey(), server.AdminToken, server.DashboardToken, server.MetricsToken} {
			assert.Equal(t, "Invalid API key", refusal(credential))
		}
		assert.JSONEq(t, `{"error":"Insufficient scope — key requires 'write' permission","granted":["read"]}`,
			string(reader.Post(path, event("e")).Expect(http.StatusForbidden).Body))
	}
	assert.Equal(t, "[0,0]", reader.Read("/metrics").Raw("[received,accepted]"))
}

func TestReadsNeedAKeyWithTheReadScope(t *testing.T) {
	t.Parallel()
	writer := server.NewKey(t, object{"scopes": []string{"write"}})
	writer.Send(event("e"))
	for _, path := range slices.Concat(readRoutes, []string{"/stream", "/sessions?limit=0"}) {
		for _, credential := range []string{"", unknownKey(), writer.Raw, server.AdminToken, server.MetricsToken} {
			reply := server.Client(t, credential).Get(path).Expect(http.StatusUnauthorized)
			assert.Equal(t, "Authentication required", reply.Text("error"))
		}
	}
}

func TestWhereCredentialsGo(t *testing.T) {
	t.Parallel()
	key, anonymous := server.NewTenant(t), server.Client(t, "")
	inHeader := anonymous.With("X-API-Key", key.Raw)
	inHeader.Send(event("e"))
	assert.Equal(t, []string{"e"}, timeline(inHeader, ""))
	assert.Equal(t, []string{"e"}, timeline(anonymous, "?tenant="+key.Tenant+"&token="+server.DashboardToken))

	anonymous.Get("/sessions?token=" + key.Raw).Expect(http.StatusUnauthorized)
	anonymous.Post("/events?token="+key.Raw, event("f")).Expect(http.StatusUnauthorized)
	anonymous.Get("/admin/keys?token=" + server.AdminToken).Expect(http.StatusUnauthorized)
}

func TestAdminAndMetricsTakeOnlyTheirOwnTokens(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	for _, credential := range []string{"", "wrong", key.Raw, server.DashboardToken, server.MetricsToken} {
		c := server.Client(t, credential)
		for _, reply := range []apitest.Reply{
			c.Get("/admin/keys"), c.Post("/admin/keys", object{"tenantId": "x"}), c.Delete("/admin/keys/" + key.ID),
			c.Get("/admin/dead-letters"), c.Post("/admin/dead-letters/replay", nil),
		} {
			assert.Equal(t, "Invalid admin token", reply.Expect(http.StatusUnauthorized).Text("error"))
		}
	}
	for _, credential := range []string{"", "wrong", key.Raw, server.DashboardToken, server.AdminToken} {
		for _, base := range slices.Concat(server.Ingest, server.Query) {
			server.Client(t, credential).At(base).Get("/metrics/prometheus").Expect(http.StatusUnauthorized)
		}
	}
}

func TestNewKeyWorksAtOnceOnEveryPod(t *testing.T) {
	t.Parallel()
	for pod := range 4 {
		server.NewTenant(t).Pod(pod).Send(event("e"))
		server.NewTenant(t).Pod(pod).Read("/sessions")
	}
}

func TestRevokedKeyStops(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	sibling := server.NewKey(t, object{"tenantId": key.Tenant})
	key.Send(event("a"), event("b"))
	key.Read("/sessions")
	here, there, siblings := key.Pod(0).Stream("/stream?type=tool.called"), key.Pod(1).Stream("/stream"), sibling.Stream("/stream?type=tool.called")

	server.Admin(t).Pod(0).Delete("/admin/keys/" + key.ID).Expect(http.StatusOK)

	key.Pod(0).Get("/sessions").Expect(http.StatusUnauthorized)
	sibling.Send(event("after").Of("tool.called"))
	assert.Empty(t, here.Rest())
	assert.Equal(t, []string{"after"}, siblings.EventIDs(1))

	there.Rest()
	key.Pod(1).Get("/sessions").Expect(http.StatusUnauthorized)
	for pod := range 2 {
		reply := apitest.Await(t,
			func() apitest.Reply { return key.Pod(pod).Post("/events", event("a")) },
			func(r apitest.Reply) bool { return r.Status != http.StatusOK })
		assert.Equal(t, "API key has been revoked", reply.Expect(http.StatusUnauthorized).Text("error"))
	}
}
