// Package ingeststats owns what ingest saw and the store never will: how many events
// came, how many were duplicates, and which were refused. It is kept in Redis,
// per tenant, on a best-effort basis.
package ingeststats

import (
	"context"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	goredis "github.com/redis/go-redis/v9"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis"
)

// MaxRejections is how many rejections are kept for a tenant.
const MaxRejections = 1000

// Counter names something that ingest counts.
type Counter string

// The counters. A signature is marked if it names its canonical form.
const (
	Received                  Counter = "received"
	Duplicates                Counter = "duplicates"
	Rejected                  Counter = "rejected"
	SignaturesVerified        Counter = "signatures_verified"
	SignaturesRefusedMarked   Counter = "signatures_refused_marked"
	SignaturesRefusedUnmarked Counter = "signatures_refused_unmarked"
)

// Counts holds a value for each counter.
type Counts map[Counter]int64

// The keys keep the names under which earlier releases wrote them.
func countsKey(tenant string) string { return "aep:door:" + keySuffix(tenant) }

func rejectionsKey(tenant string) string { return "aep:rejections:" + keySuffix(tenant) }

// keySuffix is empty for the keys that hold all tenants, so a tenant that was left empty needs another.
func keySuffix(tenant string) string {
	switch tenant {
	case record.AllTenants:
		return ""
	case "":
		return "\x00none"
	}
	return tenant
}

// Count queues commands that add to a tenant's counters.
func Count(ctx context.Context, pipe redis.Pipeline, tenant string, counts Counts) {
	for counter, n := range counts {
		if n != 0 {
			pipe.HIncrBy(ctx, countsKey(tenant), string(counter), n)
			pipe.HIncrBy(ctx, countsKey(record.AllTenants), string(counter), n)
		}
	}
}

// ReadCounts returns the counters of a tenant, or of record.AllTenants.
func ReadCounts(conn *redis.Conn, tenant string) (Counts, error) {
	var fields *goredis.MapStringStringCmd
	if err := conn.Exchange(func(ctx context.Context, pipe redis.Pipeline) {
		fields = pipe.HGetAll(ctx, countsKey(tenant))
	}); err != nil {
		return nil, err
	}
	counts := Counts{}
	for name, text := range fields.Val() {
		counts[Counter(name)], _ = strconv.ParseInt(text, 10, 64)
	}
	return counts, nil
}

// ReadRejections returns up to limit (at least 1) of the rejections of a tenant,
// or of record.AllTenants, as JSON and newest first, and how many are kept.
func ReadRejections(conn *redis.Conn, tenant string, limit int) (rejections []jsontext.Value, total int64, err error) {
	var entries *goredis.StringSliceCmd
	var length *goredis.IntCmd
	if err := conn.Exchange(func(ctx context.Context, pipe redis.Pipeline) {
		entries = pipe.LRange(ctx, rejectionsKey(tenant), 0, int64(limit)-1)
		length = pipe.LLen(ctx, rejectionsKey(tenant))
	}); err != nil {
		return nil, 0, err
	}
	for _, entry := range entries.Val() {
		rejections = append(rejections, entryJSON(entry))
	}
	return rejections, min(length.Val(), MaxRejections), nil
}
