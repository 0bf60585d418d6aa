package server

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
)

// The provider is never called: the browser's tests sign in through a real one, and these begin with the session.
const issuer = "http://127.0.0.1:1"

func newPeopleRig(t *testing.T) *rig {
	return newRig(t, "PUBLIC_URL=https://aep.example.com", "OIDC_ISSUER="+issuer, "OIDC_CLIENT_ID=aep", "WEBHOOK_TARGET_ALLOWLIST=127.0.0.1",
		`OIDC_GROUP_ROLES=[{"group":"auditors","allTenants":true,"role":"viewer"}]`)
}

// browser has a session's cookie.
type browser struct {
	t      *testing.T
	cookie string
}

func (p *pod) signIn(name string, ttl time.Duration, groups ...string) browser {
	account := settings.Account{Issuer: issuer, Subject: name, Email: name + "@example.com", Groups: groups}
	cookie, err := p.process.keys.SignIn(p.t.Context(), account, "", ttl)
	require.NoError(p.t, err)
	return browser{p.t, cookie}
}

func (p *pod) setMember(name, tenant, role string) (id any) {
	r := p.post("/admin/members", "admin-token", fmt.Sprintf(`{"tenantId":%q,"email":"%s@example.com","role":%q}`, tenant, name, role))
	require.Equal(p.t, 200, r.status, r.text)
	return r.body["member"].(map[string]any)["id"]
}

// open takes a request as "METHOD path body", and headers as names and values in turn.
func (b browser) open(p *pod, line string, headers ...string) *http.Response {
	parts := append(strings.SplitN(line, " ", 3), "")
	request, err := http.NewRequestWithContext(b.t.Context(), parts[0], p.url+parts[1], strings.NewReader(parts[2]))
	require.NoError(b.t, err)
	request.Header.Set("Cookie", "__Host-aep_session="+b.cookie)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := client.Do(request)
	require.NoError(b.t, err)
	return response
}

func (b browser) call(p *pod, line string, headers ...string) reply {
	return readReply(b.t, b.open(p, line, headers...)) //nolint:bodyclose // by readReply
}

// stream opens one, and returns a channel that closes when the server ends it.
func (b browser) stream(p *pod, query string) <-chan struct{} {
	response := b.open(p, "GET /stream"+query) //nolint:bodyclose // by the goroutine
	require.Equal(b.t, 200, response.StatusCode)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		defer response.Body.Close()
		_, _ = io.Copy(io.Discard, response.Body)
	}()
	return ended
}

func hasEnded(stream <-chan struct{}) func() bool {
	return func() bool {
		select {
		case <-stream:
			return true
		default:
			return false
		}
	}
}

func TestEachRoleMayDoWhatItSaysAndNoMore(t *testing.T) {
	p := newPeopleRig(t).start(all)
	for _, role := range []string{"viewer", "editor", "admin"} {
		p.setMember(role, "acme", role)
	}
	people := []browser{
		p.signIn("nobody", time.Hour), p.signIn("viewer", time.Hour), p.signIn("editor", time.Hour), p.signIn("admin", time.Hour),
		p.signIn("auditor", time.Hour, "auditors"),
	}
	const hook = ` {"target_url":"http://127.0.0.1:1/"}`
	for line, want := range map[string][5]int{
		"GET /sessions":                                 {401, 200, 200, 200, 200},
		"GET /sessions?tenant=globex":                   {401, 403, 403, 403, 200},
		"GET /sessions?token=wrong":                     {401, 401, 401, 401, 401},
		"POST /webhooks" + hook:                         {401, 403, 201, 201, 400},
		"POST /webhooks?tenant=globex" + hook:           {401, 403, 403, 403, 403},
		`POST /admin/keys {"tenantId":"acme"}`:          {401, 403, 403, 201, 403},
		`POST /admin/projects {"tenantId":"acme"}`:      {401, 403, 403, 201, 403},
		"GET /admin/changes":                            {401, 403, 403, 200, 403},
		"GET /admin/dead-letters":                       {401, 403, 403, 403, 403},
		"POST /events " + event("by-cookie", "s", "no"): {401, 401, 401, 401, 401},
	} {
		for i, person := range people {
			assert.Equal(t, want[i], person.call(p, line).status, "person %d: %s", i, line)
		}
	}

	admin, create := people[3], `POST /admin/keys {"tenantId":"acme"}`
	assert.Equal(t, 401, admin.call(p, create, "Authorization", "Bearer wrong").status)
	assert.Equal(t, 403, admin.call(p, create, "Sec-Fetch-Site", "same-site", "Origin", "https://blog.example.com").status)
	assert.Equal(t, 403, admin.call(p, create, "Origin", "https://blog.example.com").status, "from a browser without Sec-Fetch-Site")
	assert.Equal(t, 201, admin.call(p, create, "Origin", "https://aep.example.com").status)
}

