package store

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/packing"
)

// Events are fetched in steps, and no connection is held between two. A step
// ends with the event that passes stepBytes.
const (
	stepBytes  = 1 << 20
	stepEvents = 1024
)

// Event is a stored event.
type Event struct {
	Place
	// JSON is as it was sent. It is valid until the loop goes on.
	JSON []byte
}

// Timeline chooses among the events of one session.
type Timeline struct {
	Tenant, SessionID string
	// Type lets every event through while it is empty.
	Type  aep.Type
	After *Place
	// Expect is how many events the caller is likely to take, or 0 for all. It
	// only sizes the first step.
	Expect int
}

// step holds events in one buffer, which the next step reuses.
type step struct {
	events []Event
	bodies []byte
	// stored is the size of the bodies in Postgres.
	stored int
}

// collect reads rows of time, seq and body.
func (s *step) collect(rows pgx.Rows) error {
	s.events, s.bodies, s.stored = s.events[:0], s.bodies[:0], 0
	var place Place
	var body pgtype.DriverBytes
	_, err := pgx.ForEachRow(rows, []any{&place.Time, &place.Seq, &body}, func() (err error) {
		start := len(s.bodies)
		s.bodies, err = packing.Unpack(s.bodies, body)
		s.events, s.stored = append(s.events, Event{place, s.bodies[start:]}), s.stored+len(body)
		return err
	})
	return err
}

// Events yields the events of a session in order of time, ties by arrival. An
// error is the last thing yielded.
func (s *Store) Events(ctx context.Context, t Timeline) iter.Seq2[Event, error] {
	// octet_length reads a size without fetching or inflating the body.
	const sql = `
		SELECT time, seq, body FROM (
			SELECT time, seq, body, sum(octet_length(body)) OVER (ORDER BY time, seq ROWS UNBOUNDED PRECEDING) AS bytes
			FROM events WHERE session_key = $1 AND (time, seq) > ($2, $3) AND ($4 OR type = $5)
			ORDER BY time, seq LIMIT $6
		) e WHERE bytes - octet_length(body) < $7 ORDER BY time, seq`
	return func(yield func(Event, error) bool) {
		session, limit := record.SessionKey(t.Tenant, t.SessionID), min(cmp.Or(t.Expect, stepEvents), stepEvents)
		after := *cmp.Or(t.After, &Place{Time: AllTime.Since})
		var step step
		for {
			args := []any{session, after.Time, after.Seq, t.Type == "", record.TypeCode(t.Type), limit, stepBytes}
			if err := s.read(ctx, Lookup, sql, args, step.collect); err != nil {
				yield(Event{}, err)
				return
			}
			for _, event := range step.events {
				if after = event.Place; !yield(event, nil) {
					return
				}
			}
			if len(step.events) < limit && step.stored < stepBytes {
				return
			}
			limit = min(2*len(step.events), stepEvents)
		}
	}
}

// EventRef stands for an event of a workflow, in 40 bytes.
type EventRef struct {
	Key       record.Key
	time, seq int64
	size      int32
	// Session is a place among the members given to Outline.
	Session int32
}

// Outline lists the events that some sessions have in a workflow, in order of time, ties by arrival.
func (s *Store) Outline(ctx context.Context, w Workflow, members []Session) ([]EventRef, error) {
	sessions := make([]record.Key, len(members))
	for i, member := range members {
		sessions[i] = record.SessionKey(w.Tenant, member.ID)
	}
	return s.outline(ctx, w, `unnest($4::uuid[]) WITH ORDINALITY m (session, place)`, sessions)
}

// WholeOutline is Outline for a caller with no use for the sessions. Every Session is 0.
func (s *Store) WholeOutline(ctx context.Context, w Workflow) ([]EventRef, error) {
	return s.outline(ctx, w, `
		(SELECT session_id FROM workflow_sessions WHERE tenant = $1 AND `+byIndexOn("trace_id", "$2")+`) m,
		LATERAL (SELECT key AS session, 1 AS place FROM sessions WHERE tenant = $1 AND `+byIndexOn("id", "session_id")+`) s`)
}

// outline takes the SQL for the sessions' keys and places, with its arguments from $4 on.
func (s *Store) outline(ctx context.Context, w Workflow, sessions string, args ...any) ([]EventRef, error) {
	// The workflow's times spare a long-lived session the events of its other traces.
	refs, err := ReadAll(ctx, s, survey, `
		SELECT e.*, place - 1 FROM (SELECT started_at, updated_at FROM workflows WHERE tenant = $1 AND `+byIndexOn("id", "$2")+`) w,
			`+sessions+`, LATERAL (
				SELECT key, time, seq, octet_length(body) FROM events
				WHERE session_key = session AND time BETWEEN started_at AND updated_at AND trace_key = $3 ORDER BY time, seq
			) e`,
		append([]any{w.Tenant, w.ID, record.TraceKey(w.Tenant, w.ID)}, args...),
		func(r *EventRef) []any { return []any{&r.Key, (*microseconds)(&r.time), &r.seq, &r.size, &r.Session} })
	slices.SortFunc(refs, func(a, b EventRef) int { return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.seq, b.seq)) })
	return refs, err
}

// microseconds is a third the size of a time.Time.
type microseconds int64

func (m *microseconds) ScanTimestamptz(v pgtype.Timestamptz) error {
	*m = microseconds(v.Time.UnixMicro())
	return nil
}

// EachEvent calls visit with the place in refs and the JSON of each event that
// is still stored, in the order of refs. The JSON is valid during the call.
func (s *Store) EachEvent(ctx context.Context, refs []EventRef, visit func(place int, event []byte) error) error {
	var step step
	var keys []record.Key
	for first := 0; first < len(refs); first += len(keys) {
		keys = keys[:0]
		for i, size := first, int32(0); i < len(refs) && len(keys) < stepEvents && size < stepBytes; i++ {
			keys, size = append(keys, refs[i].Key), size+refs[i].size
		}
		// Seq carries the place here.
		if err := s.read(ctx, Lookup, `
			SELECT time, place - 1, body FROM unnest($1::uuid[]) WITH ORDINALITY r (wanted, place),
				LATERAL (SELECT time, body FROM events WHERE key = wanted LIMIT 1) e
			ORDER BY place`, []any{keys}, step.collect); err != nil {
			return err
		}
		for _, event := range step.events {
			if err := visit(first+int(event.Seq), event.JSON); err != nil {
				return err
			}
		}
	}
	return nil
}

// EventJSON returns one event of one tenant as it was sent, or ErrNotFound.
func (s *Store) EventJSON(ctx context.Context, tenant, id string) ([]byte, error) {
	found, err := ReadAll(ctx, s, Lookup, `SELECT body FROM events WHERE key = $1`,
		[]any{record.EventKey(tenant, id)}, func(body *eventJSON) []any { return []any{body} })
	if err != nil || len(found) == 0 {
		return nil, cmp.Or(err, ErrNotFound)
	}
	return found[0], nil
}
