package config

import (
	"crypto/x509"
	"errors"
	"fmt"
	"os"
)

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

func readRoots(path string) (*x509.CertPool, error) {
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot be read: %w", err)
	}
	roots := x509.NewCertPool()
	if found := roots.AppendCertsFromPEM(pem); !found {
		return nil, errors.New("holds no PEM certificate")
	}
	return roots, nil
}
