package ingeststats_test

import (
	"context"
	"log/slog"
	"testing"

	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/embedded/embeddedtest"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/ingeststats"
)

func TestOnlyAllTenantsReadsWhatAllTenantsSent(t *testing.T) {
	server := embeddedtest.Redis(t)
	conn, err := redis.Open(config.Redis{URL: server.URL, Dial: server.Dial}, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	require.NoError(t, conn.Exchange(func(ctx context.Context, pipe goredis.Pipeliner) {
		ingeststats.Count(ctx, pipe, "acme", ingeststats.Counts{ingeststats.Received: 1})
		ingeststats.Reject(ctx, pipe, "acme", []ingeststats.Rejection{{ID: "r"}})
	}))

	for tenant, want := range map[string]int64{"acme": 1, record.AllTenants: 1, "other": 0, "": 0} {
		counts, err := ingeststats.ReadCounts(conn, tenant)
		require.NoError(t, err)
		assert.Equal(t, want, counts[ingeststats.Received], "%q", tenant)
		_, total, err := ingeststats.ReadRejections(conn, tenant, 1)
		require.NoError(t, err)
		assert.Equal(t, want, total, "%q", tenant)
	}
	assert.EqualValues(t, 2, conn.Exists(t.Context(), "aep:door:", "aep:rejections:").Val(), "earlier releases stored under these names")
}
