package dispatch

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/outbox"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
)

// body is what one attempt sends.
func body(w settings.Webhook, a outbox.Attempt, linkBase string) []byte {
	if w.Format == settings.FormatSlack {
		return slackMessage(sentence(a), link(linkBase, w.Tenant, a))
	}
	text := fmt.Appendf(make([]byte, 0, len(a.Event)+512), `{"delivered_at":%q,"delivery_id":%q,`, eventjson.Timestamp(time.Now()), outbox.DeliveryID(a.DeliveryID))
	if a.Notice == nil {
		text = fmt.Appendf(text, `"event":%s,`, a.Event) // as it is stored, which an encoder would not keep it
	}
	rest := struct {
		EventType string      `json:"event_type"`
		SessionID string      `json:"session_id,omitempty"`
		WebhookID string      `json:"webhook_id"`
		Alert     *aep.Notice `json:"alert,omitzero"`
		TraceID   string      `json:"trace_id,omitempty"`
		Cause     string      `json:"cause,omitempty"`
		Message   string      `json:"message,omitempty"`
		Link      string      `json:"link,omitempty"`
	}{EventType: a.EventType, SessionID: a.SessionID, WebhookID: w.ID, Alert: a.Notice, TraceID: a.TraceID}
	if a.Notice != nil || a.TraceID != "" {
		rest.Message, rest.Link = sentence(a), link(linkBase, w.Tenant, a)
	}
	if a.EventType == outbox.SessionFailed {
		rest.Cause = a.Cause
	}
	return append(text, encode(rest)[1:]...)
}

// encode mends broken UTF-8, and so cannot fail on texts and finite numbers.
func encode(value any) []byte {
	text, _ := json.Marshal(value, jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	return text
}

var noticeOpenings = map[string]string{aep.NoticeFired: "Alert", aep.NoticeCleared: "Cleared", aep.NoticeTest: "Test"}

// sentence says what happened.
func sentence(a outbox.Attempt) string {
	if n := a.Notice; n != nil {
		if n.Name == "" {
			return noticeOpenings[n.Type] + ": " + n.Message
		}
		return noticeOpenings[n.Type] + " “" + n.Name + "”: " + n.Message
	}
	who := cmp.Or(a.RunName, a.Source)
	if a.Environment != "" {
		who += " in " + a.Environment
	}
	text := a.EventType + " from " + who
	switch a.EventType {
	case outbox.SessionFailed:
		text = "A session of " + who + " failed"
	case outbox.SessionStalled:
		return "A session of " + who + " has gone silent without ending."
	}
	if a.Cause == "" {
		return text + "."
	}
	return text + ": " + a.Cause
}

// link leads to the dashboard, or is "" if its address is not known.
func link(base, tenant string, a outbox.Attempt) string {
	page, params := "workflows", url.Values{"owner": {tenant}, "id": {a.TraceID}}
	switch n := a.Notice; {
	case base == "":
		return ""
	case n == nil:
	case n.FailureID != "":
		page, params["id"] = "failures", []string{n.FailureID}
	case n.AlertID != "":
		page, params = "alerts", url.Values{"tenant": {tenant}, "id": {n.AlertID}}
	default:
		page, params = "webhooks", url.Values{"tenant": {tenant}}
	}
	return base + "/dashboard#/" + page + "?" + params.Encode()
}

// Slack takes <!channel> and <@U123> for mentions, and the first three of these are its way to write them as text. Servers
// that copy its form also act on a bare @channel, which a space without width undoes.
var slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@\u200b")

const (
	// maxSlackText is Slack's limit for a block. Escaping makes a sentence at most five times as long.
	maxSlackText     = 3000
	maxSlackSentence = maxSlackText/5 - len("…")
)

// slackMessage puts the sentence in a block of plain text, where it can neither format nor link. Its text is for notifications.
func slackMessage(sentence, link string) []byte {
	type object = map[string]any
	if clipped := eventjson.Clip(sentence, maxSlackSentence); clipped != sentence {
		sentence = clipped + "…"
	}
	text := slackText.Replace(sentence)
	blocks := []object{{"type": "section", "text": object{"type": "plain_text", "text": text, "emoji": false}}}
	if open := "<" + slackText.Replace(link) + "|Open in the dashboard>"; link != "" && len(open) <= maxSlackText {
		text += " " + open
		blocks = append(blocks, object{"type": "section", "text": object{"type": "mrkdwn", "text": open, "verbatim": true}})
	}
	return encode(object{"text": text, "blocks": blocks, "unfurl_links": false, "unfurl_media": false})
}
