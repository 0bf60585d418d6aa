package ingestapi

import (
	"net/http"

	"github.com/gin-gonic/gin"
	collector "go.opentelemetry.io/proto/slim/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth/guard"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp"
)

const exportTracesMethod = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"

var traces = &signal{Signal: otlp.Traces, item: "span", translate: otlp.Translate, response: tracesResponse}

func tracesResponse(rejected int64, message string) proto.Message {
	response := &collector.ExportTraceServiceResponse{}
	if message != "" {
		response.PartialSuccess = &collector.ExportTracePartialSuccess{RejectedSpans: rejected, ErrorMessage: message}
	}
	return response
}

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
