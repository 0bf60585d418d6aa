package blackbox

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

func TestKeyLifeCycle(t *testing.T) {
	t.Parallel()
	admin, tenant := server.Admin(t), apitest.Unique("tenant")
	plain := admin.Post("/admin/keys", object{"tenantId": tenant}).Expect(http.StatusCreated)
	assert.Equal(t, plain.Text("key")[:12], plain.Text("keyPrefix"))
	assert.Equal(t, `["default","",["read","write"],false]`, plain.Raw("[projectId,label,scopes,signingEnabled]"))

	signing := admin.Post("/admin/keys", object{
		"tenantId": tenant, "label": "planner", "scopes": []string{"write"}, "hmacSecret": secret, "rateLimitRpm": 7,
	}).Expect(http.StatusCreated)
	assert.Equal(t, `["planner",["write"],true,7]`, signing.Raw("[label,scopes,signingEnabled,rateLimitRpm]"))

	id := plain.Text("id")
	assert.JSONEq(t, `{"ok":true,"message":"API key revoked","id":"`+id+`"}`, string(admin.Delete("/admin/keys/"+id).Expect(http.StatusOK).Body))
	again := admin.Delete("/admin/keys/" + id).Expect(http.StatusConflict)
	assert.Equal(t, "API key is already revoked", again.Text("error"))

	list := admin.Read("/admin/keys")
	assert.Equal(t, fmt.Sprintf(`[[%q,true,null],[%q,false,%q]]`, signing.Text("id"), id, again.Text("revokedAt")),
		list.Raw(`keys.#(tenantId=="`+tenant+`")#.[id,active,revokedAt]`))
	for _, hidden := range []string{plain.Text("key"), signing.Text("key"), secret} {
		assert.NotContains(t, string(list.Body), hidden)
	}

	for _, unknown := range []string{"00000000-0000-4000-8000-000000000000", "no-uuid"} {
		assert.Equal(t, "API key not found", admin.Delete("/admin/keys/"+unknown).Expect(http.StatusNotFound).Text("error"))
	}
}

func TestBadKeyRequestsAreNamed(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ body, cause string }{
		{`{}`, "tenantId"},
		{`{"tenantId":""}`, "tenantId"},
		{`{"tenantId":1}`, "tenantId"},
		{`{"tenantId":"a\u0000"}`, "tenantId"},
		{`{"tenantId":"t","label":"a\u0000"}`, "label"},
		{`{"tenantId":"t","scopes":["admin"]}`, "scopes"},
		{`{"tenantId":"t","scopes":"read"}`, "scopes"},
		{`{"tenantId":"t","projectId":"no-such"}`, "project"},
		{`{"tenantId":"t","rateLimitRpm":-1}`, "rateLimitRpm"},
		{`{"tenantId":"t","rateLimitRpm":99999999999}`, "rateLimitRpm"},
		{`{"tenantId":"t","keyHash":"abc"}`, "keyHash"},
		{`{"tenantId":`, "JSON"},
	} {
		reply := server.Admin(t).Post("/admin/keys", c.body).Expect(http.StatusBadRequest)
		assert.Regexp(t, "(?i)"+c.cause, string(reply.Body), c.body)
	}
}

func TestKeyWithNoScopesCanDoNothing(t *testing.T) {
	t.Parallel()
	key := server.NewKey(t, object{"scopes": []string{}})
	key.Post("/events", event("e")).Expect(http.StatusForbidden)
	key.Get("/sessions").Expect(http.StatusUnauthorized)
}

func TestKeyIsTakenOverByItsHash(t *testing.T) {
	t.Parallel()
	raw := unknownKey()
	c := server.Client(t, raw)
	// An earlier refusal must not be remembered.
	c.Pod(0).Post("/events", event("e")).Expect(http.StatusUnauthorized)

	request := object{"tenantId": apitest.Unique("tenant"), "keyHash": fmt.Sprintf("%x", sha256.Sum256([]byte(raw))), "keyPrefix": raw[:12]}
	created := server.Admin(t).Post("/admin/keys", request).Expect(http.StatusCreated)
	assert.Equal(t, raw[:12], created.Text("keyPrefix"))
	assert.False(t, created.Has("key"))

	c.Pod(0).Send(event("e"))
	assert.Equal(t, request["tenantId"], c.Read("/sessions/ses").Text("tenant_id"))

	request["tenantId"] = apitest.Unique("another")
	server.Admin(t).Post("/admin/keys", request).Expect(http.StatusConflict)
}