// The routes are those of the OpenAPI document, so one that is added with the wrong guard fails here.
func TestEveryRouteTakesTheRoleOfItsKind(t *testing.T) {
	p := newPeopleRig(t).start(all)
	p.setMember("viewer", "acme", "viewer")
	p.setMember("editor", "acme", "editor")
	viewer, editor := p.signIn("viewer", time.Hour), p.signIn("editor", time.Hour)
	refuses := func(person browser, line string) bool {
		response := person.open(p, line)
		defer response.Body.Close()
		return response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden
	}
	paths := p.get("/openapi.json", "").body["paths"].(map[string]any)
	require.Contains(t, paths, "/query")
	placeholder := regexp.MustCompile(`{\w+}`)
	for path, item := range paths {
		for method, operation := range item.(map[string]any) {
			operation, isOperation := operation.(map[string]any)
			security := fmt.Sprint(operation["security"])
			if !isOperation || security == "[]" || path == "/auth/owner" { // only aep dev has an owner
				continue
			}
			line := strings.ToUpper(method) + " " + placeholder.ReplaceAllString(path, "x")
			isRead := operation["security"] == nil
			isEdit := strings.Contains(security, "signIn") && !strings.HasPrefix(path, "/admin/")
			assert.True(t, !isRead || method == "get" || path == "/query" || path == "/alerts/preview", "%s changes something", line)
			assert.Equal(t, !isRead, refuses(viewer, line+"?tenant=acme"), "viewer: %s", line)
			assert.Equal(t, !isRead && !isEdit, refuses(editor, line+"?tenant=acme"), "editor: %s", line)
			assert.True(t, refuses(editor, line+"?tenant=globex"), "another tenant: %s", line)
		}
	}
}

func TestAScoreCarriesThePersonWhoGaveIt(t *testing.T) {
	r := newPeopleRig(t)
	p := r.start(Query)
	r.start(Consumer)
	p.setMember("eve", "acme", "editor")
	eve, give := p.signIn("eve", time.Hour), `POST /scores {"trace_id":"t","name":"thumbs","value":1}`
	assert.Equal(t, 403, eve.call(p, give, "Sec-Fetch-Site", "cross-site").status)
	require.Equal(t, 202, eve.call(p, give, "Sec-Fetch-Site", "same-origin").status)
	eventually(t, "the score is listed with its author", func() bool {
		return strings.Contains(eve.call(p, "GET /scores").text, `"author":"eve@example.com","author_kind":"person"`)
	})
}

