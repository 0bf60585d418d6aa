package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"
	"github.com/google/uuid"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth/guard"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

type keyJSON struct {
	Message        string    `json:"message,omitzero"`
	Key            string    `json:"key,omitzero"`
	ID             uuid.UUID `json:"id"`
	Prefix         string    `json:"keyPrefix"`
	TenantID       string    `json:"tenantId"`
	ProjectID      string    `json:"projectId"`
	Label          string    `json:"label"`
	Scopes         []string  `json:"scopes"`
	SigningEnabled bool      `json:"signingEnabled"`
	RateLimitRPM   *int      `json:"rateLimitRpm"`
	CreatedAt      string    `json:"createdAt"`
	RevokedAt      *string   `json:"revokedAt"`
	Active         bool      `json:"active"`
}

func newKeyJSON(k settings.APIKey) keyJSON {
	key := keyJSON{
		ID: k.ID, Prefix: k.Prefix, TenantID: k.Tenant, ProjectID: k.Project, Label: k.Label, Scopes: k.Scopes,
		SigningEnabled: k.SealedSecret != nil, RateLimitRPM: k.RateLimitRPM,
		CreatedAt: eventjson.Timestamp(k.CreatedAt), Active: k.RevokedAt == nil,
	}
	if k.RevokedAt != nil {
		key.RevokedAt = new(eventjson.Timestamp(*k.RevokedAt))
	}
	return key
}

func (s routes) logKey(c *gin.Context, action string, key settings.APIKey) {
	detail := fmt.Sprintf("%s (%s)", guard.KeyAuthor(&auth.Key{APIKey: key}).Name, strings.Join(key.Scopes, ", "))
	s.LogChange(c, api.Change{Tenant: key.Tenant, Action: action, Subject: key.ID.String(), Detail: detail})
}

func (s routes) createKey(c *gin.Context, admin guard.Admin) error {
	spec, err := readKeySpec(c)
	if err != nil {
		return err
	}
	if err := admin.Check(spec.Tenant); err != nil {
		return err
	}
	raw, message := "", "API key taken over. It works here as it is."
	if spec.Hash == nil {
		raw, message = auth.GenerateKey(), "API key created. Keep it now: it cannot be shown again."
		spec.Hash, spec.Prefix = auth.Fingerprint(raw)
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), store.ReadTimeout)
	defer cancel()
	key, err := s.Keys.Create(ctx, spec)
	switch {
	case errors.Is(err, settings.ErrKeyExists):
		return httpapi.NewError(http.StatusConflict, "An API key with this keyHash exists already")
	case errors.Is(err, settings.ErrUnknownProject):
		return httpapi.NewError(http.StatusBadRequest, fmt.Sprintf("projectId '%s' is not a known project of tenant '%s'", spec.Project, spec.Tenant))
	case err != nil:
		return api.StoreFailure(err)
	}
	s.logKey(c, "key.created", key)
	reply := newKeyJSON(key)
	reply.Message, reply.Key = message, raw
	return httpapi.JSON(c, http.StatusCreated, reply)
}

func (s routes) listKeys(c *gin.Context, admin guard.Admin) error {
	ctx, cancel := context.WithTimeout(c.Request.Context(), store.ReadTimeout)
	defer cancel()
	stored, err := s.settings.Keys(ctx)
	if err != nil {
		return api.StoreFailure(err)
	}
	var keys []keyJSON
	for _, key := range stored {
		if admin.Administers(key.Tenant) {
			keys = append(keys, newKeyJSON(key))
		}
	}
	return httpapi.JSON(c, http.StatusOK, gin.H{"keys": keys})
}

func (s routes) revokeKey(c *gin.Context, admin guard.Admin) error {
	p := &api.Params{Context: c}
	keepWebhooks := p.Flag("keepWebhooks")
	if err := cmp.Or(p.Err, refuseFields(c)); err != nil {
		return err
	}
	notFound := httpapi.NewError(http.StatusNotFound, "API key not found")
	id, err := uuid.Parse(httpapi.Param(c, "id"))
	if err != nil {
		return notFound
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), store.ReadTimeout)
	defer cancel()
	key, err := s.settings.Key(ctx, id)
	switch {
	case errors.Is(err, store.ErrNotFound) || err == nil && !admin.Administers(key.Tenant):
		return notFound
	case err != nil:
		return api.StoreFailure(err)
	}
	revocation, err := s.settings.RevokeKey(ctx, id, keepWebhooks)
	switch {
	case errors.Is(err, settings.ErrKeyRevoked):
		return httpapi.NewError(http.StatusConflict, "API key is already revoked").With("revokedAt", eventjson.Timestamp(revocation.At))
	case err != nil:
		return api.StoreFailure(err)
	}
	s.logKey(c, "key.revoked", key)
	if !keepWebhooks {
		for _, w := range revocation.Webhooks {
			s.logWebhook(c, "webhook.changed", w)
		}
	}
	if err := s.Keys.Refresh(); err != nil {
		return api.StoreFailure(err)
	}
	reply := gin.H{"ok": true, "message": "API key revoked", "id": id}
	if len(revocation.Webhooks) > 0 {
		reply["webhooks"] = store.Column(revocation.Webhooks, newWebhookJSON)
	}
	return httpapi.JSON(c, http.StatusOK, reply)
}
