package admin

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"
	"github.com/google/uuid"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth/guard"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/pkg/webhook"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

func (s routes) registerWebhooks(r *httpapi.Router) {
	r.HandleVersioned(http.MethodPost, "/webhooks", s.Edit(s.createWebhook))
	r.HandleVersioned(http.MethodGet, "/webhooks", s.Read(s.listWebhooks))
	r.HandleVersioned(http.MethodGet, "/webhooks/:id", s.Read(s.getWebhook))
	r.HandleVersioned(http.MethodPatch, "/webhooks/:id", s.Edit(s.updateWebhook))
	r.HandleVersioned(http.MethodDelete, "/webhooks/:id", s.Edit(s.deleteWebhook))
	r.HandleVersioned(http.MethodGet, "/webhooks/:id/deliveries", s.Read(s.listDeliveries))
	r.HandleVersioned(http.MethodPost, "/webhooks/:id/deliveries/:deliveryId/redeliver", s.Edit(s.redeliver))
	r.HandleVersioned(http.MethodPost, "/webhooks/:id/redeliver", s.Edit(s.redeliverFailed))
	r.HandleVersioned(http.MethodPost, "/webhooks/:id/test", s.Edit(s.testWebhook))
	s.registerWebhookAdmin(r)
}

type webhookJSON struct {
	ID            string     `json:"id"`
	TenantID      string     `json:"tenant_id"`
	TargetURL     string     `json:"target_url"`
	EventTypes    []string   `json:"event_types"`
	Format        string     `json:"format"`
	Filters       aep.Filter `json:"filters"`
	Enabled       bool       `json:"enabled"`
	KeyID         *uuid.UUID `json:"key_id"`
	KeyRevoked    bool       `json:"key_revoked"`
	CreatedAt     string     `json:"created_at"`
	UpdatedAt     string     `json:"updated_at"`
	SigningSecret string     `json:"signing_secret,omitempty"`
}

func newWebhookJSON(w settings.Webhook) webhookJSON {
	return webhookJSON{
		ID: w.ID, TenantID: w.Tenant, TargetURL: w.TargetURL, EventTypes: w.EventTypes, Enabled: w.Enabled,
		Format: w.Format, Filters: w.Filters, KeyID: w.KeyID, KeyRevoked: w.KeyRevoked,
		CreatedAt: eventjson.Timestamp(w.CreatedAt), UpdatedAt: eventjson.Timestamp(w.UpdatedAt),
	}
}

// webhookFor is what a reader sees of a webhook. Slack checks no signature, so its URL is all that it takes to post to the channel.
func webhookFor(p *api.Params, w settings.Webhook) webhookJSON {
	reply := newWebhookJSON(w)
	if p.Reader.MayEdit(w.Tenant) || w.Format != settings.FormatSlack && !webhook.IsAtSlack(w.TargetURL) {
		return reply
	}
	reply.TargetURL = ""
	if target, err := url.Parse(w.TargetURL); err == nil {
		reply.TargetURL = target.Scheme + "://" + target.Host
	}
	return reply
}

// keyID is the key whose revocation disables a webhook that an editor makes, or nil if the editor is no key.
func keyID(editor guard.Editor) *uuid.UUID {
	if editor.Key == nil {
		return nil
	}
	return &editor.Key.ID
}

// logWebhook gives only the target's host, since the rest of a URL is often a secret.
func (s routes) logWebhook(c *gin.Context, action string, w settings.Webhook) {
	detail := strings.Join(w.EventTypes, ", ")
	if target, err := url.Parse(w.TargetURL); err == nil {
		detail += " to " + target.Host
	}
	if runs := w.Filters.Query(); len(runs) > 0 {
		detail += ", by " + strings.Join(slices.Sorted(maps.Keys(runs)), " and ")
	}
	if !w.Enabled {
		detail += ", disabled"
	}
	s.LogChange(c, api.Change{Tenant: w.Tenant, Action: action, Subject: w.ID, Detail: detail})
}

func randomHex(bytes int) string {
	random := make([]byte, bytes)
	rand.Read(random)
	return hex.EncodeToString(random)
}

