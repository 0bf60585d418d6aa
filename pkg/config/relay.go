package config

import (
	"errors"
	"math"
	"net/netip"
	"time"
)

// Relay holds the settings of the AgentPair relay.
type Relay struct {
	// Enabled makes the one-process server run a relay too.
	Enabled bool
	Port    int

	RateLimitRPM   int
	TrustedProxies []netip.Prefix
	InboxMessages  int
	InboxBytes     int
	SweepInterval  time.Duration

	ArtifactAuth bool
	// These two are 0 unless the operator has set them.
	ArtifactQuotaBytes, ArtifactRetentionMillis int

	// With an APIKey, traffic is reported to IngestURL.
	APIKey, IngestURL string
}

const privateNetworks = "127.0.0.0/8,10.0.0.0/8,172.16.0.0/12,192.168.0.0/16,::1/128,fc00::/7"

func loadRelay(e *environment, dev bool, port int) Relay {
	if dev || e.text("PORT", "") == "" {
		port = e.integer("RELAY_PORT", 3001, 0, math.MaxUint16)
	}
	var proxies []netip.Prefix
	if trusted := e.boolean("AGENTPAIR_TRUST_PROXY", false); trusted {
		proxies, _ = parseNetworks(privateNetworks)
	}
	return Relay{
		Port:           port,
		RateLimitRPM:   e.integer("RELAY_RATE_LIMIT_RPM", 120, 0, math.MaxInt),
		TrustedProxies: read(e, "RELAY_TRUSTED_PROXIES", proxies, parseNetworks),
		InboxMessages:  e.integer("RELAY_INBOX_MESSAGES", 10_000, 1, math.MaxInt),
		InboxBytes:     e.integer("RELAY_INBOX_BYTES", 64<<20, 64<<10, math.MaxInt),
		SweepInterval:  e.duration("RELAY_SWEEP_INTERVAL", time.Minute, 100*time.Millisecond),

		ArtifactAuth:            e.boolean("AGENTPAIR_ARTIFACT_AUTH", true),
		ArtifactQuotaBytes:      e.integer("AGENTPAIR_ARTIFACT_QUOTA_BYTES", 0, 1, math.MaxInt),
		ArtifactRetentionMillis: e.integer("AGENTPAIR_ARTIFACT_RETENTION_MS", 0, 1, math.MaxInt64/int(time.Millisecond)),

		APIKey:    e.text("AEP_API_KEY", ""),
		IngestURL: e.text("AEP_INGEST_URL", e.text("AEP_SERVER", "")),
	}
}

func parseNetworks(text string) (networks []netip.Prefix, err error) {
	for _, field := range splitList(text) {
		network, err := netip.ParsePrefix(field)
		if err != nil {
			return nil, errors.New("must be a list of networks such as 10.0.0.0/8, separated by commas")
		}
		networks = append(networks, network)
	}
	return networks, nil
}
