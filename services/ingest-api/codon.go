package ingestapi

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth/guard"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
)

// getOrganization answers the lookup that Codon's SDK makes as it starts. It is
// outside the rate limit: after a refusal the SDK goes on with other ids for the same code.
func (s *Service) getOrganization(c *gin.Context) error {
	key, err := s.Guards.Writer(guard.Credential(c.Request.Header))
	if err != nil {
		return err
	}
	// The LangGraph adapter ignores an id without this prefix.
	return httpapi.JSON(c, http.StatusOK, gin.H{"metadata": gin.H{"organization_id": "ORG_" + key.Tenant, "namespace": key.Tenant}})
}
