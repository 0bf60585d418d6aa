package door_test

import (
	"context"
	"log/slog"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/door"
	"github.com/aep-pipeline/aep-pipeline/pkg/embedded/embeddedtest"
	"github.com/aep-pipeline/aep-pipeline/pkg/redisconn"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

func TestOnlyAllTenantsReadsWhatAllTenantsSent(t *testing.T) {
	server := embeddedtest.Redis(t)
	conn, err := redisconn.Open(config.Redis{URL: server.URL, Dial: server.Dial}, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	require.NoError(t, conn.Exchange(func(ctx context.Context, pipe redis.Pipeliner) {
		door.Count(ctx, pipe, "acme", door.Counts{door.Received: 1})
		door.Reject(ctx, pipe, "acme", []door.Rejection{{ID: "r"}})
	}))

	for tenant, want := range map[string]int64{"acme": 1, store.AllTenants: 1, "other": 0, "": 0} {
		counts, err := door.ReadCounts(conn, tenant)
		require.NoError(t, err)
		assert.Equal(t, want, counts[door.Received], "%q", tenant)
		_, total, err := door.ReadRejections(conn, tenant, 1)
		require.NoError(t, err)
		assert.Equal(t, want, total, "%q", tenant)
	}
	assert.EqualValues(t, 2, conn.Exists(t.Context(), "aep:door:", "aep:rejections:").Val(), "earlier releases stored under these names")
}
