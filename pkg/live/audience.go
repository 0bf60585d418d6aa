package live

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/aep-pipeline/aep-pipeline/pkg/redisconn"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// worthAsking is the size from which sending batches costs more than asking who listens.
const worthAsking = 128 << 10

// Watched drops the batches that no pod subscribes to. They must be committed:
// a pod that subscribes after the question reads its batch numbers later still,
// just as if they had been published to nobody.
func Watched(conn *redisconn.Conn, batches []store.Appended) []store.Appended {
	size := 0
	for _, batch := range batches {
		for _, r := range batch.Records {
			size += len(r.JSON)
		}
	}
	// A node of a Cluster knows only its own subscribers.
	if _, cluster := conn.UniversalClient.(*redis.ClusterClient); cluster || size < worthAsking {
		return batches
	}
	prefix, channels := channelPrefix(conn), make([]string, len(batches))
	for i, batch := range batches {
		channels[i] = prefix + batch.Tenant
	}
	var patterns *redis.IntCmd
	var subscribers *redis.MapStringIntCmd
	if err := conn.Exchange(func(ctx context.Context, pipe redis.Pipeliner) {
		patterns, subscribers = pipe.PubSubNumPat(ctx), pipe.PubSubNumSub(ctx, channels...)
	}); err != nil || patterns.Val() > 0 {
		return batches
	}
	return slices.DeleteFunc(batches, func(batch store.Appended) bool { return subscribers.Val()[prefix+batch.Tenant] == 0 })
}
