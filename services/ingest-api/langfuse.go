package ingestapi

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth/guard"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
)

const langfuseAPI = "/api/public"

// registerLangfuse adds the part of Langfuse's API that its SDKs need for tracing and scoring.
func (s *Service) registerLangfuse(r *httpapi.Router) {
	r.HandleProtocol(http.MethodPost, langfuseAPI+"/otel/v1/traces", withBasicAuth(s.exportByHTTP(traces)), refuseByHTTP)
	r.Handle(http.MethodPost, langfuseAPI+"/scores", withBasicAuth(s.postLangfuseScores))
	r.Handle(http.MethodPost, langfuseAPI+"/ingestion", withBasicAuth(s.postLangfuseEvents))
	r.Handle(http.MethodGet, langfuseAPI+"/projects", withBasicAuth(s.getLangfuseProjects))
	// Not a 501, which the SDKs would retry before they used a prompt's fallback.
	r.ExplainUnknown(langfuseAPI+"/", "This server is AEP Pipeline. Of Langfuse's API it only takes traces and scores: "+
		"it has no prompts, datasets, media or evaluators, and /docs lists its own routes for reading.")
}

// withBasicAuth takes the password as the key, and ignores the user, which is Langfuse's public key.
// Other routes do not: there, Basic is meant for a proxy in front, and a browser sends it unasked.
func withBasicAuth(h httpapi.Handler) httpapi.Handler {
	return func(c *gin.Context) error {
		if _, password, ok := c.Request.BasicAuth(); ok && guard.Credential(c.Request.Header) == "" {
			c.Request.Header.Set("X-Api-Key", strings.TrimSpace(password))
		}
		return h(c)
	}
}

// getLangfuseProjects answers the SDKs' auth check. They put the id, as it is, in the path of their links to traces.
func (s *Service) getLangfuseProjects(c *gin.Context) error {
	key, err := s.Guards.Writer(guard.Credential(c.Request.Header))
	if err != nil {
		return err
	}
	id := url.PathEscape(key.Tenant)
	return httpapi.JSON(c, http.StatusOK, gin.H{"data": []gin.H{{
		"id": id, "name": key.Tenant, "organization": gin.H{"id": id, "name": key.Tenant}, "metadata": gin.H{},
	}}})
}
