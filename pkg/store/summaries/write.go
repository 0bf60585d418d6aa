package summaries

import (
	"bytes"
	"cmp"
	"context"
	"regexp"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// Pair is a session and a run that it has events in.
type Pair struct{ Session, Trace record.Key }

// QueueLock locks the rows that there are for some pairs: all that are a session's and then the rest,
// each in order of key, as every writer does. When the batch is sent it calls found with each.
func QueueLock(batch *pgx.Batch, pairs []Pair, found func(*Summary)) {
	var row Summary
	queueLock(batch, pairs, &row, columns, row.fields(), found)
}

// QueueLockPointers is QueueLock for rows that have only their keys and pointers. Save them with QueueSavePointers.
func QueueLockPointers(batch *pgx.Batch, pairs []Pair, found func(*Summary)) {
	var row Summary
	selected, fields := row.selection([]Part{"session_key trace_key spilled pointers"})
	queueLock(batch, pairs, &row, selected, fields, found)
}

func queueLock(batch *pgx.Batch, pairs []Pair, row *Summary, selected string, fields []any, found func(*Summary)) {
	locked := func(rows pgx.Rows) error {
		_, err := pgx.ForEachRow(rows, append(fields, &row.place), func() error {
			found(new(*row))
			return nil
		})
		return err
	}
	sessions := keyArray(store.Column(pairs, func(p Pair) record.Key { return p.Session }))
	traces := keyArray(store.Column(pairs, func(p Pair) record.Key { return p.Trace }))
	batch.Queue(`
		SELECT `+selected+`, ctid FROM summaries
		WHERE session_key = ANY ($1::uuid[] || ARRAY(SELECT session_key FROM summaries WHERE trace_key = ANY ($2)))
		ORDER BY session_key FOR UPDATE`, sessions, traces).Query(locked)
	batch.Queue(`
		SELECT `+selected+`, ctid FROM summaries WHERE trace_key = ANY ($1) AND session_key IS NULL
		ORDER BY trace_key FOR UPDATE`, traces).Query(locked)
}

// keyArray spares the driver its reflection on each key.
func keyArray(keys []record.Key) pgtype.FlatArray[pgtype.UUID] {
	return store.Column(keys, func(key record.Key) pgtype.UUID { return pgtype.UUID{Bytes: key, Valid: true} })
}

// Stored reports whether the row was locked, and so is not a new one.
func (s *Summary) Stored() bool { return s.place.Valid }

// Split makes a row that is both kinds the session's alone, and returns a new one for the run.
func (s *Summary) Split() *Summary {
	other := new(*s)
	other.Pointers, other.Terms, other.place = slices.Clone(s.Pointers), slices.Clone(s.Terms), pgtype.TID{}
	other.SessionKey, other.ParentKey, other.SessionID, other.ParentID, other.Role = record.Key{}, record.Key{}, "", "", ""
	other.Alert, other.FailedSeq = Alert{}, 0
	s.TraceKey = record.Key{}
	s.Lists, other.Lists = s.Lists&Session, s.Lists&Run
	return other
}

// Blank returns a summary of the same session or run that has no events yet.
func (s *Summary) Blank() *Summary {
	return &Summary{Extent: Extent{Tenant: s.Tenant, SessionID: s.SessionID, TraceID: s.TraceID}, SessionKey: s.SessionKey, TraceKey: s.TraceKey}
}

// Adopt takes all that follows from the events from another summary of them.
func (s *Summary) Adopt(other *Summary) {
	kept := *s
	*s = *other
	s.Pointers, s.Spilled, s.FirstSeq, s.place = kept.Pointers, kept.Spilled, kept.FirstSeq, kept.place
	s.DueAt, s.Alert, s.FailedSeq = kept.DueAt, kept.Alert, kept.FailedSeq
}

var updateRows = `
	UPDATE summaries SET (` + columns + `) = (` + regexp.MustCompile(`\w+`).ReplaceAllString(columns, "u.$0") + `)
	FROM unnest($1::tid[], $2::summaries[]) u (place) WHERE summaries.ctid = u.place`

// QueueSave writes rows that are locked or new, and deletes those that have no events. A new row
// that another writer has made meanwhile fails the batch with a violation of uniqueness.
func QueueSave(ctx context.Context, tx store.Tx, batch *pgx.Batch, rows []*Summary) error {
	oid, err := rowType(ctx, tx.Conn())
	if err != nil {
		return err
	}
	var emptied, changed, made []*Summary
	for _, s := range rows {
		s.queueSpill(batch)
		switch {
		case s.Stored() && s.EventCount == 0:
			emptied = append(emptied, s)
		case s.Stored():
			changed = append(changed, s)
		case s.EventCount > 0:
			made = append(made, s)
		}
	}
	if len(emptied) > 0 {
		batch.Queue(`DELETE FROM summaries WHERE ctid = ANY ($1)`, store.Column(emptied, placeOf))
	}
	if len(changed) > 0 {
		batch.Queue(updateRows, store.Column(changed, placeOf), encodeRows(oid, changed))
	}
	if len(made) > 0 {
		// Two writers that make the same rows then meet at the first, and not crosswise.
		slices.SortFunc(made, func(a, b *Summary) int {
			return cmp.Or(bytes.Compare(a.TraceKey[:], b.TraceKey[:]), bytes.Compare(a.SessionKey[:], b.SessionKey[:]))
		})
		batch.Queue(`INSERT INTO summaries SELECT * FROM unnest($1::summaries[])`, encodeRows(oid, made))
	}
	return nil
}

func placeOf(s *Summary) pgtype.TID { return s.place }

// QueueSavePointers writes only the pointers of locked rows, which takes a fraction of the time.
func QueueSavePointers(batch *pgx.Batch, rows []*Summary) {
	for _, s := range rows {
		s.queueSpill(batch)
	}
	batch.Queue(`
		UPDATE summaries SET pointers = nullif(u.pointers, ''), spilled = u.spilled
		FROM unnest($1::tid[], $2::bytea[], $3::boolean[]) u (place, pointers, spilled) WHERE summaries.ctid = u.place`,
		store.Column(rows, placeOf), store.Column(rows, func(s *Summary) []byte { return s.Pointers }), store.Column(rows, func(s *Summary) bool { return s.Spilled }))
}

// Member is a change to how many events a session has in a run.
type Member struct {
	Pair
	SessionID string
	Events    int64
}

// QueueMembers applies changes, at most one for each pair. The locks on the pairs' rows guard them.
func QueueMembers(batch *pgx.Batch, changes []*Member) {
	if len(changes) == 0 {
		return
	}
	traces := keyArray(store.Column(changes, func(m *Member) record.Key { return m.Trace }))
	ids := store.Column(changes, func(m *Member) string { return m.SessionID })
	batch.Queue(`
		INSERT INTO members AS t (trace_key, session_id, session_key, event_count)
		SELECT * FROM unnest($1::uuid[], $2::text[], $3::uuid[], $4::bigint[])
		ON CONFLICT (trace_key, session_id) DO UPDATE SET event_count = t.event_count + excluded.event_count`,
		traces, ids, keyArray(store.Column(changes, func(m *Member) record.Key { return m.Session })),
		store.Column(changes, func(m *Member) int64 { return m.Events }))
	if slices.ContainsFunc(changes, func(m *Member) bool { return m.Events < 0 }) {
		batch.Queue(`
			DELETE FROM members USING unnest($1::uuid[], $2::text[]) u (trace, id)
			WHERE trace_key = trace AND session_id = id AND event_count = 0`, traces, ids)
	}
}
