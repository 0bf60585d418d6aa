package blackbox

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

type hookCall struct {
	header http.Header
	body   []byte
}

// receiver answers with the statuses in turn, and after them with 200.
func receiver(t *testing.T, statuses ...int) (url string, next func() hookCall) {
	calls := make(chan hookCall, 100)
	var seen atomic.Int64
	target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if n := int(seen.Add(1)); n <= len(statuses) {
			w.WriteHeader(statuses[n-1])
		}
		calls <- hookCall{r.Header, body}
	}))
	t.Cleanup(target.Close)
	return target.URL, func() hookCall {
		t.Helper()
		select {
		case call := <-calls:
			return call
		case <-time.After(apitest.Patience):
			require.FailNow(t, "the webhook was not called")
			return hookCall{}
		}
	}
}

func settledDeliveries(t *testing.T, c apitest.Client, id string) apitest.Reply {
	t.Helper()
	return c.ReadUntil("/webhooks/"+id+"/deliveries",
		func(r apitest.Reply) bool { return r.Has("deliveries.0") && !r.Has(`deliveries.#(status=="pending")`) })
}

func TestAWebhookIsSignedRetriedLoggedAndErased(t *testing.T) {
	t.Parallel()
	c := server.NewTenant(t)
	url, next := receiver(t, http.StatusServiceUnavailable)
	created := c.Post("/webhooks", object{"target_url": url, "event_types": []string{"policy.blocked"}}).Expect(http.StatusCreated)
	id := created.Text("id")

	blocked := event("b").Of("policy.blocked").WithRaw("payload", `{"n":9007199254740993}`)
	server.NewTenant(t).Send(blocked)
	c.Send(event("a"), blocked)
	c.Post("/events", blocked).Expect(http.StatusOK)

	first, second := next(), next()
	mac := hmac.New(sha256.New, []byte(created.Text("signing_secret")))
	mac.Write(second.body)
	assert.Equal(t, "hmac-sha256="+base64.StdEncoding.EncodeToString(mac.Sum(nil)), second.header.Get("X-AEP-Signature"))
	assert.Equal(t, blocked.JSON(), gjson.GetBytes(second.body, "event").Raw)
	for header, field := range map[string]string{"X-AEP-Webhook-Id": "webhook_id", "X-AEP-Delivery-Id": "delivery_id", "X-AEP-Event-Type": "event_type"} {
		assert.Equal(t, gjson.GetBytes(second.body, field).String(), first.header.Get(header))
	}

	log := settledDeliveries(t, c.Client, id)
	assert.Equal(t, `[["b","success",2,200,null]]`, log.Raw("deliveries.#.[event_id,status,attempts,last_status_code,last_error]"))
	assert.Equal(t, first.header.Get("X-AEP-Delivery-Id"), log.Text("deliveries.0.id"))
	for _, query := range []string{"?status=failed", "?until=2020-01-01"} {
		assert.Equal(t, "[]", c.Read("/webhooks/"+id+"/deliveries"+query).Raw("deliveries"))
	}

	server.Erase(t, object{"tenantId": c.Tenant, "sessionId": "ses"})
	assert.Equal(t, "[]", c.Read("/webhooks/"+id+"/deliveries").Raw("deliveries"))
}

func TestAFailedSessionCallsItsWebhook(t *testing.T) {
	t.Parallel()
	c := server.NewTenant(t)
	url, next := receiver(t, http.StatusGone)
	id := c.Post("/webhooks", object{"target_url": url, "event_types": []string{"session.failed"}}).Text("id")
	c.Send(event("a").Of("task.created"), event("b").Of("task.failed"), event("c").Of("task.failed"))

	assert.Equal(t, `["session.failed","ses","task.failed"]`, gjson.GetBytes(next().body, "[event_type,session_id,event.type]").Raw)
	assert.Equal(t, `[["failed",1,410]]`, settledDeliveries(t, c.Client, id).Raw("deliveries.#.[status,attempts,last_status_code]"))
}

