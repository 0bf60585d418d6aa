package admin

import (
	"context"
	"net/http"
	"slices"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth/guard"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

// registerWebhookAdmin lets an admin see and stop the webhooks of all their tenants at once.
func (s routes) registerWebhookAdmin(r *httpapi.Router) {
	r.Handle(http.MethodGet, "/admin/webhooks", s.Manage(s.listAdministeredWebhooks))
	r.Handle(http.MethodPatch, "/admin/webhooks/:id", s.Manage(s.switchWebhook))
	r.Handle(http.MethodDelete, "/admin/webhooks/:id", s.Manage(s.deleteAdministeredWebhook))
}

func (s routes) listAdministeredWebhooks(c *gin.Context, admin guard.Admin) error {
	ctx, cancel := context.WithTimeout(c.Request.Context(), store.ReadTimeout)
	defer cancel()
	webhooks, err := s.settings.Webhooks(ctx, record.AllTenants)
	if err != nil {
		return api.StoreFailure(err)
	}
	webhooks = slices.DeleteFunc(webhooks, func(w settings.Webhook) bool { return !admin.Administers(w.Tenant) })
	return httpapi.JSON(c, http.StatusOK, gin.H{"webhooks": store.Column(webhooks, newWebhookJSON)})
}

// tenantOfWebhook finds only those that the admin administers.
func (s routes) tenantOfWebhook(c *gin.Context, admin guard.Admin) (tenant string, err error) {
	err = withWebhookID(c, func(ctx context.Context, id string) error {
		w, err := s.settings.Webhook(ctx, record.AllTenants, id)
		if err == nil && !admin.Administers(w.Tenant) {
			return store.ErrNotFound
		}
		tenant = w.Tenant
		return err
	})
	return tenant, err
}

func (s routes) switchWebhook(c *gin.Context, admin guard.Admin) error {
	var request struct {
		Enabled *bool `json:"enabled"`
	}
	if err := webhookRules.read(c, &request, `{"enabled":false}`); err != nil {
		return err
	}
	if request.Enabled == nil {
		return webhookRules.broken("enabled")
	}
	tenant, err := s.tenantOfWebhook(c, admin)
	if err != nil {
		return err
	}
	return s.changeWebhook(c, tenant, settings.WebhookChange{Enabled: request.Enabled})
}

func (s routes) deleteAdministeredWebhook(c *gin.Context, admin guard.Admin) error {
	tenant, err := s.tenantOfWebhook(c, admin)
	if err != nil {
		return err
	}
	return s.removeWebhook(c, tenant)
}
