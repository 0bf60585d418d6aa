package live

import (
	"context"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

const (
	// minBytesToAsk is the size from which sending batches costs more than asking who listens.
	minBytesToAsk = 128 << 10
	// watchTTL outlasts silenceLimit, after which a feed reports a gap anyway.
	watchTTL = 10 * time.Second
)

// watchKey exists while some pod subscribes to a tenant, or to record.AllTenants. PUBSUB NUMSUB
// cannot tell that on a Cluster, where a node knows only its own subscribers.
func watchKey(tenant string) string { return "aep:watched:" + audienceName(tenant) }

// watch sets the key, and is repeated with each ping. While Redis lacks the key, subscribers get gaps for large batches.
func watch(ctx context.Context, conn *redis.Conn, tenant string) {
	ctx, cancel := context.WithTimeout(ctx, redis.Timeout)
	defer cancel()
	conn.NoteRefusal(conn.Set(ctx, watchKey(tenant), "", watchTTL).Err())
}

// Addressed is a batch, and the channels that it is to be published on.
type Addressed struct {
	store.Appended
	ToTenant, ToAllTenants bool
}

// Watched addresses batches to the channels that pods subscribe to. They must be committed:
// a pod that subscribes after the question reads its batch numbers later still,
// just as if they had been published to nobody.
func Watched(conn *redis.Conn, batches []store.Appended) []Addressed {
	size, addressed := 0, make([]Addressed, len(batches))
	for i, batch := range batches {
		addressed[i] = Addressed{Appended: batch, ToTenant: true, ToAllTenants: true}
		for _, r := range batch.Records {
			size += len(r.JSON)
		}
	}
	if size < minBytesToAsk {
		return addressed
	}
	var all *goredis.IntCmd
	own := make([]*goredis.IntCmd, len(batches))
	if err := conn.Exchange(func(ctx context.Context, pipe redis.Pipeline) {
		all = pipe.Exists(ctx, watchKey(record.AllTenants))
		for i, batch := range batches {
			own[i] = pipe.Exists(ctx, watchKey(batch.Tenant))
		}
	}); err != nil {
		return addressed
	}
	for i := range addressed {
		addressed[i].ToTenant, addressed[i].ToAllTenants = own[i].Val() > 0, all.Val() > 0
	}
	return addressed
}
