package queryapi

import (
	"errors"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
)

// whoAmI needs no database, so that signing in works during an outage.
func (s *Service) whoAmI(c *gin.Context) error {
	c.Header("Cache-Control", "no-store")
	tokenIsSet := s.Config.DashboardToken != ""
	reader, err := s.reader(c)
	if refusal, ok := errors.AsType[*httpapi.Error](err); ok && refusal.Status == http.StatusUnauthorized {
		return refusal.With("dashboard_token_set", tokenIsSet)
	} else if err != nil {
		return err
	}
	var reply struct {
		Credential string   `json:"credential"`
		TenantID   *string  `json:"tenant_id"`
		Scopes     []string `json:"scopes"`
	}
	reply.Scopes = []string{auth.ScopeRead}
	switch {
	case reader.Key != nil:
		reply.Credential, reply.TenantID, reply.Scopes = "api_key", &reader.Tenant, reader.Key.Scopes
	case tokenIsSet:
		reply.Credential = "dashboard_token"
	default:
		reply.Credential = "none"
	}
	return httpapi.JSON(c, http.StatusOK, reply)
}

type tenantJSON struct {
	Tenant    string `json:"tenant_id"`
	Events    int64  `json:"event_count"`
	Sessions  int64  `json:"session_count"`
	Workflows int64  `json:"workflow_count"`
}

func (s *Service) listTenants(c *gin.Context, p *params) error {
	if err := s.begin(c, p); err != nil {
		return err
	}
	stored, err := s.Store.Tenants(c.Request.Context(), p.tenant)
	if err != nil {
		return storeFailure(err)
	}
	tenants := make([]tenantJSON, len(stored))
	for i, tenant := range stored {
		tenants[i] = tenantJSON(tenant)
	}
	return httpapi.JSON(c, http.StatusOK, gin.H{"tenants": tenants})
}
