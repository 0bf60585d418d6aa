package live_test

import (
	"log/slog"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/embedded/embeddedtest"
	"github.com/aep-pipeline/aep-pipeline/pkg/live"
	"github.com/aep-pipeline/aep-pipeline/pkg/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/redisconn"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

func TestLargeBatchesGoOnlyWhereAPodListens(t *testing.T) {
	server := embeddedtest.Redis(t)
	conn, err := redisconn.Open(config.Redis{URL: server.URL, Dial: server.Dial}, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	watched := func(bytes int) (tenants []string) {
		records := []*record.Record{{JSON: make([]byte, bytes)}}
		for _, batch := range live.Watched(conn, []store.Appended{
			{Series: store.Series{Tenant: "a"}, Records: records}, {Series: store.Series{Tenant: "b"}, Records: records},
		}) {
			tenants = append(tenants, batch.Tenant)
		}
		return tenants
	}
	confirm := func(subscription *redis.PubSub) {
		t.Cleanup(func() { _ = subscription.Close() })
		_, err := subscription.Receive(t.Context())
		require.NoError(t, err)
	}

	require.Equal(t, []string{"a", "b"}, watched(100))
	require.Empty(t, watched(1<<20))
	confirm(conn.Subscribe(t.Context(), "aep:live:0:b"))
	require.Equal(t, []string{"b"}, watched(1<<20))
	confirm(conn.PSubscribe(t.Context(), "aep:live:0:*"))
	require.Equal(t, []string{"a", "b"}, watched(1<<20))
}
