package server

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyIngestPagesAndProbesTakeUnknownParameters(t *testing.T) {
	router := newRig(t, "ADMIN_TOKEN=token", "DASHBOARD_TOKEN=token").start(all).process.router
	takesAny := regexp.MustCompile(`^(/v1)?/(events|traces|logs|api/|project/|auth/|dashboard|docs|openapi.json|health|livez|ready|metrics/prometheus)`)
	for _, route := range router.Routes() {
		reply := httptest.NewRecorder()
		request := httptest.NewRequestWithContext(t.Context(), route.Method, route.Path+"?no_such=1", nil)
		request.Header.Set("Authorization", "Bearer token")
		router.ServeHTTP(reply, request)
		refused := reply.Code == http.StatusBadRequest && strings.Contains(reply.Body.String(), "no_such")
		isOTLP := route.Method == http.MethodPost && route.Path == "/v1/metrics"
		assert.Equal(t, !isOTLP && !takesAny.MatchString(route.Path), refused, "%s %s", route.Method, route.Path)
	}
}