func TestWebhooksAreManagedByTheirTenantWithBothScopes(t *testing.T) {
	t.Parallel()
	c, other := server.NewTenant(t), server.NewTenant(t)
	url, _ := receiver(t)
	id := c.Post("/v1/webhooks", object{"target_url": url}).Expect(http.StatusCreated).Text("id")
	path := "/webhooks/" + id
	assert.Equal(t, `[["*"],true]`, c.Read(path).Raw("[event_types,enabled]"))
	assert.NotContains(t, string(c.Read("/webhooks").Body), "whsec_")
	assert.Equal(t, []string{id}, server.Dashboard(t).Read("/webhooks?tenant="+c.Tenant).Texts("webhooks.#.id"))
	assert.Contains(t, server.Dashboard(t).Read("/webhooks").Texts("webhooks.#.id"), id)
	server.Dashboard(t).Read(path + "/deliveries")
	server.Dashboard(t).Delete(path).Expect(http.StatusUnauthorized)

	for _, scope := range []string{"read", "write"} {
		half := server.NewKey(t, object{"tenantId": c.Tenant, "scopes": []string{scope}})
		half.Post("/webhooks", object{"target_url": url}).Expect(http.StatusForbidden)
		half.Do(http.MethodPatch, path, object{"target_url": url}).Expect(http.StatusForbidden)
		half.Delete(path).Expect(http.StatusForbidden)
	}
	assert.Empty(t, other.Read("/webhooks").Texts("webhooks"))
	other.Get(path).Expect(http.StatusNotFound)
	other.Get(path + "/deliveries").Expect(http.StatusNotFound)
	other.Do(http.MethodPatch, path, object{"enabled": false}).Expect(http.StatusNotFound)
	other.Delete(path).Expect(http.StatusNotFound)

	for fault, body := range map[string]object{
		"not a public address": {"target_url": strings.Replace(url, "127.0.0.1", "localhost", 1)},
		"http or https":        {"target_url": strings.Replace(url, "http", "ftp", 1)},
		"session.stalled":      {"target_url": url, "event_types": []string{"task.faild"}},
		"one or more":          {"target_url": url, "event_types": []string{}},
		"is not one of":        {"url": url},
	} {
		assert.Contains(t, c.Post("/webhooks", body).Expect(http.StatusBadRequest).Text("error"), fault)
		assert.Contains(t, c.Do(http.MethodPatch, path, body).Expect(http.StatusBadRequest).Text("error"), fault)
	}

	assert.Equal(t, `[["*"],false]`, c.Do(http.MethodPatch, path, object{"enabled": false}).Expect(http.StatusOK).Raw("[event_types,enabled]"))
	c.Send(event("a"))
	assert.Equal(t, "[]", c.Read(path+"/deliveries").Raw("deliveries"))
	c.Delete(path).Expect(http.StatusNoContent)
	c.Get(path).Expect(http.StatusNotFound)
}

func TestDeliveriesAreSentAgainUnderTheirOwnIds(t *testing.T) {
	t.Parallel()
	c := server.NewTenant(t)
	url, next := receiver(t, http.StatusNotFound)
	id := c.Post("/webhooks", object{"target_url": url}).Text("id")
	path := "/webhooks/" + id
	c.Send(event("a"))
	deliveryID := next().header.Get("X-AEP-Delivery-Id")
	one := path + "/deliveries/" + deliveryID + "/redeliver"
	state := func() string {
		return settledDeliveries(t, c.Client, id).Raw("deliveries.#.[status,attempts,next_attempt_at]")
	}
	assert.Equal(t, `[["failed",1,null]]`, state())

	for _, route := range []string{path + "/redeliver", one} {
		server.NewTenant(t).Post(route, nil).Expect(http.StatusNotFound)
		server.NewKey(t, object{"tenantId": c.Tenant, "scopes": []string{"read"}}).Post(route, nil).Expect(http.StatusForbidden)
	}
	c.Post(path+"/deliveries/whd_none/redeliver", nil).Expect(http.StatusNotFound)
	assert.Contains(t, c.Post(path+"/redeliver", object{"since": "yesterday"}).Expect(http.StatusBadRequest).Text("error"), "since must be a time")
	assert.Equal(t, "0", c.Post(path+"/redeliver", object{"until": "2020-01-01T00:00:00Z"}).Expect(http.StatusAccepted).Raw("queued"))

	assert.Equal(t, "1", c.Post(path+"/redeliver", nil).Expect(http.StatusAccepted).Raw("queued"))
	assert.Equal(t, deliveryID, next().header.Get("X-AEP-Delivery-Id"))
	assert.Equal(t, `[["success",2,null]]`, state())

	assert.Equal(t, "pending", c.Post(one, nil).Expect(http.StatusAccepted).Text("status"))
	assert.Equal(t, deliveryID, next().header.Get("X-AEP-Delivery-Id"))
	assert.Equal(t, `[["success",3,null]]`, state())

	c.Do(http.MethodPatch, path, object{"enabled": false}).Expect(http.StatusOK)
	c.Post(one, nil).Expect(http.StatusConflict)
}

