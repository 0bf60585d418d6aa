package ingestapi

import (
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp"
)

func (s *Service) postTraces(c *gin.Context) error {
	response, err := s.export(c, readTraces)
	if err == nil {
		writeTracesReply(c, http.StatusOK, response)
	}
	return err
}

func refuseTraces(c *gin.Context, refusal *httpapi.Error) {
	writeTracesReply(c, refusal.Status, rpcStatus(refusal))
}

// isProtobuf leaves every other type to JSON, as the routes for events do.
func isProtobuf(c *gin.Context) bool {
	return strings.HasSuffix(strings.ToLower(c.ContentType()), "protobuf")
}

func readTraces(c *gin.Context, held *httpapi.Share) ([]byte, error) {
	body, err := readBody(c, aep.MaxBatchBytes, held)
	if err != nil || isProtobuf(c) {
		return body, err
	}
	if err := held.Take(len(body)); err != nil {
		return nil, err
	}
	request, err := otlp.FromJSON(body)
	if err != nil {
		return nil, httpapi.BadRequest("The body is not OTLP/JSON: " + err.Error() + ". Protobuf needs Content-Type: application/x-protobuf.")
	}
	held.Give(2*len(body) - len(request))
	return request, nil
}

// writeTracesReply answers in the request's own encoding.
func writeTracesReply(c *gin.Context, status int, reply proto.Message) {
	contentType, marshal := "application/json", protojson.Marshal
	if isProtobuf(c) {
		contentType, marshal = "application/x-protobuf", proto.Marshal
	}
	body, _ := marshal(reply) // fails only for invalid UTF-8, which no reply has
	c.Data(status, contentType, body)
}
