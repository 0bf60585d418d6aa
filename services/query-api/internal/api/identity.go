package api

import (
	"errors"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
)

// WhoAmI needs no database, so that signing in works during an outage.
func (s *Server) WhoAmI(c *gin.Context) error {
	c.Header("Cache-Control", "no-store")
	tokenIsSet := s.Config.DashboardToken != ""
	reader, err := s.Reader(c)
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
