package blackbox

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

func TestWithoutAProviderNobodySignsIn(t *testing.T) {
	t.Parallel()
	anyone := server.Client(t, "")
	anyone.Get("/auth/sign-in").Expect(http.StatusNotFound)
	anyone.Get("/auth/callback?code=a&state=b").Expect(http.StatusNotFound)
	server.Admin(t).Post("/auth/owner", nil).Expect(http.StatusNotFound)
	anyone.Post("/auth/sign-out", nil).Expect(http.StatusNoContent)
}

func TestAMemberIsAddedOnceChangedAndRemoved(t *testing.T) {
	t.Parallel()
	admin, tenant := server.Admin(t), apitest.Unique("tenant")
	set := func(email, role string) apitest.Reply {
		return admin.Post("/admin/members", object{"tenantId": tenant, "email": email, "role": role})
	}
	id := set("Ada@Example.com", "viewer").Expect(http.StatusOK).Text("member.id")
	assert.Equal(t, id, set("ada@example.com", "admin").Expect(http.StatusOK).Text("member.id"))
	assert.Contains(t, set("ada@example.com", "none").Expect(http.StatusBadRequest).Text("error"), "role must be")
	assert.Contains(t, set("Ada <ada@example.com>", "admin").Expect(http.StatusBadRequest).Text("error"), "email must be")
	assert.JSONEq(t, `[["ada@example.com","admin"]]`, admin.Read("/admin/members").Raw(`members.#(tenantId=="`+tenant+`")#.[email,role]`))
	admin.Delete("/admin/members/" + id).Expect(http.StatusOK)
	admin.Delete("/admin/members/" + id).Expect(http.StatusNotFound)
}

func TestAProjectIsDeletedOnceItsKeysAreRevokedAndEachChangeIsLogged(t *testing.T) {
	t.Parallel()
	admin := server.Admin(t)
	key, path := server.NewProject(t, object{"name": "Bot"})
	projectID := admin.Read(path).Text("project.id")
	key.Send(event("kept"))
	admin.Do(http.MethodPatch, path, object{"retentionDays": 7}).Expect(http.StatusOK)
	admin.Do(http.MethodPut, path+"/redaction", object{"patterns": []object{{"name": "n", "regex": "hunter2"}}}).Expect(http.StatusOK)
	admin.Delete(path).Expect(http.StatusConflict)
	admin.Delete("/admin/projects/default").Expect(http.StatusConflict)
	admin.Delete("/admin/keys/" + key.ID).Expect(http.StatusOK)
	admin.Delete(path).Expect(http.StatusNoContent)
	admin.Get(path).Expect(http.StatusNotFound)
	admin.Post("/admin/keys", object{"tenantId": key.Tenant, "projectId": projectID}).Expect(http.StatusBadRequest)
	assert.Equal(t, 1, server.NewKey(t, object{"tenantId": key.Tenant}).Read("/tenants").Int("tenants.0.event_count"))

	first := admin.Read("/admin/changes?limit=4&tenant=" + key.Tenant)
	rest := admin.Read("/admin/changes?tenant=" + key.Tenant + "&cursor=" + first.Text("next_cursor"))
	assert.Equal(t, []string{"key.created", "project.deleted", "key.revoked", "redaction.changed"}, first.Texts("changes.#.action"))
	assert.Equal(t, []string{"project.changed", "key.created", "project.created"}, rest.Texts("changes.#.action"))
	assert.Equal(t, "admin token", rest.Text("changes.0.author"))
	assert.NotContains(t, string(first.Body), "hunter2")
}
