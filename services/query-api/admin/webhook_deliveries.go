package admin

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth/guard"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/outbox"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

type deliveryJSON struct {
	ID             string                `json:"id"`
	WebhookID      string                `json:"webhook_id"`
	TenantID       string                `json:"tenant_id"`
	EventID        *string               `json:"event_id"`
	EventType      string                `json:"event_type"`
	SessionID      string                `json:"session_id"`
	Status         outbox.DeliveryStatus `json:"status"`
	Attempts       int                   `json:"attempts"`
	LastStatusCode *int                  `json:"last_status_code"`
	LastError      *string               `json:"last_error"`
	NextAttemptAt  *string               `json:"next_attempt_at"`
	CreatedAt      string                `json:"created_at"`
	UpdatedAt      string                `json:"updated_at"`
}

func newDeliveryJSON(w settings.Webhook, d outbox.Delivery) deliveryJSON {
	reply := deliveryJSON{
		ID: outbox.DeliveryID(d.ID), WebhookID: w.ID, TenantID: w.Tenant, EventID: d.EventID, EventType: d.EventType, SessionID: d.SessionID,
		Status: d.Status, Attempts: d.Attempts, LastStatusCode: d.LastStatusCode, LastError: d.LastError,
		CreatedAt: eventjson.Timestamp(d.CreatedAt), UpdatedAt: eventjson.Timestamp(d.UpdatedAt),
	}
	if d.DueAt != nil && w.Enabled {
		reply.NextAttemptAt = new(eventjson.Timestamp(*d.DueAt))
	}
	return reply
}

func (s routes) listDeliveries(c *gin.Context, p *api.Params) error {
	within, limit := p.Window(), p.Limit(100, api.MaxLimit)
	status := api.OneOf(p, "status", []outbox.DeliveryStatus{outbox.DeliveryPending, outbox.DeliverySuccess, outbox.DeliveryFailed})
	if err := s.Begin(c, p); err != nil {
		return err
	}
	return withWebhookID(c, func(ctx context.Context, id string) error {
		w, err := s.settings.Webhook(ctx, p.Tenant, id)
		if err != nil {
			return err
		}
		deliveries, err := s.outbox.Deliveries(ctx, w, within, status, limit)
		if err != nil {
			return err
		}
		replies := make([]deliveryJSON, len(deliveries))
		for i, d := range deliveries {
			replies[i] = newDeliveryJSON(w, d)
		}
		return httpapi.JSON(c, http.StatusOK, gin.H{"webhook_id": id, "deliveries": replies})
	})
}

// callableWebhook refuses a disabled webhook, for which a redelivery or a test would seem to work and make no call.
func (s routes) callableWebhook(c *gin.Context, editor guard.Editor) (w settings.Webhook, err error) {
	err = withWebhookID(c, func(ctx context.Context, id string) error {
		w, err = s.settings.Webhook(ctx, editor.Tenant, id)
		return err
	})
	if err == nil && !w.Enabled {
		err = httpapi.Refusal(http.StatusConflict, "The webhook is disabled. Enable it first.")
	}
	return w, err
}

func (s routes) redeliver(c *gin.Context, editor guard.Editor) error {
	if err := refuseFields(c); err != nil {
		return err
	}
	w, err := s.callableWebhook(c, editor)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), store.ReadTimeout)
	defer cancel()
	delivery, err := s.outbox.Redeliver(ctx, w, outbox.ParseDeliveryID(httpapi.Param(c, "deliveryId")))
	if errors.Is(err, store.ErrNotFound) {
		return httpapi.NewError(http.StatusNotFound, "Delivery not found")
	} else if err != nil {
		return api.StoreFailure(err)
	}
	s.Log.Info("webhook delivery queued again", "webhook", w.ID, "tenant", w.Tenant)
	return httpapi.JSON(c, http.StatusAccepted, newDeliveryJSON(w, delivery))
}

func (s routes) testWebhook(c *gin.Context, editor guard.Editor) error {
	if err := refuseFields(c); err != nil {
		return err
	}
	w, err := s.callableWebhook(c, editor)
	if err != nil {
		return err
	}
	queued, err := s.outbox.SendTest(c.Request.Context(), outbox.Audience{Tenant: w.Tenant, WebhookIDs: []string{w.ID}},
		aep.Notice{Message: "Nothing has happened. This webhook works."})
	return replyToTest(c, queued, err)
}

func replyToTest(c *gin.Context, queued []aep.QueuedDelivery, err error) error {
	switch {
	case err != nil:
		return api.StoreFailure(err)
	case len(queued) == 0:
		return httpapi.Refusal(http.StatusConflict, "No enabled webhook would be called. Name one in webhook_ids, or have one ask for "+aep.NoticeFired+".")
	}
	return httpapi.JSON(c, http.StatusAccepted, gin.H{"deliveries": queued})
}

const boundRule = "must be a time with a zone, such as 2026-06-05T12:00:00Z"

var redeliveryRules = fieldRules{"since": boundRule, "until": boundRule}

func (s routes) redeliverFailed(c *gin.Context, editor guard.Editor) error {
	var request struct {
		Since *time.Time `json:"since"`
		Until *time.Time `json:"until"`
	}
	if err := redeliveryRules.readOptional(c, &request, `{"since":"2026-06-05T12:00:00Z"}`); err != nil {
		return err
	}
	within := store.AllTime
	if request.Since != nil {
		within.Since = *request.Since
	}
	if request.Until != nil {
		within.Until = *request.Until
	}
	w, err := s.callableWebhook(c, editor)
	if err != nil {
		return err
	}
	queued, err := s.outbox.RedeliverFailed(c.Request.Context(), w, within)
	if err != nil {
		return api.StoreFailure(err)
	}
	s.Log.Info("failed webhook deliveries queued again", "webhook", w.ID, "tenant", w.Tenant, "deliveries", queued)
	return httpapi.JSON(c, http.StatusAccepted, gin.H{"webhook_id": w.ID, "queued": queued})
}