func TestAnAdminSeesAndChangesNothingOfAnotherTenant(t *testing.T) {
	r := newPeopleRig(t)
	p := r.start(all)
	p.setMember("ada", "acme", "admin")
	ada := p.signIn("ada", time.Hour)
	made := func(path, body, within string) map[string]any {
		r := p.post(path, "admin-token", body)
		require.Less(t, r.status, 300, r.text)
		if within != "" {
			return r.body[within].(map[string]any)
		}
		return r.body
	}
	member := p.setMember("gus", "globex", "admin")
	key := made("/admin/keys", `{"tenantId":"globex"}`, "")
	project := made("/admin/projects", `{"tenantId":"globex"}`, "project")["id"]
	erasure := made("/admin/erasures", `{"tenantId":"globex","sessionId":"gone"}`, "erasure")["id"]
	p.deliver(key["key"].(string), events(0, 3)...)
	r.awaitStored(3)
	hook := made("/webhooks?tenant=globex", `{"target_url":"http://127.0.0.1:1/"}`, "")["id"]
	require.Equal(t, 200, p.call("PUT", "/admin/projects/default/redaction?tenant=globex", "admin-token", `{"fields":["pin"]}`).status)
	require.Equal(t, 200, p.call("PATCH", "/admin/projects/default", "admin-token", `{"tenantId":"globex","retentionDays":9}`).status)
	assert.Contains(t, ada.call(p, `PATCH /admin/projects/default {"tenantId":"acme","retentionDays":7}`).text, `"tenantRetentionDays":{"acme":7}`)

	for _, list := range []string{"admin/keys", "admin/projects", "admin/redaction", "admin/webhooks", "admin/members", "admin/changes", "tenants", "sessions"} {
		reply := ada.call(p, "GET /"+list)
		assert.Equal(t, 200, reply.status, list)
		assert.NotContains(t, reply.text, "globex", list)
	}
	assert.Contains(t, ada.call(p, "GET /admin/projects/default").text, `"usage":0`)
	for line, want := range map[string]int{
		`POST /admin/keys {"tenantId":"globex"}`:                                           403,
		fmt.Sprintf(`POST /admin/keys {"tenantId":"acme","projectId":%q}`, project):        400,
		fmt.Sprint("DELETE /admin/keys/", key["id"]):                                       404,
		`POST /admin/projects {"tenantId":"globex"}`:                                       403,
		fmt.Sprint("GET /admin/projects/", project):                                        404,
		fmt.Sprint("PATCH /admin/projects/", project, " {}"):                               404,
		fmt.Sprint("DELETE /admin/projects/", project):                                     404,
		fmt.Sprint("PUT /admin/projects/", project, "/redaction {}"):                       404,
		`PATCH /admin/projects/default {"tenantId":"globex","retentionDays":1}`:            403,
		"GET /admin/projects/default/redaction?tenant=globex":                              403,
		"PUT /admin/projects/default/redaction?tenant=globex {}":                           403,
		`POST /admin/erasures {"tenantId":"globex","wholeTenant":true}`:                    403,
		fmt.Sprint("GET /admin/erasures/", erasure):                                        404,
		fmt.Sprint("PATCH /admin/webhooks/", hook, ` {"enabled":false}`):                   404,
		fmt.Sprint("DELETE /admin/webhooks/", hook):                                        404,
		fmt.Sprint("DELETE /webhooks/", hook):                                              404,
		`POST /admin/members {"tenantId":"globex","email":"a@example.com","role":"admin"}`: 403,
		fmt.Sprint("DELETE /admin/members/", member):                                       404,
		"GET /admin/changes?tenant=globex":                                                 403,
	} {
		assert.Equal(t, want, ada.call(p, line).status, line)
	}
	own := ada.call(p, `POST /admin/erasures {"tenantId":"acme","sessionId":"a-private-id"}`).body["erasure"].(map[string]any)["id"]
	assert.Equal(t, 200, ada.call(p, fmt.Sprint("GET /admin/erasures/", own)).status)
	assert.NotContains(t, ada.call(p, "GET /admin/changes").text, "a-private-id")
}

func TestASessionHoldsAcrossPodsAndEndsOnAllOfThem(t *testing.T) {
	r := newPeopleRig(t)
	a, b := r.start(all), r.start(Query)
	a.setMember("ada", "acme", "viewer")
	inGlobex := a.setMember("ada", "globex", "viewer")
	ada := a.signIn("ada", time.Hour)
	ofAcme, ofGlobex := ada.stream(b, ""), ada.stream(b, "?tenant=globex")

	require.Equal(t, 200, a.call("DELETE", fmt.Sprint("/admin/members/", inGlobex), "admin-token", "").status)
	eventually(t, "the stream of the lost tenant ends", hasEnded(ofGlobex))
	assert.False(t, hasEnded(ofAcme)())

	b.postgres.cut()
	assert.Equal(t, 200, ada.call(b, "GET /whoami").status, "without Postgres")
	b.postgres.restore()

	signedOut := ada.call(a, "POST /auth/sign-out")
	assert.Equal(t, "__Host-aep_session=; Path=/; Max-Age=0; HttpOnly; Secure; SameSite=Lax", signedOut.header.Get("Set-Cookie"))
	assert.Equal(t, 401, ada.call(a, "GET /whoami").status)
	eventually(t, "the other stream ends", hasEnded(ofAcme))
	assert.Equal(t, 401, ada.call(b, "GET /whoami").status)

	brief := a.signIn("ada", time.Hour)
	stream := brief.stream(b, "?lag=true")
	r.exec(`UPDATE sign_ins SET groups = groups, expires_at = now() + interval '1 second'`)
	eventually(t, "the session expires", hasEnded(stream))
	assert.Equal(t, 401, brief.call(b, "GET /whoami").status)
}

func TestKeysWorkWhileTheProviderIsDown(t *testing.T) {
	p := newPeopleRig(t).start(Query)
	assert.Equal(t, 200, p.get("/whoami", p.newKey("")).status)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, p.url+"/auth/sign-in?view=//elsewhere.example", nil)
	require.NoError(t, err)
	response, err := client.Transport.RoundTrip(request) // follows no redirect
	require.NoError(t, err)
	defer response.Body.Close()
	assert.Equal(t, "https://aep.example.com/dashboard?problem=provider", response.Header.Get("Location"))
}
