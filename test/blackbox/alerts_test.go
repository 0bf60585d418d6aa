package blackbox

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

func bookedNow(trace, release, err string) booking {
	return booking{trace: trace, at: time.Now().Format(time.RFC3339Nano), user: "ann", release: release, err: err}
}

func TestAnAlertCallsItsWebhooksAndShowsWhatItDid(t *testing.T) {
	t.Parallel()
	c := server.NewTenant(t)
	url, next := receiver(t)
	hook := c.Post("/webhooks", object{"target_url": url, "event_types": []string{"alert.fired", "alert.cleared"}}).Expect(http.StatusCreated).Text("id")
	sendBookings(c, bookedNow("a", "1.5", "no seats"))
	rule := object{"name": "Bookings", "query": object{"measures": []string{"failure_rate"}, "filters": object{"release": "1.5"}}, "above": 0.05}
	const message = "The failure rate of runs (release 1.5) over the last 10 minutes is 100% of 1 run, which is above 5%."

	preview := server.NewKey(t, object{"tenantId": c.Tenant, "scopes": []string{"read"}}).Post("/alerts/preview", rule).Expect(http.StatusOK)
	assert.Equal(t, `[1,120,"`+message+`",1,0.05]`, preview.Raw("[fired,step_seconds,notices.0.message,points.0.value,points.0.threshold]"))

	id := c.Post("/v1/alerts", rule).Expect(http.StatusCreated).Text("id")
	path, fired := "/alerts/"+id, next()
	assert.NotEmpty(t, fired.header.Get("X-AEP-Signature"))
	assert.Equal(t, `["alert.fired","`+id+`",1,0.05,"Alert “Bookings”: `+message+`"]`,
		gjson.GetBytes(fired.body, "[event_type,alert.alert_id,alert.value,alert.threshold,message]").Raw)
	assert.Equal(t, publicURL+"/dashboard#/alerts?id="+id+"&tenant="+c.Tenant, gjson.GetBytes(fired.body, "link").String())
	assert.Equal(t, `[["firing","100% of 1 run"]]`, c.Read("/alerts").Raw("alerts.#.[state,reading]"))

	changed := c.Do(http.MethodPatch, path, object{"below": 0.5, "webhook_ids": []string{hook}}).Expect(http.StatusOK)
	assert.False(t, changed.Has("above"))
	assert.Equal(t, "alert.cleared", next().header.Get("X-AEP-Event-Type"))
	assert.Equal(t, []string{"alert.cleared", "alert.fired"}, c.Read(path+"/history").Texts("notices.#.type"))

	queued := c.Post(path+"/test", nil).Expect(http.StatusAccepted)
	assert.Equal(t, queued.Text("deliveries.0.delivery_id"), next().header.Get("X-AEP-Delivery-Id"))
	assert.Equal(t, `["test",null,"success"]`, settledDeliveries(t, c.Client, hook).Raw("deliveries.0.[event_type,event_id,status]"))

	rule["enabled"] = false
	c.Do(http.MethodPut, path, rule).Expect(http.StatusOK)
	assert.Equal(t, "disabled", c.Read(path).Text("state"))
	c.Delete(path).Expect(http.StatusNoContent)
	c.Get(path).Expect(http.StatusNotFound)
	changes := server.Admin(t).Read("/admin/changes?tenant=" + c.Tenant)
	assert.Equal(t, []string{"alert.deleted", "alert.changed", "alert.changed", "alert.created"}, changes.Texts(`changes.#(subject=="`+id+`")#.action`))
}

