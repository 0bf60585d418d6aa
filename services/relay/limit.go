package relay

import (
	"cmp"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/ratelimit"
)

// limit counts a request against its client's allowance for one kind of work.
func (s *Service) limit(c *gin.Context, bucket string) error {
	if s.Config.RateLimitRPM == 0 {
		return nil
	}
	grant := s.limiter.Take(ratelimit.Bucket{ID: "relay:" + bucket + ":" + s.client(c.Request), Limit: s.Config.RateLimitRPM}, 1)
	if grant.Tokens > 0 {
		return nil
	}
	refusal := httpapi.NewError(http.StatusTooManyRequests, "rate_limit_exceeded")
	refusal.RetryAfter = max(grant.RetryAfter, time.Second)
	return refusal
}

func (s *Service) client(r *http.Request) string {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	addr := peer.Addr().Unmap()
	if slices.ContainsFunc(s.Config.TrustedProxies, func(network netip.Prefix) bool { return network.Contains(addr) }) {
		first, _, _ := strings.Cut(cmp.Or(r.Header.Get("X-Real-Ip"), r.Header.Get("X-Forwarded-For")), ",")
		if forwarded, err := netip.ParseAddr(strings.TrimSpace(first)); err == nil {
			addr = forwarded.Unmap()
		}
	}
	if addr.Is6() {
		network, _ := addr.Prefix(64) // one client commonly has all of these
		return network.String()
	}
	return addr.String()
}
