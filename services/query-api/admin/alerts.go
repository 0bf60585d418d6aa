package admin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth/guard"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/alerts"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

func (s routes) registerAlerts(r *httpapi.Router) {
	r.HandleVersioned(http.MethodPost, "/alerts", s.Edit(s.createAlert))
	r.HandleVersioned(http.MethodGet, "/alerts", s.Read(s.listAlerts))
	r.HandleVersioned(http.MethodPost, "/alerts/preview", s.previewAlert)
	r.HandleVersioned(http.MethodGet, "/alerts/:id", s.Read(s.getAlert))
	r.HandleVersioned(http.MethodPut, "/alerts/:id", s.Edit(s.replaceAlert))
	r.HandleVersioned(http.MethodPatch, "/alerts/:id", s.Edit(s.updateAlert))
	r.HandleVersioned(http.MethodDelete, "/alerts/:id", s.Edit(s.deleteAlert))
	r.HandleVersioned(http.MethodGet, "/alerts/:id/history", s.Read(s.alertHistory))
	r.HandleVersioned(http.MethodPost, "/alerts/:id/test", s.Edit(s.testAlert))
}

func (s routes) alerts() *alerts.Store { return alerts.New(s.Store, s.Reads, s.Prices) }

const alertExample = `{"query":{"measures":["failure_rate"],"filters":{"environment":"production"}},"above":0.05,"for":"10m"}`

var (
	alertLimits = []string{"above", "below", "above_usual", "below_usual"}
	alertRules  = fieldRules{
		"name": "must be text", "enabled": "must be true or false", "webhook_ids": "must be a list of ids",
		"query":    `must be an object such as {"of":"steps","measures":["cost_usd"],"filters":{"environment":"production"}}`,
		"failures": `must be an object such as {} or {"kind":"error","filters":{"environment":"production"}}`,
		"window":   "must be text such as 10m", "for": "must be text such as 5m", "min_count": "must be a whole number",
		"above": "must be a number", "below": "must be a number", "above_usual": "must be a number", "below_usual": "must be a number",
	}
)

func compileAlert(data []byte) (*alerts.Rule, error) {
	var given aep.AlertRule
	if err := alertRules.decode(data, &given, alertExample); err != nil {
		return nil, err
	}
	rule, err := alerts.Compile(given)
	if err != nil {
		return nil, httpapi.NewError(http.StatusBadRequest, err.Error())
	}
	return rule, nil
}

func readAlert(c *gin.Context) (*alerts.Rule, error) {
	data, err := readAdminBody(c)
	if err != nil {
		return nil, err
	}
	return compileAlert(data)
}

// beforeSaving refuses a webhook that is not the tenant's, but for those that the rule had, which may have been deleted since.
// It then waits for what was acknowledged, which must not look like news to the rule.
func (s routes) beforeSaving(c *gin.Context, tenant string, rule *alerts.Rule, had []string) error {
	ctx, cancel := context.WithTimeout(c.Request.Context(), store.ReadTimeout)
	defer cancel()
	webhooks, err := s.settings.Webhooks(ctx, tenant)
	if err != nil {
		return api.StoreFailure(err)
	}
	known := append(store.Column(webhooks, func(w settings.Webhook) string { return w.ID }), had...)
	for _, id := range rule.WebhookIDs {
		if !slices.Contains(known, id) {
			return httpapi.NewError(http.StatusBadRequest, fmt.Sprintf("webhook_ids has %.64q, which is no webhook of this tenant", id))
		}
	}
	if rule.Failures == nil {
		return nil
	}
	return s.Begin(c, &api.Params{Context: c, Tenant: tenant})
}

func (s routes) logAlert(c *gin.Context, action string, a aep.Alert) {
	detail := a.Description
	if a.Name != "" {
		detail = a.Name + ": " + detail
	}
	if a.State == aep.AlertDisabled {
		detail += " It is disabled."
	}
	s.LogChange(c, api.Change{Tenant: a.Tenant, Action: action, Subject: a.ID, Detail: detail})
}

func (s routes) createAlert(c *gin.Context, editor guard.Editor) error {
	rule, err := readAlert(c)
	if err != nil {
		return err
	}
	if err := s.beforeSaving(c, editor.Tenant, rule, nil); err != nil {
		return err
	}
	a, err := s.alerts().Create(c.Request.Context(), editor.Tenant, "al_"+randomHex(12), rule)
	if errors.Is(err, alerts.ErrTooMany) {
		return httpapi.Refusal(http.StatusConflict, fmt.Sprintf("A tenant may have %d alerts. Delete one first.", alerts.MaxRules))
	} else if err != nil {
		return api.StoreFailure(err)
	}
	s.logAlert(c, "alert.created", a)
	return httpapi.JSON(c, http.StatusCreated, a)
}

