// Package scores owns the table of scores. A score names its run or conversation and is no part of that one's
// summary, so it may be stored before it or long after, and changes nothing that a list is ordered by.
package scores

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// Store reads scores, and deletes them.
type Store struct{ db *store.Store }

// New returns the scores of a database.
func New(db *store.Store) *Store { return &Store{db: db} }

// PlaceOf is where a score stands in a list.
func PlaceOf(s *record.Score) store.Place {
	key := s.Key()
	return store.Place{Time: s.Time, Seq: int64(binary.BigEndian.Uint64(key[:]))}
}

// The log's order decides which of two scores is the later, since the clocks that stamp
// them differ. Only one that arrived clearly earlier, as a replayed dead letter did, gives way.
const upsert = `
	INSERT INTO scores AS stored
	SELECT key, CASE WHEN trace_id <> '' THEN subject END, CASE WHEN trace_id = '' THEN subject END, value, time, tie, received_at, is_boolean,
		tenant, project, id, trace_id, step_id, nullif(conversation, ''), name, nullif(category, ''), comment, author, author_kind
	FROM unnest($2::uuid[], $3::uuid[], $4::uuid[], $5::float8[], $6::timestamptz[], $7::bigint[], $8::timestamptz[], $9::boolean[],
		$10::text[], $11::text[], $12::text[], $13::text[], $14::text[], $15::text[], $16::text[], $17::text[], $18::text[], $19::text[], $20::text[])
		u (key, subject, tenant_key, value, time, tie, received_at, is_boolean,
		tenant, project, id, trace_id, step_id, conversation, name, category, comment, author, author_kind)
	WHERE NOT EXISTS (SELECT FROM erasures e WHERE e.key IN (u.subject, u.tenant_key) AND e.cutoff > u.received_at OFFSET 0)
		AND NOT EXISTS (SELECT FROM erased_scores e WHERE e.subject = u.subject AND e.cutoff > u.received_at AND e.certain OFFSET 0)
	ON CONFLICT (key) DO UPDATE SET
		(trace_key, conversation_key, value, time, received_at, is_boolean, project, trace_id, step_id, conversation, name, category, comment, author, author_kind) =
		(excluded.trace_key, excluded.conversation_key, excluded.value, excluded.time, excluded.received_at, excluded.is_boolean, excluded.project,
		excluded.trace_id, excluded.step_id, excluded.conversation, excluded.name, excluded.category, excluded.comment, excluded.author, excluded.author_kind)
	WHERE excluded.received_at > stored.received_at - $1::interval`

// QueuePut stores scores, given in the order of the log, unless an erasure covers them. It takes its locks in order of key.
func QueuePut(batch *pgx.Batch, arrived []*record.Score) {
	latest := map[record.Key]*record.Score{}
	for _, s := range arrived {
		key := s.Key()
		if other := latest[key]; other == nil || s.Received.After(other.Received.Add(-record.ClockSkew)) {
			latest[key] = s
		}
	}
	if len(latest) == 0 {
		return
	}
	keys := slices.SortedFunc(maps.Keys(latest), func(a, b record.Key) int { return bytes.Compare(a[:], b[:]) })
	var columns [19][]any
	for _, key := range keys {
		s := latest[key]
		var value *float64
		if n, ok := s.Number(); ok {
			value = &n
		}
		_, isBoolean := s.Value.(bool)
		category, _ := s.Value.(string)
		for i, field := range [len(columns)]any{
			key, s.Subject(), record.TenantKey(s.TenantID), value, s.Time, PlaceOf(s).Seq, s.Received, isBoolean,
			s.TenantID, s.Project, s.ID, s.TraceID, s.StepID, s.ConversationID, s.Name, cmp.Or(category, s.Category), s.Comment, s.Author, s.AuthorKind,
		} {
			columns[i] = append(columns[i], field)
		}
	}
	args := []any{record.ClockSkew}
	for _, column := range columns {
		args = append(args, column)
	}
	batch.Queue(upsert, args...)
}
