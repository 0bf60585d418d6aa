package ingestapi

import (
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
)

func (s *Service) exportByHTTP(sig *signal) httpapi.Handler {
	return func(c *gin.Context) error {
		response, err := s.serveExport(c, sig, transport{read: s.readBody, json: !isProtobuf(c)})
		if err == nil {
			writeExportReply(c, http.StatusOK, response)
		}
		return err
	}
}

func refuseByHTTP(c *gin.Context, refusal *httpapi.Error) {
	writeExportReply(c, refusal.Status, rpcStatus(refusal))
}

// isProtobuf leaves every other type to JSON, as the routes for events do.
func isProtobuf(c *gin.Context) bool {
	return strings.HasSuffix(strings.ToLower(c.ContentType()), "protobuf")
}

// writeExportReply answers in the request's own encoding.
func writeExportReply(c *gin.Context, status int, reply proto.Message) {
	contentType, marshal := "application/json", protojson.Marshal
	if isProtobuf(c) {
		contentType, marshal = "application/x-protobuf", proto.Marshal
	}
	body, _ := marshal(reply) // fails only for invalid UTF-8, which no reply has
	c.Data(status, contentType, body)
}
