package ingestapi

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"
	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
)

// OTLP's unary calls are served as the HTTP/2 requests that they are. A gRPC
// library reads and inflates each message whole before the budget could refuse it.

// A message follows a byte that says whether it is compressed, and four that give its length.
const framePrefixBytes = 5

// RegisterGRPC adds the routes of OTLP_GRPC_PORT.
func (s *Service) RegisterGRPC(r *httpapi.Router) {
	r.HandleProtocol(http.MethodPost, exportTracesMethod, s.exportByGRPC(traces), refuseCall)
	r.HandleProtocol(http.MethodPost, exportLogsMethod, s.exportByGRPC(logs), refuseCall)
}

func (s *Service) exportByGRPC(sig *signal) httpapi.Handler {
	return func(c *gin.Context) error {
		response, err := s.serveExport(c, sig, transport{read: s.readMessage})
		if err != nil {
			return err
		}
		writeCallReply(c, response)
		return nil
	}
}

func writeCallReply(c *gin.Context, reply proto.Message) {
	frame, _ := proto.MarshalOptions{}.MarshalAppend(make([]byte, framePrefixBytes), reply) // fails only for invalid UTF-8, which no reply has
	binary.BigEndian.PutUint32(frame[1:], uint32(len(frame)-framePrefixBytes))
	header := grpcHeader(c)
	_, _ = c.Writer.Write(frame) // fails only if the client has left
	header.Set(http.TrailerPrefix+"Grpc-Status", "0")
}

// readMessage is readBody for a call.
func (s *Service) readMessage(c *gin.Context, tenant string, limit int) (*httpapi.Spool, error) {
	var prefix [framePrefixBytes]byte
	decoder := decoders[c.GetHeader("Grpc-Encoding")]
	message, err := s.bodies.Create(tenant, func(message *httpapi.Spool) error {
		return message.Receive(c, func(body io.Reader) error {
			if _, err := io.ReadFull(body, prefix[:]); err != nil {
				return err
			}
			if prefix[0] != 0 && decoder == nil {
				return httpapi.Refusal(http.StatusUnsupportedMediaType, "grpc-encoding must be gzip, zstd or deflate.")
			}
			length := int(binary.BigEndian.Uint32(prefix[1:]))
			if length > limit {
				return httpapi.TooLarge(limit)
			}
			err := message.Fill(io.LimitReader(body, int64(length)), length, limit)
			if err == nil && message.Len() < length {
				return io.ErrUnexpectedEOF
			}
			return err
		})
	})
	if err != nil || prefix[0] == 0 {
		return message, err
	}
	return s.inflate(tenant, decoder, message, limit)
}

func grpcHeader(c *gin.Context) http.Header {
	header := c.Writer.Header()
	header.Set("Content-Type", "application/grpc")
	header.Set("Grpc-Accept-Encoding", "gzip,zstd,deflate")
	header["Content-Length"] = nil // net/http would add one, and gRPC has none
	return header
}

// refuseCall sends what gRPC calls a trailers-only response.
func refuseCall(c *gin.Context, refusal *httpapi.Error) {
	header, reply := grpcHeader(c), rpcStatus(refusal)
	header.Set("Grpc-Status", strconv.Itoa(int(reply.Code)))
	header.Set("Grpc-Message", url.PathEscape(reply.Message))
	if len(reply.Details) > 0 {
		details, _ := proto.Marshal(reply) // its one string is valid UTF-8
		header.Set("Grpc-Status-Details-Bin", base64.RawStdEncoding.EncodeToString(details))
		// Python's exporter looks here instead.
		header.Set("Google.rpc.retryinfo-Bin", base64.RawStdEncoding.EncodeToString(reply.Details[0].Value))
	}
	c.Status(http.StatusOK)
}

// rpcCodes keep what OTLP lets an exporter retry: UNAVAILABLE always, and
// RESOURCE_EXHAUSTED only with RetryInfo.
var rpcCodes = map[int]code.Code{
	http.StatusBadRequest:            code.Code_INVALID_ARGUMENT,
	http.StatusUnauthorized:          code.Code_UNAUTHENTICATED,
	http.StatusForbidden:             code.Code_PERMISSION_DENIED,
	http.StatusRequestEntityTooLarge: code.Code_RESOURCE_EXHAUSTED,
	http.StatusUnsupportedMediaType:  code.Code_UNIMPLEMENTED,
	http.StatusTooManyRequests:       code.Code_RESOURCE_EXHAUSTED,
	http.StatusServiceUnavailable:    code.Code_UNAVAILABLE,
}

// rpcStatus is a refusal as both transports give it.
func rpcStatus(refusal *httpapi.Error) *status.Status {
	reply := &status.Status{
		Code:    int32(cmp.Or(rpcCodes[refusal.Status], code.Code_INTERNAL)),
		Message: strings.ToValidUTF8(refusal.Error(), "\uFFFD"),
	}
	if refusal.RetryAfter > 0 {
		retry, _ := anypb.New(&errdetails.RetryInfo{RetryDelay: durationpb.New(refusal.RetryAfter)}) // a duration always encodes
		reply.Details = []*anypb.Any{retry}
	}
	return reply
}
