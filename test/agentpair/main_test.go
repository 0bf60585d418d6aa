// Package agentpair_test tests whole agents through two relay pods: as processes
// that the official MCP client drives, and through the library where a test needs a clock or a key.
package agentpair_test

import (
	"context"
	"log"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

var pods *rig.Deployment

func TestMain(m *testing.M) {
	code, err := run(m)
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(code)
}

func run(m *testing.M) (code int, err error) {
	ctx := context.Background()
	databaseURL, redisURL, stop, err := rig.StartRelayParts(ctx)
	if err != nil {
		return 0, err
	}
	defer stop()
	pods, err = rig.StartRelays(ctx, "DATABASE_URL="+databaseURL, "REDIS_URL="+redisURL, "RELAY_RATE_LIMIT_RPM=0")
	if err != nil {
		return 0, err
	}
	return m.Run(), pods.Stop()
}

// dataDir is shorter than t.TempDir, since a socket's path is limited.
func dataDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "agent")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

var allProfiles = []string{"core/1", "nego/1", "atest/1"}

const smallSchema = `{"type":"object","properties":{"celsius":{"type":"number"}}}`