func (s routes) listAlerts(c *gin.Context, p *api.Params) error {
	all, err := s.alerts().List(c.Request.Context(), p.Tenant)
	if err != nil {
		return api.StoreFailure(err)
	}
	return httpapi.JSON(c, http.StatusOK, gin.H{"alerts": all})
}

// withAlert runs a handler's work on the rule in the path. Its errors may be the store's.
func (s routes) withAlert(c *gin.Context, tenant string, work func(context.Context, aep.Alert) error) error {
	if id := httpapi.Param(c, "id"); api.IsName(id) {
		a, err := s.alerts().Get(c.Request.Context(), tenant, id)
		if err == nil {
			err = work(c.Request.Context(), a)
		}
		if !errors.Is(err, store.ErrNotFound) {
			return api.StoreFailure(err)
		}
	}
	return httpapi.NewError(http.StatusNotFound, "Alert not found")
}

func (s routes) getAlert(c *gin.Context, p *api.Params) error {
	return s.withAlert(c, p.Tenant, func(_ context.Context, a aep.Alert) error { return httpapi.JSON(c, http.StatusOK, a) })
}

func (s routes) alertHistory(c *gin.Context, p *api.Params) error {
	return s.withAlert(c, p.Tenant, func(ctx context.Context, a aep.Alert) error {
		notices, err := s.alerts().History(ctx, a)
		if err != nil {
			return err
		}
		return httpapi.JSON(c, http.StatusOK, gin.H{"alert_id": a.ID, "notices": notices})
	})
}

func (s routes) replaceAlert(c *gin.Context, editor guard.Editor) error {
	return s.changeAlert(c, editor, func(aep.Alert) (*alerts.Rule, error) { return readAlert(c) })
}

func (s routes) updateAlert(c *gin.Context, editor guard.Editor) error {
	return s.changeAlert(c, editor, func(old aep.Alert) (*alerts.Rule, error) {
		var given, fields map[string]jsontext.Value
		if err := alertRules.read(c, &given, `{"enabled":false}`); err != nil {
			return nil, err
		}
		data, err := json.Marshal(old.AlertRule)
		if err := errors.Join(err, json.Unmarshal(data, &fields)); err != nil {
			return nil, err
		}
		// A rule has one limit, so a new one takes the place of the old.
		if slices.ContainsFunc(alertLimits, func(name string) bool { return given[name].Kind() == '0' }) {
			maps.DeleteFunc(fields, func(name string, _ jsontext.Value) bool { return slices.Contains(alertLimits, name) })
		}
		maps.Copy(fields, given)
		data, err = json.Marshal(fields)
		if err != nil {
			return nil, err
		}
		return compileAlert(data)
	})
}

func (s routes) changeAlert(c *gin.Context, editor guard.Editor, change func(old aep.Alert) (*alerts.Rule, error)) error {
	return s.withAlert(c, editor.Tenant, func(ctx context.Context, old aep.Alert) error {
		rule, err := change(old)
		if err != nil {
			return err
		}
		if err := s.beforeSaving(c, editor.Tenant, rule, old.WebhookIDs); err != nil {
			return err
		}
		a, err := s.alerts().Replace(ctx, editor.Tenant, old.ID, rule)
		if err != nil {
			return err
		}
		s.logAlert(c, "alert.changed", a)
		return httpapi.JSON(c, http.StatusOK, a)
	})
}

func (s routes) deleteAlert(c *gin.Context, editor guard.Editor) error {
	if err := refuseFields(c); err != nil {
		return err
	}
	return s.withAlert(c, editor.Tenant, func(ctx context.Context, a aep.Alert) error {
		if err := s.alerts().Delete(ctx, a.Tenant, a.ID); err != nil {
			return err
		}
		s.logAlert(c, "alert.deleted", a)
		c.Status(http.StatusNoContent)
		return nil
	})
}

func (s routes) testAlert(c *gin.Context, editor guard.Editor) error {
	if err := refuseFields(c); err != nil {
		return err
	}
	return s.withAlert(c, editor.Tenant, func(ctx context.Context, a aep.Alert) error {
		queued, err := s.alerts().SendTest(ctx, a)
		return replyToTest(c, queued, err)
	})
}

// previewAlert reads the body once, though the rest may be run again for want of memory.
func (s routes) previewAlert(c *gin.Context) error {
	if _, err := s.Reader(c); err != nil {
		return err
	}
	rule, err := readAlert(c)
	if err != nil {
		return err
	}
	return s.Read(func(c *gin.Context, p *api.Params) error {
		if err := s.Begin(c, p); err != nil {
			return err
		}
		preview, err := s.alerts().Preview(c.Request.Context(), p.Tenant, rule, time.Now())
		if err != nil {
			return api.StoreFailure(err)
		}
		return httpapi.JSON(c, http.StatusOK, preview)
	})(c)
}