func TestAlertsBelongToTheirTenant(t *testing.T) {
	t.Parallel()
	c, other := server.NewTenant(t), server.NewTenant(t)
	url, _ := receiver(t)
	theirs := other.Post("/webhooks", object{"target_url": url, "event_types": []string{"alert.fired"}}).Text("id")
	sendBookings(other, bookedNow("a", "1.5", "no seats"))
	other.Read("/workflows")
	rule := object{"query": object{}, "above": 0}
	path := "/alerts/" + c.Post("/alerts", rule).Expect(http.StatusCreated).Text("id")
	checked := c.ReadUntil(path, func(r apitest.Reply) bool { return r.Has("checked_at") })
	assert.Equal(t, `["ok",0]`, checked.Raw("[state,value]"))
	c.Post(path+"/test", nil).Expect(http.StatusConflict)

	assert.Equal(t, "[]", other.Read("/alerts").Raw("alerts"))
	other.Get(path + "/history").Expect(http.StatusNotFound)
	other.Do(http.MethodPut, path, rule).Expect(http.StatusNotFound)
	other.Delete(path).Expect(http.StatusNotFound)
	server.Dashboard(t).Read(path)
	server.NewKey(t, object{"tenantId": c.Tenant, "scopes": []string{"read"}}).Post("/alerts", rule).Expect(http.StatusForbidden)
	for fault, body := range map[string]object{
		"no webhook of this tenant": {"webhook_ids": []string{theirs}},
		"is not one of the fields":  {"threshold": 3},
		"above must be a number":    {"above": "3"},
		"one of above":              {"above": nil},
	} {
		assert.Contains(t, c.Do(http.MethodPatch, path, body).Expect(http.StatusBadRequest).Text("error"), fault)
	}
}

func TestSlackGetsASentenceAndALinkAndMentionsNobody(t *testing.T) {
	t.Parallel()
	c := server.NewTenant(t)
	url, next := receiver(t)
	created := c.Post("/webhooks", object{"target_url": url, "format": "slack"}).Expect(http.StatusCreated)
	assert.Equal(t, []string{"session.failed", "alert.fired", "alert.cleared"}, created.Texts("event_types"))
	c.Post("/webhooks/"+created.Text("id")+"/test", nil).Expect(http.StatusAccepted)
	assert.Contains(t, gjson.GetBytes(next().body, "text").String(), "This webhook works.")

	c.Post("/alerts", object{"name": "<!here>", "failures": object{}}).Expect(http.StatusCreated)
	sendBookings(c, bookedNow("a|b>", "1.5", "ask <!channel> or @everyone "+strings.Repeat("& ", 2000)))
	var links strings.Builder
	for range 2 {
		message := gjson.ParseBytes(next().body)
		sentence := message.Get("blocks.0.text.text").String()
		require.Contains(t, sentence, "ask &lt;!channel&gt; or @\u200beveryone &amp;")
		assert.LessOrEqual(t, len([]rune(sentence)), 3000)
		assert.Equal(t, 1, strings.Count(message.Get("text").String(), "<"), "only the link")
		links.WriteString(message.Get("blocks.1.text.text").String())
	}
	assert.Contains(t, links.String(), "<"+publicURL+"/dashboard#/workflows?id=a%7Cb%3E&amp;owner="+c.Tenant+"|Open in the dashboard>")
	assert.Contains(t, links.String(), "/dashboard#/failures?id=")
}

func TestAWebhookHearsOnlyOfTheRunsThatItsFilterChooses(t *testing.T) {
	t.Parallel()
	c := server.NewTenant(t)
	url, next := receiver(t)
	hook := object{"target_url": url, "event_types": []string{"session.failed", "tool.called"}, "filters": object{"score": "thumbs<1"}}
	assert.Contains(t, c.Post("/webhooks", hook).Expect(http.StatusBadRequest).Text("error"), "cannot filter by score")
	hook["filters"] = object{"release": "1.5", "user_id": "ann"}
	id := c.Post("/webhooks", hook).Expect(http.StatusCreated).Text("id")
	sendBookings(c, bookedNow("old", "1.4", "no seats"))
	sendBookings(c, bookedNow("new", "1.5", "the card was declined"))

	assert.Equal(t, "new2", gjson.GetBytes(next().body, "event.id").String())
	failed := gjson.ParseBytes(next().body)
	assert.Equal(t, `["session.failed","new","the card was declined"]`, failed.Get("[event_type,trace_id,cause]").Raw)
	assert.Equal(t, publicURL+"/dashboard#/workflows?id=new&owner="+c.Tenant, failed.Get("link").String())
	assert.Equal(t, []string{"new", "new"}, settledDeliveries(t, c.Client, id).Texts("deliveries.#.session_id"))
	assert.Equal(t, "{}", c.Do(http.MethodPatch, "/webhooks/"+id, object{"filters": object{}}).Expect(http.StatusOK).Raw("filters"))
}
