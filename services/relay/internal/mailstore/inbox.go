package mailstore

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// InboxRow is an envelope in an inbox.
type InboxRow struct {
	RowID        int64
	Sender       string
	Type, Thread []byte
	Seq          float64
	// Request is nil if the pull's filters hide the row.
	Request []byte
}

// Pull chooses rows of an inbox.
type Pull struct {
	Recipient string
	Since     int64
	// BondedOnly hides senders who are off the allowlist. Senders, unless nil, hides all others.
	BondedOnly bool
	Senders    []string
	// Limit ends the scan at so many rows, or with the row that passes so many bytes.
	Limit InboxSize
}

// Inbox returns rows after the cursor, in order and with none left out.
func (s *Store) Inbox(ctx context.Context, p Pull) ([]InboxRow, error) {
	return store.ReadAll(ctx, s.db, store.Lookup, `
		SELECT rowid, sender, type, thread, seq, CASE WHEN ($4::text[] IS NULL OR sender = ANY($4))
			AND (NOT $3 OR (SELECT true FROM relay_allowed a WHERE a.recipient = $1 AND a.sender = e.sender)) THEN request END
		FROM (
			SELECT *, sum(octet_length(request)) OVER (ORDER BY rowid ROWS UNBOUNDED PRECEDING) AS bytes
			FROM relay_envelopes WHERE recipient = $1 AND rowid > $2 ORDER BY rowid LIMIT $5
		) e WHERE bytes - octet_length(request) < $6 ORDER BY rowid`,
		[]any{p.Recipient, p.Since, p.BondedOnly, p.Senders, p.Limit.Messages, p.Limit.Bytes},
		func(r *InboxRow) []any { return []any{&r.RowID, &r.Sender, &r.Type, &r.Thread, &r.Seq, &r.Request} })
}

// SeqRange is the lowest and highest seq that a sender has used in a thread.
type SeqRange struct {
	Sender   string
	Thread   []byte
	Min, Max float64
}

// SeqRanges covers the rows of an inbox up to a cursor that are in the threads of rows.
func (s *Store) SeqRanges(ctx context.Context, recipient string, upTo int64, rows []InboxRow) ([]SeqRange, error) {
	return store.ReadAll(ctx, s.db, store.Lookup, `
		SELECT sender, thread, min(seq), max(seq) FROM relay_envelopes
		WHERE recipient = $1 AND rowid <= $2 AND thread = ANY($3) GROUP BY 1, 2`,
		[]any{recipient, upTo, store.Column(rows, func(r InboxRow) []byte { return r.Thread })},
		func(r *SeqRange) []any { return []any{&r.Sender, &r.Thread, &r.Min, &r.Max} })
}

// MarkPulled returns those of the rows that no call has marked before.
func (s *Store) MarkPulled(ctx context.Context, recipient string, rowIDs []int64) ([]int64, error) {
	return store.ReadAll(ctx, s.db, store.Lookup, `
		UPDATE relay_envelopes SET pulled = true WHERE recipient = $1 AND rowid = ANY(ARRAY(
			SELECT rowid FROM relay_envelopes WHERE recipient = $1 AND rowid = ANY($2) AND NOT pulled FOR UPDATE SKIP LOCKED
		)) RETURNING rowid`, []any{recipient, rowIDs}, func(id *int64) []any { return []any{id} })
}

// MarkRead records that an agent has the envelopes up to a cursor. Only a cursor that it sends proves that, since a reply can be lost.
// One that is no row of the inbox may be from another relay, and proves nothing.
func (s *Store) MarkRead(ctx context.Context, recipient string, cursor int64) error {
	_, err := s.db.Pool().Exec(ctx, `
		UPDATE relay_agents SET read_to = $2
		WHERE id = $1 AND read_to < $2 AND EXISTS (SELECT FROM relay_envelopes WHERE recipient = $1 AND rowid = $2)`, recipient, cursor)
	return err
}

// dropRead makes room in the inboxes that were too full for a post. It keeps the last row read, which a client may ask for again.
func dropRead(ctx context.Context, tx pgx.Tx, posts []*Post) (dropped int64, err error) {
	full := map[string]bool{}
	for _, p := range posts {
		if p.Result != InboxFull || full[p.To] {
			continue
		}
		full[p.To] = true
		n, err := deleteEnvelopes(ctx, tx, `recipient = $1 AND rowid < (SELECT read_to FROM relay_agents WHERE id = $1)`, p.To)
		if err != nil {
			return 0, err
		}
		dropped += n
	}
	return dropped, nil
}

// Purge removes peer's envelopes from agent's inbox and, unless peer allows
// agent, agent's from peer's. It returns how many left each.
func (s *Store) Purge(ctx context.Context, agent, peer string) (own, peers int64, err error) {
	err = pgx.BeginTxFunc(ctx, s.db.Pool(), beginRelay, func(tx pgx.Tx) error {
		if _, err := lockInboxes(ctx, tx, agent, peer); err != nil {
			return err
		}
		own, err = deleteEnvelopes(ctx, tx, `recipient = $1 AND sender = $2`, agent, peer)
		if err != nil {
			return err
		}
		peers, err = deleteEnvelopes(ctx, tx,
			`recipient = $1 AND sender = $2 AND NOT EXISTS (SELECT FROM relay_allowed WHERE recipient = $1 AND sender = $2)`, peer, agent)
		return err
	})
	return own, peers, err
}

// deleteEnvelopes needs the inboxes locked.
func deleteEnvelopes(ctx context.Context, tx pgx.Tx, where string, args ...any) (deleted int64, err error) {
	err = tx.QueryRow(ctx, `
		WITH gone AS (
			DELETE FROM relay_envelopes WHERE `+where+` RETURNING recipient, -1 AS messages, -octet_length(request) AS bytes
		), resized AS (`+resizeInboxes("gone")+`)
		SELECT count(*) FROM gone`, args...).Scan(&deleted)
	return deleted, err
}

// SweepEnvelopes deletes up to limit envelopes that are past their ttl.
func (s *Store) SweepEnvelopes(ctx context.Context, limit int) (deleted int64, err error) {
	err = pgx.BeginTxFunc(ctx, s.db.Pool(), beginRelay, func(tx pgx.Tx) error {
		var recipients []string
		var ids [][16]byte
		if err := tx.QueryRow(ctx, `
			SELECT array_agg(DISTINCT recipient), array_agg(id_hash)
			FROM (SELECT recipient, id_hash FROM relay_envelopes WHERE ttl < date_part('epoch', now()) ORDER BY ttl LIMIT $1) e`,
			limit).Scan(&recipients, &ids); err != nil {
			return err
		}
		if _, err := lockInboxes(ctx, tx, recipients...); err != nil {
			return err
		}
		// An id may have been purged and used again before the lock was ours.
		deleted, err = deleteEnvelopes(ctx, tx, `id_hash = ANY($1) AND recipient = ANY($2) AND ttl < date_part('epoch', now())`, ids, recipients)
		return err
	})
	return deleted, err
}