func (s routes) createWebhook(c *gin.Context, editor guard.Editor) error {
	request, err := readWebhookRequest(c)
	if err != nil {
		return err
	}
	w, err := request.webhook(webhook.NewGuard(s.Config.Webhooks.Allowed))
	if err != nil {
		return err
	}
	id, secret := "wh_"+randomHex(16), "whsec_"+randomHex(32)
	w.ID, w.Tenant, w.KeyID, w.SealedSecret = id, editor.Tenant, keyID(editor), s.Keys.Seal(secret, id)
	ctx, cancel := context.WithTimeout(c.Request.Context(), store.ReadTimeout)
	defer cancel()
	w, err = s.settings.CreateWebhook(ctx, w)
	if errors.Is(err, settings.ErrTooManyWebhooks) {
		return httpapi.Refusal(http.StatusConflict, fmt.Sprintf("A tenant may have %d webhooks. Delete one first.", settings.MaxWebhooks))
	} else if err != nil {
		return api.StoreFailure(err)
	}
	s.logWebhook(c, "webhook.created", w)
	reply := newWebhookJSON(w)
	reply.SigningSecret = secret
	return httpapi.JSON(c, http.StatusCreated, reply)
}

func (s routes) listWebhooks(c *gin.Context, p *api.Params) error {
	ctx, cancel := context.WithTimeout(c.Request.Context(), store.ReadTimeout)
	defer cancel()
	webhooks, err := s.settings.Webhooks(ctx, p.Tenant)
	if err != nil {
		return api.StoreFailure(err)
	}
	replies := store.Column(webhooks, func(w settings.Webhook) webhookJSON { return webhookFor(p, w) })
	return httpapi.JSON(c, http.StatusOK, gin.H{"webhooks": replies})
}

// withWebhookID runs a handler's work on the id in the path. Its errors are the store's.
func withWebhookID(c *gin.Context, work func(ctx context.Context, id string) error) error {
	ctx, cancel := context.WithTimeout(c.Request.Context(), store.ReadTimeout)
	defer cancel()
	if id := httpapi.Param(c, "id"); api.IsName(id) {
		if err := work(ctx, id); !errors.Is(err, store.ErrNotFound) {
			return api.StoreFailure(err)
		}
	}
	return httpapi.NewError(http.StatusNotFound, "Webhook not found")
}

func (s routes) getWebhook(c *gin.Context, p *api.Params) error {
	return withWebhookID(c, func(ctx context.Context, id string) error {
		w, err := s.settings.Webhook(ctx, p.Tenant, id)
		if err != nil {
			return err
		}
		return httpapi.JSON(c, http.StatusOK, webhookFor(p, w))
	})
}

func (s routes) updateWebhook(c *gin.Context, editor guard.Editor) error {
	request, err := readWebhookRequest(c)
	if err != nil {
		return err
	}
	change, err := request.change(webhook.NewGuard(s.Config.Webhooks.Allowed))
	if err != nil {
		return err
	}
	change.KeyID = keyID(editor)
	return s.changeWebhook(c, editor.Tenant, change)
}

func (s routes) changeWebhook(c *gin.Context, tenant string, change settings.WebhookChange) error {
	return withWebhookID(c, func(ctx context.Context, id string) error {
		w, err := s.settings.UpdateWebhook(ctx, tenant, id, change)
		if err != nil {
			return err
		}
		s.logWebhook(c, "webhook.changed", w)
		return httpapi.JSON(c, http.StatusOK, newWebhookJSON(w))
	})
}

func (s routes) deleteWebhook(c *gin.Context, editor guard.Editor) error {
	return s.removeWebhook(c, editor.Tenant)
}

func (s routes) removeWebhook(c *gin.Context, tenant string) error {
	if err := refuseFields(c); err != nil {
		return err
	}
	return withWebhookID(c, func(ctx context.Context, id string) error {
		w, err := s.settings.DeleteWebhook(ctx, tenant, id)
		if err != nil {
			return err
		}
		s.logWebhook(c, "webhook.deleted", w)
		c.Status(http.StatusNoContent)
		return nil
	})
}
