package reports

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

type tenantJSON struct {
	Tenant    string `json:"tenant_id"`
	Events    int64  `json:"event_count"`
	Sessions  int64  `json:"session_count"`
	Workflows int64  `json:"workflow_count"`
}

func (s routes) listTenants(c *gin.Context, p *api.Params) error {
	if err := s.Begin(c, p); err != nil {
		return err
	}
	stored, err := s.Reports.Tenants(c.Request.Context(), p.Tenant)
	if err != nil {
		return api.StoreFailure(err)
	}
	tenants := make([]tenantJSON, len(stored))
	for i, tenant := range stored {
		tenants[i] = tenantJSON(tenant)
	}
	return httpapi.JSON(c, http.StatusOK, gin.H{"tenants": tenants})
}
