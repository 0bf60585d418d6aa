//go:build docker

package managed

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis"
	"github.com/aep-pipeline/aep-pipeline/test/apitest"
	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

func TestRedisFailsOver(t *testing.T) {
	for _, part := range []rig.Part{rig.RedisSentinel, rig.RedisCluster} {
		t.Run(string(part), func(t *testing.T) {
			cluster, server := start(t, part)
			awaitFullService(t, server)
			requireMessagesInOrder(t, cluster.Backends)
			nodes := connect(t, cluster.Backends.RedisNodes)

			// The Cluster client sends again what it has no reply to, though Redis may have run it.
			underLoad(t, server.NewTenant(t), func() {
				for range 200 {
					for _, node := range nodes {
						require.NoError(t, node.ClientKillByFilter(t.Context(), "TYPE", "normal").Err())
					}
					time.Sleep(10 * time.Millisecond)
				}
			})

			apitest.Eventually(t, "the first node's replica", func() bool {
				return strings.Contains(nodes[0].Info(t.Context(), "replication").Val(), "state=online")
			})
			// Enough tenants that some of their subscriptions are on the first node.
			var keys [12]apitest.Key
			var streams [len(keys)]*apitest.Stream
			for i := range keys {
				keys[i] = server.NewTenant(t)
				streams[i] = keys[i].Stream("/stream")
			}
			underLoad(t, server.NewTenant(t), func() {
				// A frozen master is the harder case: no connection to it breaks.
				require.NoError(t, cluster.Backends.Redis.Freeze(t.Context()))
				defer func() { assert.NoError(t, cluster.Backends.Redis.Thaw(context.WithoutCancel(t.Context()))) }()
				frozen := time.Now()
				// One tenant's keys may all be on other masters. Health covers every master.
				for _, pod := range slices.Concat(server.Ingest, server.Query) {
					apitest.Eventually(t, "health", func() bool { return server.Admin(t).At(pod).Once().Get("/health").Status == http.StatusOK })
				}
				awaitFullService(t, server)
				for i, key := range keys {
					apitest.Eventually(t, "a stream from before the freeze", func() bool {
						key.Send(batch(1)[0])
						return streams[i].Next().Event == "event.received"
					})
				}
				t.Logf("in full service %.1f s after the freeze", time.Since(frozen).Seconds())
			})

			apitest.Eventually(t, "the old master to turn replica", func() bool {
				return strings.Contains(nodes[0].Info(t.Context(), "replication").Val(), "role:slave")
			})
			awaitFullService(t, server)
		})
	}
}

// Streams take a batch that comes early for a gap.
func requireMessagesInOrder(t *testing.T, backends *rig.Backends) {
	t.Helper()
	const channel, n = "order", 1000
	conn, err := redis.Open(config.Redis{Mode: backends.Setting("REDIS_MODE"), URL: backends.Setting("REDIS_URL")}, slog.Default())
	require.NoError(t, err)
	defer conn.Close()
	pubsub := conn.Subscribe(t.Context(), channel)
	defer pubsub.Close()
	_, err = pubsub.Receive(t.Context())
	require.NoError(t, err)

	require.NoError(t, conn.Exchange(func(ctx context.Context, pipe goredis.Pipeliner) {
		for i := range n {
			pipe.Publish(ctx, channel, i)
		}
	}))
	ctx, cancel := context.WithTimeout(t.Context(), apitest.Patience)
	defer cancel()
	for i := range n {
		message, err := pubsub.ReceiveMessage(ctx)
		require.NoError(t, err)
		require.Equal(t, strconv.Itoa(i), message.Payload)
	}
}

func connect(t *testing.T, backends []*rig.Backend) (nodes []*goredis.Client) {
	t.Helper()
	for _, backend := range backends {
		options, err := goredis.ParseURL(backend.Address)
		require.NoError(t, err)
		node := goredis.NewClient(options)
		t.Cleanup(func() { _ = node.Close() })
		nodes = append(nodes, node)
	}
	return nodes
}

// underLoad sends batches while fault runs, and requires that all are taken and stored.
func underLoad(t *testing.T, key apitest.Key, fault func()) {
	t.Helper()
	const batchSize = 200
	var sent atomic.Int64
	func() {
		var senders sync.WaitGroup
		defer senders.Wait()
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		for range 2 {
			senders.Go(func() {
				for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
					reply, err := key.Try(http.MethodPost, "/v1/events/batch", batch(batchSize))
					if !assert.NoError(t, err) || !assert.Equal(t, http.StatusAccepted, reply.Status, "%s", reply) {
						return
					}
					sent.Add(batchSize)
				}
			})
		}
		fault()
	}()
	key.ReadUntil("/metrics",
		func(r apitest.Reply) bool { return r.Int("accepted") == int(sent.Load()) })
}
