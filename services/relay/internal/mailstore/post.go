package mailstore

import (
	"bytes"
	"context"
	"crypto/sha256"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// PostResult is what became of an envelope.
type PostResult int

// The results. Posted is also that of an envelope that was there already, byte for byte.
const (
	Posted PostResult = iota + 1
	// NoInbox means that the recipient has never set an allowlist.
	NoInbox
	NotAllowed
	IDCollision
	InboxFull
)

// Post is an envelope on its way into an inbox.
type Post struct {
	agentpair.Envelope
	Request []byte
	Result  PostResult
}

// InboxSize is how much an inbox holds, or may hold.
type InboxSize struct{ Messages, Bytes int64 }

func hashText(text string) record.Key {
	sum := sha256.Sum256([]byte(text))
	return record.Key(sum[:])
}

// beginRelay plans like a read does, and for the same reason; see indexesOnly.
var beginRelay = pgx.TxOptions{BeginQuery: `BEGIN; SET LOCAL enable_seqscan = off; SET LOCAL lock_timeout = '3s'; SET LOCAL idle_in_transaction_session_timeout = '10s'`}

// lockInboxes comes first in every change to an inbox or its allowlist. Row
// numbers are drawn under the lock, so an inbox's rows commit in their order,
// and a cursor can never pass one that is still to appear.
func lockInboxes(ctx context.Context, tx pgx.Tx, agents ...string) (map[string]InboxSize, error) {
	rows, _ := tx.Query(ctx, `SELECT id, inbox_messages, inbox_bytes FROM relay_agents WHERE id = ANY($1) ORDER BY id FOR UPDATE`, agents)
	sizes := map[string]InboxSize{}
	var id string
	var size InboxSize
	_, err := pgx.ForEachRow(rows, []any{&id, &size.Messages, &size.Bytes}, func() error {
		sizes[id] = size
		return nil
	})
	return sizes, err
}

// SetAllowlist registers an agent if need be, and replaces its list.
func (s *Store) SetAllowlist(ctx context.Context, agent string, senders []string) error {
	return pgx.BeginTxFunc(ctx, s.db.Pool(), beginRelay, func(tx pgx.Tx) error {
		batch := &pgx.Batch{}
		batch.Queue(`INSERT INTO relay_agents (id) VALUES ($1) ON CONFLICT (id) DO UPDATE SET id = excluded.id`, agent)
		batch.Queue(`DELETE FROM relay_allowed WHERE recipient = $1`, agent)
		batch.Queue(`INSERT INTO relay_allowed SELECT $1, unnest($2::text[])`, agent, senders)
		return tx.SendBatch(ctx, batch).Close()
	})
}

// PostEnvelopes stores envelopes in one transaction. If it returns nil, each
// one's Result is set, and those that are Posted are durable.
func (s *Store) PostEnvelopes(ctx context.Context, posts []*Post, limit InboxSize) error {
	for {
		err := pgx.BeginTxFunc(ctx, s.db.Pool(), beginRelay, func(tx pgx.Tx) error { return postEnvelopes(ctx, tx, posts, limit) })
		// Only ids are shared between inboxes, so either means that another pod has just taken one.
		if code := store.ErrorCode(err); code != pgerrcode.UniqueViolation && code != pgerrcode.DeadlockDetected {
			return err
		}
	}
}

func postEnvelopes(ctx context.Context, tx pgx.Tx, posts []*Post, limit InboxSize) error {
	recipients, senders, ids := make([]string, len(posts)), make([]string, len(posts)), make([]record.Key, len(posts))
	for i, p := range posts {
		recipients[i], senders[i], ids[i] = p.To, p.From, hashText(p.ID)
	}
	sizes, err := lockInboxes(ctx, tx, recipients...)
	if err != nil {
		return err
	}
	rows, _ := tx.Query(ctx, `
		SELECT (SELECT true FROM relay_allowed WHERE recipient = p.recipient AND sender = p.sender) IS NOT NULL,
		       (SELECT request FROM relay_envelopes WHERE id_hash = p.id)
		FROM unnest($1::text[], $2::text[], $3::uuid[]) WITH ORDINALITY p (recipient, sender, id, place) ORDER BY place`,
		recipients, senders, ids)
	known, err := pgx.CollectRows(rows, pgx.RowToStructByPos[struct {
		Allowed bool
		Request []byte
	}])
	if err != nil {
		return err
	}

	var fresh []*Post
	taken := map[record.Key][]byte{}
	for i, p := range posts {
		if known[i].Request != nil {
			taken[ids[i]] = known[i].Request
		}
		size, locked := sizes[p.To]
		size = InboxSize{size.Messages + 1, size.Bytes + int64(len(p.Request))}
		switch stored, exists := taken[ids[i]]; {
		case !locked:
			p.Result = NoInbox
		case !known[i].Allowed:
			p.Result = NotAllowed
		case exists && !bytes.Equal(stored, p.Request):
			p.Result = IDCollision
		case exists:
			p.Result = Posted
		case size.Messages > limit.Messages || size.Bytes > limit.Bytes:
			p.Result = InboxFull
		default:
			p.Result, sizes[p.To], taken[ids[i]] = Posted, size, p.Request
			fresh = append(fresh, p)
		}
	}
	dropped, err := dropRead(ctx, tx, posts)
	if err != nil {
		return err
	}
	if dropped > 0 {
		return postEnvelopes(ctx, tx, posts, limit)
	}
	_, err = tx.Exec(ctx, `
		WITH added AS (
			INSERT INTO relay_envelopes (rowid, seq, ttl, id_hash, recipient, sender, type, thread, request)
			SELECT nextval('relay_rows'), * FROM unnest($1::float8[], $2::float8[], $3::uuid[], $4::text[], $5::text[], $6::bytea[], $7::bytea[], $8::bytea[])
			RETURNING recipient, 1 AS messages, octet_length(request) AS bytes
		) `+resizeInboxes("added"),
		store.Column(fresh, func(p *Post) float64 { return p.Seq }), store.Column(fresh, func(p *Post) float64 { return p.TTL }),
		store.Column(fresh, func(p *Post) record.Key { return hashText(p.ID) }),
		store.Column(fresh, func(p *Post) string { return p.To }), store.Column(fresh, func(p *Post) string { return p.From }),
		store.Column(fresh, func(p *Post) []byte { return []byte(p.Type) }), store.Column(fresh, func(p *Post) []byte { return []byte(p.Thread) }),
		store.Column(fresh, func(p *Post) []byte { return p.Request }))
	return err
}

// resizeInboxes ends a statement whose WITH query gives recipient, messages and bytes.
func resizeInboxes(changes string) string {
	return `INSERT INTO relay_agents AS a SELECT recipient, sum(messages), sum(bytes) FROM ` + changes + ` GROUP BY 1
		ON CONFLICT (id) DO UPDATE SET inbox_messages = a.inbox_messages + excluded.inbox_messages, inbox_bytes = a.inbox_bytes + excluded.inbox_bytes`
}
