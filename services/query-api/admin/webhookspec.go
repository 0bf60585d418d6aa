package admin

import (
	"net/http"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/outbox"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/pkg/webhook"
)

// webhookRequest is the body that creates or changes a webhook.
type webhookRequest struct {
	TargetURL  *string            `json:"target_url"`
	EventTypes nullable[[]string] `json:"event_types"`
	Enabled    *bool              `json:"enabled"`
}

var webhookTypes = func() []string {
	names := []string{outbox.EveryEvent, outbox.SessionFailed, outbox.SessionStalled}
	for _, t := range aep.Types {
		names = append(names, string(t))
	}
	return names
}()

var webhookRules = fieldRules{
	"target_url":  "is required, and must be an http or https URL",
	"event_types": "must be a list of one or more of " + strings.Join(webhookTypes, ", "),
	"enabled":     "must be true or false",
}

func readWebhookRequest(c *gin.Context) (r webhookRequest, err error) {
	err = webhookRules.read(c, &r, `{"target_url":"https://example.com/hook","event_types":["session.failed"]}`)
	return r, err
}

// change checks the fields that are given.
func (r webhookRequest) change(guard webhook.Guard) (settings.WebhookChange, error) {
	change := settings.WebhookChange{Enabled: r.Enabled}
	if r.TargetURL != nil {
		change.TargetURL = new(strings.TrimSpace(*r.TargetURL))
		if err := guard.Check(*change.TargetURL); err != nil {
			return change, httpapi.NewError(http.StatusBadRequest, "target_url "+err.Error())
		}
	}
	if r.EventTypes.value == nil {
		return change, nil
	}
	for _, name := range *r.EventTypes.value {
		if !slices.Contains(webhookTypes, name) {
			return change, webhookRules.broken("event_types")
		}
		if !slices.Contains(change.EventTypes, name) {
			change.EventTypes = append(change.EventTypes, name)
		}
	}
	if len(change.EventTypes) == 0 {
		return change, webhookRules.broken("event_types")
	}
	return change, nil
}

// webhook checks the fields of a new webhook, and fills in those that are left out.
func (r webhookRequest) webhook(guard webhook.Guard) (settings.Webhook, error) {
	given, err := r.change(guard)
	switch {
	case err != nil:
		return settings.Webhook{}, err
	case given.TargetURL == nil:
		return settings.Webhook{}, webhookRules.broken("target_url")
	case r.EventTypes.isNull(): // an empty Go slice must not ask for every event
		return settings.Webhook{}, webhookRules.broken("event_types")
	case given.EventTypes == nil:
		given.EventTypes = []string{outbox.EveryEvent}
	}
	return settings.Webhook{TargetURL: *given.TargetURL, EventTypes: given.EventTypes, Enabled: given.Enabled == nil || *given.Enabled}, nil
}
