package ingestapi

import (
	"context"
	"errors"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/lag"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
)

// isImport reports whether a request brings history, which calls no webhook and gives way to live events.
func isImport(c *gin.Context) bool { return c.GetHeader(aep.ImportHeader) == "true" }

// paceImport holds an import's request back while the store is behind. It comes before the body is read, so waiting takes no memory.
func (s *Service) paceImport(c *gin.Context) error {
	if !isImport(c) {
		return nil
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), roomWait)
	defer cancel()
	switch err := s.pacer.Await(ctx); {
	case err == nil:
		return nil
	case errors.Is(err, lag.ErrBehind):
		return httpapi.Unavailable("The store is behind, and an import waits for it. Check that a consumer is running.", nil)
	default:
		return httpapi.Unavailable("An import goes by how far the store is behind, which Postgres or Kafka did not say in time.", err)
	}
}
