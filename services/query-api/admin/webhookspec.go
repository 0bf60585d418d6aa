package admin

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/filter"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/outbox"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/pkg/webhook"
)

// webhookRequest is the body that creates or changes a webhook.
type webhookRequest struct {
	TargetURL  *string            `json:"target_url"`
	EventTypes nullable[[]string] `json:"event_types"`
	Enabled    *bool              `json:"enabled"`
	Format     *string            `json:"format"`
	Filters    *aep.Filter        `json:"filters"`
}

// allTypes is what webhook.All is stored as. "*" cannot mean that: receivers written for the reference expect only events.
var allTypes = []string{outbox.EveryEvent, outbox.SessionFailed, outbox.SessionStalled, aep.NoticeFired, aep.NoticeCleared}

var webhookTypes = func() []string {
	names := append([]string{webhook.All}, allTypes...)
	for _, t := range aep.Types {
		names = append(names, string(t))
	}
	return names
}()

var webhookRules = fieldRules{
	"target_url":  "is required, and must be an http or https URL",
	"event_types": "must be a list of one or more of " + strings.Join(webhookTypes, ", "),
	"enabled":     "must be true or false",
	"format":      "must be json or slack",
	"filters":     `must be an object such as {"environment":"production"}`,
}

func readWebhookRequest(c *gin.Context) (r webhookRequest, err error) {
	err = webhookRules.read(c, &r, `{"target_url":"https://example.com/hook","event_types":["session.failed"]}`)
	return r, err
}

// change checks the fields that are given.
func (r webhookRequest) change(guard webhook.Guard) (settings.WebhookChange, error) {
	change := settings.WebhookChange{Enabled: r.Enabled, Format: r.Format, Filters: r.Filters}
	if r.Format != nil && *r.Format != settings.FormatJSON && *r.Format != settings.FormatSlack {
		return change, webhookRules.broken("format")
	}
	if err := checkWebhookFilters(r.Filters); err != nil {
		return change, httpapi.NewError(http.StatusBadRequest, err.Error())
	}
	if r.TargetURL != nil {
		change.TargetURL = new(strings.TrimSpace(*r.TargetURL))
		if err := guard.Check(*change.TargetURL); err != nil {
			return change, httpapi.NewError(http.StatusBadRequest, "target_url "+err.Error())
		}
	}
	if r.EventTypes.value == nil {
		return change, nil
	}
	names := *r.EventTypes.value
	if at := slices.Index(names, webhook.All); at >= 0 {
		names = slices.Insert(names, at, allTypes...)
	}
	for _, name := range names {
		if !slices.Contains(webhookTypes, name) {
			return change, webhookRules.broken("event_types")
		}
		if name != webhook.All && !slices.Contains(change.EventTypes, name) {
			change.EventTypes = append(change.EventTypes, name)
		}
	}
	if len(change.EventTypes) == 0 {
		return change, webhookRules.broken("event_types")
	}
	return change, nil
}

func checkWebhookFilters(given *aep.Filter) error {
	if given == nil {
		return nil
	}
	if len(given.Scores) > 0 {
		return errors.New("a webhook cannot filter by score, since scores come after a run's events; an alert can")
	}
	_, err := filter.Of(*given)
	return err
}

// formatFor is the default for a target, which has been checked. Slack refuses any other form than its own.
func formatFor(target string) *string {
	if webhook.IsAtSlack(target) {
		return new(settings.FormatSlack)
	}
	return new(settings.FormatJSON)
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
	}
	format := *cmp.Or(given.Format, formatFor(*given.TargetURL))
	switch {
	case given.EventTypes != nil:
	case format == settings.FormatSlack: // every event would flood a channel
		given.EventTypes = []string{outbox.SessionFailed, aep.NoticeFired, aep.NoticeCleared}
	default:
		given.EventTypes = []string{outbox.EveryEvent}
	}
	return settings.Webhook{
		TargetURL: *given.TargetURL, EventTypes: given.EventTypes, Enabled: given.Enabled == nil || *given.Enabled,
		Format: format, Filters: *cmp.Or(given.Filters, &aep.Filter{}),
	}, nil
}
