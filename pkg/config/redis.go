package config

import "crypto/x509"

// Redis says how to reach Redis.
type Redis struct {
	URL string
	// Mode is standalone, sentinel or cluster.
	Mode    string
	RootCAs *x509.CertPool
	Dial    Dialer
}

func loadRedis(e *environment) Redis {
	return Redis{
		URL:     e.text("REDIS_URL", ""),
		Mode:    e.choice("REDIS_MODE", "standalone", "standalone", "sentinel", "cluster"),
		RootCAs: read(e, "REDIS_CA_FILE", nil, readRoots),
	}
}
