//go:build schemathesis

package schemathesis

import (
	"net/http"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

// stored maps the start of a documented path to the values of its parameters that name something.
type stored map[string]map[string]string

// storeRuns fills the key's tenant with what the routes that only read can find.
func storeRuns(t *testing.T, key apitest.Key) stored {
	failed := apitest.Turn{Trace: "failed", Conversation: "chat", User: "ada", Question: "Refund A1", Order: "A1", Error: "no such order"}
	well := apitest.Turn{Trace: "well", Conversation: "chat", User: "ada", Minute: 1, Question: "Refund A1", Order: "A2", Answer: "Done"}
	node := apitest.NewEvent("node").Of("tool.result").With("payload", apitest.Object{
		"duration_ms": 5, "workload": apitest.Object{"name": "Mailer", "logic_id": "logic", "node": apitest.Object{"name": "draft"}},
	})
	key.SendBatch(append(append(failed.Events(), well.Events()...), node))
	groups := key.ReadUntil("/failures", func(r apitest.Reply) bool { return r.Has("failures.0") })
	script := func(page string) map[string]string {
		found := regexp.MustCompile(`([\w.-]+\.js)"`).FindSubmatch(key.Read(page).Body)
		require.NotNil(t, found, page)
		return map[string]string{"asset": string(found[1])}
	}
	return stored{
		"/sessions/":      {"sessionId": failed.Trace},
		"/workflows/":     {"traceId": failed.Trace, "eventId": "failed-1"},
		"/stored-events/": {"eventId": "failed-1"},
		"/conversations/": {"conversationId": failed.Conversation},
		"/workloads/":     {"logicId": "logic"},
		"/failures/":      {"id": groups.Text("failures.0.id")},
		"/dashboard/":     script("/dashboard"),
		"/docs/":          script("/docs"),
	}
}

// storeSettings creates one of each thing that a route can change or delete.
func storeSettings(t *testing.T, server *apitest.Server, key apitest.Key) stored {
	admin, other := server.Admin(t), server.NewTenant(t)
	webhook := func() string {
		return key.Post("/webhooks", apitest.Object{"target_url": server.Query[0] + "/livez"}).Expect(http.StatusCreated).Text("id")
	}
	id := func(created apitest.Reply, path string) map[string]string {
		return map[string]string{"id": created.Text(path)}
	}
	hook := webhook()
	rule := apitest.Object{"name": "Failures", "query": apitest.Object{"measures": []string{"failure_rate"}}, "above": 0.05}
	return stored{
		"/webhooks/":       {"id": hook, "deliveryId": key.Post("/webhooks/"+hook+"/test", nil).Text("deliveries.0.delivery_id")},
		"/alerts/":         id(key.Post("/alerts", rule), "id"),
		"/admin/webhooks/": {"id": webhook()},
		"/admin/keys/":     {"id": other.ID},
		"/admin/projects/": id(admin.Post("/admin/projects", apitest.Object{"tenantId": other.Tenant, "name": "Shop"}), "project.id"),
		"/admin/members/":  id(admin.Post("/admin/members", apitest.Object{"tenantId": other.Tenant, "email": "ada@example.com", "role": "viewer"}), "member.id"),
		"/admin/erasures/": id(admin.Post("/admin/erasures", apitest.Object{"tenantId": other.Tenant, "sessionId": "ses"}), "erasure.id"),
	}
}
