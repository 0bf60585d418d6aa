// Package readwait lets a tenant read its own writes. Ingest keeps a watermark in
// Redis: the log positions just after the tenant's acknowledged events. A read
// waits until the store has come that far.
package readwait

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	goredis "github.com/redis/go-redis/v9"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis"
)

// lifetime outlasts any backlog that Kafka keeps by default.
const lifetime = 7 * 24 * time.Hour

// A watermark is a sorted set with two members for each partition: one scored by
// the highest offset, and one with this prefix scored by the highest leader epoch.
const epochPrefix = "epoch/"

// The braces keep this in one Cluster slot with the tenant's dedupe receipts,
// so that a receipt is never seen before the watermark sent ahead of it.
func key(tenant string) string { return "aep:watermark:{" + tenant + "}" }

func members(positions record.Positions) []goredis.Z {
	list := make([]goredis.Z, 0, 2*len(positions))
	for p, position := range positions {
		name := p.Topic.String() + ":" + strconv.Itoa(int(p.Number))
		list = append(list, goredis.Z{Member: name, Score: float64(position.Offset)}, goredis.Z{Member: epochPrefix + name, Score: float64(position.Epoch)})
	}
	return list
}

// Raise queues commands that raise a tenant's watermark, and never lower it.
func Raise(ctx context.Context, pipe redis.Pipeline, tenant string, positions record.Positions) {
	pipe.ZAddGT(ctx, key(tenant), members(positions)...)
	pipe.Expire(ctx, key(tenant), lifetime)
}

func lower(ctx context.Context, pipe redis.Pipeline, tenant string, positions record.Positions) {
	pipe.ZAddArgs(ctx, key(tenant), goredis.ZAddArgs{XX: true, LT: true, Members: members(positions)})
}

// Load returns a watermark.
func Load(conn *redis.Conn, tenant string) (record.Positions, error) {
	var reply *goredis.ZSliceCmd
	if err := conn.Exchange(func(ctx context.Context, pipe redis.Pipeline) {
		reply = pipe.ZRangeWithScores(ctx, key(tenant), 0, -1)
	}); err != nil {
		return nil, err
	}
	positions := record.Positions{}
	for _, z := range reply.Val() {
		member, _ := z.Member.(string)
		name, isEpoch := strings.CutPrefix(member, epochPrefix)
		topicText, numberText, _ := strings.Cut(name, ":")
		topic, _ := uuid.Parse(topicText)
		number, _ := strconv.ParseInt(numberText, 10, 32)
		p := record.Partition{Topic: topic, Number: int32(number)}

		position := positions[p]
		if isEpoch {
			position.Epoch = int32(z.Score)
		} else {
			position.Offset = int64(z.Score)
		}
		positions[p] = position
	}
	return positions, nil
}

// Distance counts the log records that are still to be stored. It leaves out
// positions in any topic but the one being stored: waiting for those would never end.
func Distance(acknowledged, stored record.Positions) (lag int64) {
	var current uuid.UUID
	for p := range stored {
		current = p.Topic
	}
	for p, target := range acknowledged {
		if (p.Topic == current || len(stored) == 0) && !stored[p].Reaches(target) {
			lag += max(1, target.Offset-stored[p].Offset)
		}
	}
	return lag
}
