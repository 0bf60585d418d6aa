package config_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/config"
)

func load(env map[string]string, dev bool) (config.Config, error) {
	return config.Load(func(name string) string { return env[name] }, dev)
}

func TestDefaultsAreSafe(t *testing.T) {
	c, err := load(nil, false)
	require.NoError(t, err)
	require.Equal(t, 60_000, c.RateLimitRPM)
	require.Equal(t, 5*time.Minute, c.DedupeTTL)
	require.Equal(t, []any{12, 3, 7 * 24 * time.Hour, false}, []any{c.Kafka.Partitions, c.Kafka.Replicas, c.Kafka.Retention, c.Kafka.SingleNode})
}

func TestOnlyDevOnLoopbackIsLocal(t *testing.T) {
	for _, tc := range []struct {
		host       string
		dev, local bool
	}{
		{"", true, true}, {"localhost", true, true}, {"[::1]", true, true},
		{"0.0.0.0", true, false}, {"127.0.0.1", false, false}, {"", false, false},
	} {
		c, err := load(map[string]string{"HOST": tc.host}, tc.dev)
		require.NoError(t, err)
		require.Equal(t, tc.local, c.Local(), "%+v", tc)
	}
}

func TestDevWithRealBrokersStillWantsReplicas(t *testing.T) {
	c, err := load(map[string]string{"KAFKA_BROKERS": " a:1, b:2,\n"}, true)
	require.NoError(t, err)
	require.Equal(t, []string{"a:1", "b:2"}, c.Kafka.Brokers)
	require.False(t, c.Kafka.SingleNode)
}

func TestEveryBadValueIsNamedAndNoneIsQuoted(t *testing.T) {
	env := map[string]string{
		"PORT": "65536", "HOST": "here:81", "LOG_LEVEL": "loud", "LOG_PRETTY": "maybe", "RATE_LIMIT_RPM": "1e3x",
		"DEDUPE_TTL": "301", "SECRETS_KEY": "hunter2", "KAFKA_BROKERS": "noport", "KAFKA_TOPIC": "a/b",
		"KAFKA_SASL_PASSWORD": "swordfish", "REDIS_MODE": "ring",
		"KAFKA_OAUTH_TOKEN_URL": "provider/token", "KAFKA_OAUTH_EXTENSIONS": "lkc-1",
	}
	_, err := load(env, false)
	for name, value := range env {
		require.ErrorContains(t, err, name)
		require.NotContains(t, err.Error(), value)
	}
}

func TestTheRelayReportsToTheIngestURLRatherThanTheServer(t *testing.T) {
	c, err := load(map[string]string{"AEP_SERVER": "http://server", "AEP_INGEST_URL": "http://ingest"}, false)
	require.NoError(t, err)
	require.Equal(t, "http://ingest", c.Relay.IngestURL)
}
