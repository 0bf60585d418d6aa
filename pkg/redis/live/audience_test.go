package live

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/embedded/embeddedtest"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

func TestLargeBatchesGoOnlyWhereAPodListens(t *testing.T) {
	server := embeddedtest.Redis(t)
	conn, err := redis.Open(config.Redis{URL: server.URL, Dial: server.Dial}, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	addressed := func(bytes int) (channels []string) {
		records := []*record.Record{{JSON: make([]byte, bytes)}}
		for _, batch := range Watched(conn, []store.Appended{
			{Series: store.Series{Tenant: "a"}, Records: records}, {Series: store.Series{Tenant: "b"}, Records: records},
		}) {
			if batch.ToTenant {
				channels = append(channels, batch.Tenant)
			}
			if batch.ToAllTenants {
				channels = append(channels, "copy of "+batch.Tenant)
			}
		}
		return channels
	}

	require.Equal(t, []string{"a", "copy of a", "b", "copy of b"}, addressed(100))
	require.Empty(t, addressed(1<<20))
	watch(t.Context(), conn, "b")
	require.Equal(t, []string{"b"}, addressed(1<<20))
	watch(t.Context(), conn, record.AllTenants)
	require.Equal(t, []string{"copy of a", "b", "copy of b"}, addressed(1<<20))
}
