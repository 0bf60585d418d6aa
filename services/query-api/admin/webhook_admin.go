package admin

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
)

// registerWebhookAdmin lets the admin see and stop any tenant's webhooks.
func (s routes) registerWebhookAdmin(r *httpapi.Router) {
	r.Handle(http.MethodGet, "/admin/webhooks", s.Admin(func(c *gin.Context) error { return s.sendWebhooks(c, record.AllTenants) }))
	r.Handle(http.MethodPatch, "/admin/webhooks/:id", s.Admin(s.switchWebhook))
	r.Handle(http.MethodDelete, "/admin/webhooks/:id", s.Admin(func(c *gin.Context) error { return s.removeWebhook(c, record.AllTenants) }))
}

func (s routes) switchWebhook(c *gin.Context) error {
	var request struct {
		Enabled *bool `json:"enabled"`
	}
	if err := webhookRules.read(c, &request, `{"enabled":false}`); err != nil {
		return err
	}
	if request.Enabled == nil {
		return webhookRules.broken("enabled")
	}
	return s.changeWebhook(c, record.AllTenants, settings.WebhookChange{Enabled: request.Enabled})
}
