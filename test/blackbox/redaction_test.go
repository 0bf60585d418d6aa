package blackbox

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

var cloudKey = "AKIA" + strings.Repeat("Z", 16)

// redactedKey makes the key last, since a pod that knows a key knows all that came before it.
func redactedKey(t *testing.T, rules, fields object) apitest.Key {
	t.Helper()
	fields["tenantId"] = apitest.Unique("tenant")
	server.Admin(t).Do(http.MethodPut, "/admin/projects/default/redaction?tenant="+fields["tenantId"].(string), rules).Expect(http.StatusOK)
	return server.NewKey(t, fields)
}

func TestASignedEventIsCheckedAndThenRedacted(t *testing.T) {
	t.Parallel()
	secret := strings.Repeat("s", 32)
	c := redactedKey(t, object{"presets": []string{"credentials"}}, object{"hmacSecret": secret})
	sent := event("e").WithRaw("payload", `{"n":1.0,"out":"\u00e9 \u0041`+cloudKey[1:]+`\n"}`)
	signed, err := aep.Sign([]byte(sent.JSON()), secret)
	require.NoError(t, err)
	c.Send(string(signed))

	stored := c.Read("/sessions/ses/events")
	assert.Equal(t, `{"n":1.0,"out":"\u00e9 [REDACTED]\n"}`, stored.Raw("events.0.payload"))
	assert.JSONEq(t, `{"aep.redacted":[{"rule":"aws","field":"payload.out"}]}`, stored.Raw("events.0.extensions"))

	other := server.NewTenant(t)
	other.Send(sent)
	assert.Contains(t, other.Read("/sessions/ses/events").Text("events.0.payload.out"), cloudKey)
}

func TestSpansAreRedacted(t *testing.T) {
	t.Parallel()
	c := redactedKey(t, object{"presets": []string{"aws"}, "fields": []string{"ai.request.headers.*"}}, object{})
	c.With("Content-Type", "application/json").Post("/v1/traces", `{"resourceSpans":[{"scopeSpans":[{"spans":[
		{"traceId":"`+spanTrace+`","spanId":"0000000000000001","name":"use `+cloudKey+`","attributes":[
			{"key":"ai.request.headers.x-team","value":{"stringValue":"hush"}},{"key":"kept","value":{"stringValue":"yes"}}]}]}]}]}`).Expect(http.StatusOK)
	stored := c.Read("/sessions/" + spanTrace + "/events")
	assert.JSONEq(t, `{"ai.request.headers.x-team":"[REDACTED]","kept":"yes"}`, stored.Raw("events.0.payload.span.attributes"))
	assert.NotContains(t, string(stored.Body), cloudKey)
}

func TestTheRejectionLogQuotesNothingUnderRedaction(t *testing.T) {
	t.Parallel()
	c := redactedKey(t, object{"presets": []string{"aws"}}, object{})
	bad := event(cloudKey).Of(cloudKey).With("labels", object{cloudKey: 1}).Without("time")
	assert.Contains(t, string(c.Post("/events", bad).Expect(http.StatusBadRequest).Body), cloudKey)
	log := string(awaitCount(t, c.Client, "/rejections", "total", 1).Body)
	assert.NotContains(t, log, cloudKey)
	assert.Contains(t, log, "required property 'time'")
}

func TestRedactionRulesAreCheckedKeptAndRemoved(t *testing.T) {
	t.Parallel()
	admin := server.Admin(t)
	c, project := server.NewProject(t, nil)
	path := project + "/redaction"
	const rules = `{"fields":["pin"],"patterns":[{"name":"n","regex":"\\d+"}],"presets":["jwt"]}`
	admin.Do(http.MethodPut, path, rules).Expect(http.StatusOK)
	for body, fault := range map[string]string{
		`{"field":["a"]}`:                          "is not one of",
		`{"fields":["a","$.payload.a"]}`:           "fields[1]",
		`{"fields":["session_id"]}`:                "identifies the event",
		`{"patterns":[{"name":"n","regex":"("}]}`:  "RE2",
		`{"patterns":[{"name":"n","regex":"a*"}]}`: "empty text",
		`{"patterns":[{"regex":"a"}]}`:             "needs a name",
		`{"presets":["everything"]}`:               "credentials",
	} {
		assert.Contains(t, admin.Do(http.MethodPut, path, body).Expect(http.StatusBadRequest).Text("error"), fault)
	}
	assert.JSONEq(t, rules, string(admin.Read(path).Body))
	admin.Do(http.MethodPut, path, "null").Expect(http.StatusBadRequest)
	c.Do(http.MethodPut, path, "{}").Expect(http.StatusUnauthorized)
	admin.Get(path + "?tenant=other").Expect(http.StatusBadRequest)
	admin.Get("/admin/projects/default/redaction").Expect(http.StatusBadRequest)
	admin.Get("/admin/projects/none/redaction").Expect(http.StatusNotFound)

	admin.Do(http.MethodPut, path, "{}").Expect(http.StatusOK)
	assert.JSONEq(t, `{"fields":[],"patterns":[],"presets":[]}`, string(admin.Read(path).Body))
}

func TestEveryPodFollowsAChangeOfRules(t *testing.T) {
	t.Parallel()
	c := server.NewTenant(t)
	secret := object{"key": cloudKey}
	for _, rules := range []object{{}, {"presets": []string{"aws"}}, {}} {
		server.Admin(t).Pod(0).Do(http.MethodPut, "/admin/projects/default/redaction?tenant="+c.Tenant, rules).Expect(http.StatusOK)
		for pod := range server.Ingest {
			apitest.Await(t, func() apitest.Reply {
				session := apitest.Unique("ses")
				c.Pod(pod).Send(event(session).In(session).With("payload", secret))
				return c.Read("/sessions/" + session + "/events")
			}, func(r apitest.Reply) bool { return (r.Text("events.0.payload.key") == cloudKey) == (len(rules) == 0) })
		}
	}
}

func TestOfEditsToTheSameRulesOnlyOneIsSaved(t *testing.T) {
	t.Parallel()
	admin, tenant := server.Admin(t), apitest.Unique("tenant")
	path := "/admin/projects/default/redaction?tenant=" + tenant
	listed := func() string {
		return admin.Read("/admin/redaction").Raw(`ruleSets.#(tenantId=="` + tenant + `")#.[projectId,rules.fields,etag]`)
	}
	etag := admin.Read(path).Header.Get("ETag")
	assert.Equal(t, `"none"`, etag)
	assert.Equal(t, "[]", listed())

	for round := range 2 { // first with no rules stored, and then with some
		replies := make([]apitest.Reply, 4)
		var edits sync.WaitGroup
		for i := range replies {
			edits.Go(func() {
				replies[i] = admin.With("If-Match", etag).Do(http.MethodPut, path, object{"fields": []string{fmt.Sprintf("pin%d%d", round, i)}})
			})
		}
		edits.Wait()
		saved := slices.DeleteFunc(replies, func(r apitest.Reply) bool { return r.Status == http.StatusPreconditionFailed })
		require.Len(t, saved, 1)
		etag = saved[0].Expect(http.StatusOK).Header.Get("ETag")
		assert.Equal(t, fmt.Sprintf(`[["default",%s,%q]]`, saved[0].Raw("fields"), etag), listed())
	}
	admin.With("If-Match", "W/"+etag).Do(http.MethodPut, path, "{}").Expect(http.StatusOK)
	assert.Equal(t, "[]", listed())
}
