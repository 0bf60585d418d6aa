package server

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyEditorsSeeWhatPostsToSlack(t *testing.T) {
	r := newPeopleRig(t)
	p := r.start(Query)
	made := func(path, body string) map[string]any {
		reply := p.post(path, "admin-token", body)
		require.Equal(t, 201, reply.status, reply.text)
		return reply.body
	}
	hook := func(format string) any {
		return made("/webhooks?tenant=acme", `{"target_url":"http://127.0.0.1:1/secret?too","enabled":false,"format":"`+format+`"}`)["id"]
	}
	slack, plain, plainAtSlack := hook("slack"), hook("json"), hook("json")
	r.exec(fmt.Sprintf(`UPDATE webhooks SET target_url = 'https://Hooks.Slack.com/secret?too' WHERE id = '%s'`, plainAtSlack))

	byKey := func(scopes string) func(string) reply {
		key := made("/admin/keys", `{"tenantId":"acme","scopes":`+scopes+`}`)["key"].(string)
		return func(path string) reply { return p.get(path, key) }
	}
	byPerson := func(name, tenant, role string, groups ...string) func(string) reply {
		p.setMember(name, tenant, role)
		person := p.signIn(name, time.Hour, groups...)
		return func(path string) reply { return person.call(p, "GET "+path) }
	}
	for name, reader := range map[string]struct {
		get  func(path string) reply
		rest string
	}{
		"a key with both scopes":      {byKey(`["read","write"]`), "/secret?too"},
		"an editor":                   {byPerson("eve", "acme", "editor"), "/secret?too"},
		"a read-only key":             {byKey(`["read"]`), ""},
		"a viewer":                    {byPerson("val", "acme", "viewer"), ""},
		"an editor of another tenant": {byPerson("gus", "globex", "editor", "auditors"), ""},
	} {
		list := reader.get("/webhooks").text
		for id, want := range map[any]string{
			slack: "http://127.0.0.1:1" + reader.rest, plainAtSlack: "https://Hooks.Slack.com" + reader.rest, plain: "http://127.0.0.1:1/secret?too",
		} {
			assert.Equal(t, want, reader.get(fmt.Sprint("/webhooks/", id)).body["target_url"], name)
			assert.Contains(t, list, fmt.Sprintf(`"id":%q,"tenant_id":"acme","target_url":%q`, id, want), name)
		}
	}
}

func TestAChangeIsLoggedThoughItsLastStepFails(t *testing.T) {
	r := newRig(t, "WEBHOOK_TARGET_ALLOWLIST=127.0.0.1")
	p := r.start(Query)
	key := p.post("/admin/keys", "admin-token", `{"tenantId":"acme"}`).body
	require.Equal(t, 201, p.post("/webhooks", key["key"].(string), `{"target_url":"http://127.0.0.1:1/"}`).status)

	r.exec(`ALTER TABLE tenant_members RENAME TO hidden`) // the keyring cannot be refreshed
	assert.GreaterOrEqual(t, p.call("DELETE", fmt.Sprint("/admin/keys/", key["id"]), "admin-token", "").status, 500)
	r.exec(`ALTER TABLE hidden RENAME TO tenant_members`)

	r.exec(`ALTER TABLE erasures ADD CHECK (false)`) // an erasure reaches only Kafka
	assert.Equal(t, 503, p.post("/admin/erasures", "admin-token", `{"tenantId":"acme","sessionId":"s"}`).status)

	assert.Regexp(t, `erasure.requested.*of a session, not confirmed.*webhook.changed.*key.revoked`, p.get("/admin/changes", "admin-token").text)
}