func TestDeadLettersAreListedAndReplayedWhenThereAreNone(t *testing.T) {
	t.Parallel()
	admin := server.Admin(t)
	assert.JSONEq(t, `{"dead_letters":[],"total":0}`, string(admin.Read("/admin/dead-letters?limit=10").Body))
	assert.JSONEq(t, `{"replayed":0}`, string(admin.Post("/admin/dead-letters/replay", nil).Expect(http.StatusOK).Body))
}

func TestASlipInASettingIsRefusedByName(t *testing.T) {
	t.Parallel()
	admin := server.Admin(t)
	key, project := server.NewProject(t, nil)
	url, _ := receiver(t)
	hook := "/webhooks/" + key.Post("/webhooks", object{"target_url": url}).Text("id")
	for _, c := range []struct{ method, path, body, want string }{
		{"POST", "/admin/keys", `{"tenantId":"a","scope":["read"],"project_id":"p"}`,
			`"project_id", "scope" are not among the fields hmacSecret, keyHash, keyPrefix, label, projectId, rateLimitRpm, scopes, tenantId`},
		{"POST", "/admin/keys", `{"tenantId":"a","Scopes":["read"]}`, `"Scopes" is not one of the fields`},
		{"POST", "/admin/keys", `{"tenantId":"a","scopes":["read"],"scopes":["read","write"]}`, `"scopes" is given twice`},
		{"POST", "/admin/keys", `{"tenantId":"a","scopes":null}`, "scopes must be an array"},
		{"POST", "/admin/keys", `{"tenantId":"a","projectId":""}`, "projectId must be the id of a project"},
		{"POST", "/admin/keys", `{"tenantId":"a","hmacSecret":""}`, "hmacSecret must be a string that is not empty"},
		{"POST", "/admin/keys", `{"tenantId":"a"},"scopes":["read"]}`, "byte offset 16"},
		{"POST", "/admin/keys", `{"a":0,"b":0,"c":0,"d":0,"e":0,"f":0,"g":0,"h":0,"i":0,"j":0,"k":0}`, `"j" and 1 more are not among`},
		{"DELETE", "/admin/keys/" + key.ID, `{"keepWebhooks":true}`, `takes no fields, and was given "keepWebhooks"`},
		{"POST", "/admin/projects", `{"tenantId":"a","quota":1}`, `"quota" is not one of the fields eventQuota,`},
		{"PATCH", project, `{"eventQuota":1,"eventQuota":null}`, `"eventQuota" is given twice`},
		{"PUT", project + "/redaction", `{"patterns":[{"name":"a","regex":"a"},{"name":"b","regex":"b","flags":"i"}]}`,
			`"flags" in patterns[1] is not one of the fields name, regex`},
		{"PUT", project + "/redaction", `{"patterns":[{"name":"a","regex":"a","regex":"b"}]}`, `"regex" is given twice`},
		{"PUT", project + "/redaction", `{"patterns":[{"name":"a","regex":"\bpin"}]}`, `write \\b for a word boundary`},
		{"POST", "/admin/erasures", `{"tenantId":"a","wholeTenant":true,"session_id":"s"}`, `"session_id" is not one of the fields sessionId,`},
		{"POST", "/admin/dead-letters/replay", `{"tenantId":"a"}`, "takes no fields"},
		{"PATCH", "/admin" + hook, `{"enable":false}`, `"enable" is not one of the fields enabled`},
		{"POST", "/webhooks", `{"target_url":"` + url + `","events":["task.failed"]}`, `"events" is not one of the fields enabled, event_types, filters, format, target_url`},
		{"POST", "/webhooks", `{"target_url":"` + url + `","event_types":null}`, "event_types must be a list"},
		{"POST", hook + "/redeliver", `{"from":"2026-06-05T12:00:00Z"}`, `"from" is not one of the fields since, until`},
		{"DELETE", hook, `{"deliveries":"failed"}`, "takes no fields"},
	} {
		client := key.Client
		if strings.HasPrefix(c.path, "/admin") {
			client = admin
		}
		assert.Contains(t, client.Do(c.method, c.path, c.body).Expect(http.StatusBadRequest).Text("error"), c.want)
	}
	// As the script that takes over another server's keys sends them.
	server.NewKey(t, object{"projectId": nil, "label": nil, "hmacSecret": nil})
}
