package ingestapi

import (
	"io"
	"net/http"

	"github.com/gin-gonic/gin"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth/guard"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp"
)

const exportMetricsMethod = "/opentelemetry.proto.collector.metrics.v1.MetricsService/Export"

// metricsBytes is the memory for metrics that are still arriving, of which a request takes some tens of KiB.
const metricsBytes = 16 << 20

// MetricsSink takes OTLP's metrics, and keeps none. SDKs send them wherever they send
// spans, and log every refusal and partial success, so the answer is a full success.
type MetricsSink struct {
	guards *guard.Guards
	bodies httpapi.Spooler
}

// NewMetricsSink returns one that takes any key that may write.
func NewMetricsSink(guards *guard.Guards) *MetricsSink {
	return &MetricsSink{guards: guards, bodies: httpapi.Spooler{Memory: httpapi.NewBudget(metricsBytes)}}
}

// Register adds the route for HTTP.
func (m *MetricsSink) Register(r *httpapi.Router) {
	reply := func(c *gin.Context) { writeExportReply(c, http.StatusOK, &emptypb.Empty{}) }
	r.HandleProtocol(http.MethodPost, "/v1/metrics", m.discard(reply), refuseByHTTP)
}

// RegisterGRPC adds the route of OTLP_GRPC_PORT.
func (m *MetricsSink) RegisterGRPC(r *httpapi.Router) {
	reply := func(c *gin.Context) { writeCallReply(c, &emptypb.Empty{}) }
	r.HandleProtocol(http.MethodPost, exportMetricsMethod, m.discard(reply), refuseCall)
}

// discard does not count against the key's rate, which is for what is kept. It
// reads the body because a client that is still sending would not see the reply.
func (m *MetricsSink) discard(reply func(*gin.Context)) httpapi.Handler {
	return func(c *gin.Context) error {
		key, err := m.guards.Writer(guard.Credential(c.Request.Header))
		if err != nil {
			return withExportPause(err)
		}
		empty, err := m.bodies.Create(key.Tenant, func(empty *httpapi.Spool) error { return empty.Receive(c, readToEnd) })
		if err != nil {
			return withExportPause(err)
		}
		empty.Close()
		reply(c)
		return nil
	}
}

func readToEnd(body io.Reader) error {
	size, err := io.Copy(io.Discard, io.LimitReader(body, otlp.MaxRequestBytes+1))
	if size > otlp.MaxRequestBytes {
		return httpapi.TooLarge(otlp.MaxRequestBytes)
	}
	return err
}
