package ingeststats

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	goredis "github.com/redis/go-redis/v9"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis"
)

// The reasons for a rejection.
const (
	SchemaInvalid    = "schema_invalid"
	SignatureInvalid = "signature_invalid"
	TooLarge         = "too_large"
	OverLimit        = "over_limit"
)

// Rejection is an event that was refused. What could not be read from it is nil.
type Rejection struct {
	ID        string    `json:"id"`
	Time      string    `json:"ts"`
	EventID   *string   `json:"event_id"`
	EventType *string   `json:"event_type"`
	SessionID *string   `json:"session_id"`
	Tenant    string    `json:"tenant_id"`
	Reason    string    `json:"reason"`
	Detail    *string   `json:"detail"`
	Errors    *[]string `json:"errors"`
	// Session and Trace are the keys by which an erasure finds it.
	Session record.Key `json:"-"`
	Trace   record.Key `json:"-"`
}

// An entry of a log is the keys of its tenant, session and trace, and then its JSON.
const (
	keyBytes       = len(record.Key{})
	entryKeysBytes = 3 * keyBytes
)

func entryJSON(entry string) jsontext.Value {
	return jsontext.Value(entry[min(entryKeysBytes, len(entry)):])
}

// Record adds to a tenant's counters and to its log of rejections, in one round
// trip. It returns the log's length before that is cut to MaxRejections.
func Record(conn *redis.Conn, tenant string, counts Counts, rejections []Rejection) (int, error) {
	var length *goredis.IntCmd
	if err := conn.Exchange(func(ctx context.Context, pipe redis.Pipeline) {
		Count(ctx, pipe, tenant, counts)
		length = Reject(ctx, pipe, tenant, rejections)
	}); err != nil {
		return 0, err
	}
	return int(length.Val()), nil
}

// Reject queues commands that add rejections of one tenant, oldest first, to its
// log. The reply is the log's length before it is cut to MaxRejections.
func Reject(ctx context.Context, pipe redis.Pipeline, tenant string, rejections []Rejection) *goredis.IntCmd {
	tenantKey := record.TenantKey(tenant)
	entries := make([]any, len(rejections))
	for i, rejection := range rejections {
		text, _ := json.Marshal(rejection, jsontext.AllowInvalidUTF8(true)) // nothing else can fail
		entries[i] = slices.Concat(tenantKey[:], rejection.Session[:], rejection.Trace[:], text)
	}
	var length *goredis.IntCmd
	for _, key := range []string{rejectionsKey(record.AllTenants), rejectionsKey(tenant)} {
		length = pipe.LPush(ctx, key, entries...)
		pipe.LTrim(ctx, key, 0, MaxRejections-1)
	}
	return length
}

// Erase deletes the rejections that an erasure covers, and with a tenant its counters.
// parts says which of some runs are part of it, as those of a user are.
func Erase(conn *redis.Conn, e record.Erasure, parts func(runs []record.Key) (map[record.Key]bool, error)) error {
	logs := map[string]*goredis.StringSliceCmd{}
	if err := conn.Exchange(func(ctx context.Context, pipe redis.Pipeline) {
		for _, log := range []string{rejectionsKey(record.AllTenants), rejectionsKey(e.Tenant)} {
			logs[log] = pipe.LRange(ctx, log, 0, -1)
		}
	}); err != nil {
		return err
	}
	var runs []record.Key
	for _, entries := range logs {
		for _, entry := range entries.Val() {
			runs = append(runs, runOf(entry))
		}
	}
	erased, err := parts(runs)
	if err != nil {
		return err
	}
	return conn.Exchange(func(ctx context.Context, pipe redis.Pipeline) {
		for log, entries := range logs {
			for _, entry := range entries.Val() {
				if (names(entry, e.Key()) || erased[runOf(entry)]) && refusedBefore(entry, e.Cutoff) {
					pipe.LRem(ctx, log, 1, entry)
				}
			}
		}
		if e.Scope == record.ScopeTenant {
			pipe.Del(ctx, countsKey(e.Tenant))
		}
	})
}

func names(entry string, key record.Key) bool {
	return strings.Contains(entry[:min(entryKeysBytes, len(entry))], string(key[:]))
}

func runOf(entry string) (key record.Key) {
	copy(key[:], entry[min(2*keyBytes, len(entry)):])
	return key
}

func refusedBefore(entry string, cutoff time.Time) bool {
	var rejection struct {
		Time time.Time `json:"ts"`
	}
	return json.Unmarshal(entryJSON(entry), &rejection) == nil && rejection.Time.Before(cutoff)
}