func TestRevokingAKeyStopsTheWebhooksThatItAimed(t *testing.T) {
	t.Parallel()
	admin, owner := server.Admin(t), server.NewTenant(t)
	leaked := server.NewKey(t, object{"tenantId": owner.Tenant})
	url, _ := receiver(t)
	create := func(key apitest.Key) string {
		return key.Post("/webhooks", object{"target_url": url}).Expect(http.StatusCreated).Text("id")
	}
	made, redirected, untouched := create(leaked), create(owner), create(owner)
	leaked.Do(http.MethodPatch, "/webhooks/"+redirected, object{"target_url": url + "/elsewhere"}).Expect(http.StatusOK)
	// Neither of these chooses where events go, so neither changes whose the webhook is.
	leaked.Do(http.MethodPatch, "/webhooks/"+untouched, object{"target_url": url, "enabled": true}).Expect(http.StatusOK)
	owner.Do(http.MethodPatch, "/webhooks/"+made, object{"event_types": []string{"task.updated", "*"}}).Expect(http.StatusOK)

	stopped := admin.Delete("/admin/keys/" + leaked.ID).Expect(http.StatusOK)
	assert.ElementsMatch(t, []string{made, redirected}, stopped.Texts("webhooks.#.id"))
	assert.Equal(t, `[[false,true],[false,true]]`, stopped.Raw("webhooks.#.[enabled,key_revoked]"))
	owner.Send(event("a"))
	for id, want := range map[string]string{made: "0", redirected: "0", untouched: "1"} {
		assert.Equal(t, want, owner.Read("/webhooks/"+id+"/deliveries").Raw("deliveries.#"))
	}

	taken := owner.Do(http.MethodPatch, "/webhooks/"+made, object{"enabled": true}).Expect(http.StatusOK)
	assert.Equal(t, `[true,"`+owner.ID+`",false]`, taken.Raw("[enabled,key_id,key_revoked]"))

	admin.Delete("/admin/keys/" + owner.ID + "?keepWebhooks=yes").Expect(http.StatusBadRequest)
	kept := admin.Delete("/admin/keys/" + owner.ID + "?keepWebhooks=true").Expect(http.StatusOK)
	assert.Equal(t, `[[true,true],[true,true]]`, kept.Raw("webhooks.#.[enabled,key_revoked]"))
}

func TestTheAdminStopsAnyWebhookButAimsNone(t *testing.T) {
	t.Parallel()
	admin, c := server.Admin(t), server.NewTenant(t)
	url, _ := receiver(t)
	id := c.Post("/webhooks", object{"target_url": url}).Text("id")
	path := "/admin/webhooks/" + id
	assert.Equal(t, c.ID, admin.Read("/admin/webhooks").Text(`webhooks.#(id=="`+id+`").key_id`))
	for _, other := range []apitest.Client{c.Client, server.Dashboard(t)} {
		other.Get("/admin/webhooks").Expect(http.StatusUnauthorized)
		other.Do(http.MethodPatch, path, object{"enabled": false}).Expect(http.StatusUnauthorized)
		other.Delete(path).Expect(http.StatusUnauthorized)
	}
	admin.Do(http.MethodPatch, path, object{"target_url": url}).Expect(http.StatusBadRequest)
	admin.Do(http.MethodPatch, path, object{}).Expect(http.StatusBadRequest)

	for _, enabled := range []bool{false, true} {
		admin.Do(http.MethodPatch, path, object{"enabled": enabled}).Expect(http.StatusOK)
		assert.Equal(t, fmt.Sprintf(`[%t,%q]`, enabled, c.ID), c.Read("/webhooks/"+id).Raw("[enabled,key_id]"))
	}
	admin.Delete(path).Expect(http.StatusNoContent)
	admin.Delete(path).Expect(http.StatusNotFound)
}
