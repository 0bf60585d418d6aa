// Package release1 owns what is left of a database that the first release wrote, and is the only Go code that knows its format.
//
// Migration 3 makes stand-ins for that release's rows of events: blocks with a negative id and no data of their own. So
// everything else reads and removes them as it does any block, and compaction moves them. Once none is left, Finish drops the old tables.
package release1

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/block"
)

// IsStandIn reports whether a block's data is a stand-in's, whose version is 0.
func IsStandIn(data []byte) bool { return len(data) > 0 && data[0] == 0 }

// Read calls visit with the events of each stand-in. They are valid during the call.
func Read(ctx context.Context, db store.Reader, standIns []int64, visit func(id int64, events []block.Event) error) error {
	var events []block.Event
	var bodies []byte
	var id, last int64
	flush := func() error {
		if len(events) == 0 {
			return nil
		}
		// They share their ids, which only the JSON has. A rule that has become stricter leaves those good.
		parsed, _ := aep.Parse(events[0].JSON)
		for i := range events {
			events[i].Session, events[i].Trace = parsed.SessionID, parsed.TraceID
		}
		err := visit(last, events)
		events, bodies = events[:0], bodies[:0]
		return err
	}
	var e block.Event
	var code int
	var packed pgtype.DriverBytes
	err := store.ReadEach(ctx, db, store.Survey, `
		SELECT b.id, e.* FROM release_1_blocks b, LATERAL (
			SELECT time, seq, received_at, type, body FROM events
			WHERE session_key = b.session_key AND (time, seq) >= (b.first_time, b.first_seq) AND (time, seq) <= (b.last_time, b.last_seq)
				AND trace_key = b.trace_key AND project = b.project
			ORDER BY time, seq
		) e WHERE b.id = ANY ($1) ORDER BY b.id`,
		[]any{standIns}, []any{&id, &e.Time, &e.Seq, &e.Received, &code, &packed}, func() (err error) {
			if id != last {
				if err := flush(); err != nil {
					return err
				}
			}
			start := len(bodies)
			bodies, err = unpack(bodies, packed)
			e.Type, e.JSON = aep.Types[code], bodies[start:]
			events, last = append(events, e), id
			return err
		})
	if err != nil {
		return err
	}
	return flush()
}

// Remains reports whether the old tables are still there.
func Remains(ctx context.Context, db *store.Store) (remains bool, err error) {
	err = db.Pool().QueryRow(ctx, `SELECT EXISTS (SELECT FROM release_1)`).Scan(&remains)
	return remains, err
}

// RolloutTime is how long the old tables are kept at least, for the query pods of the release that are yet to be replaced.
const RolloutTime = 2 * time.Minute

// Finish drops the old tables if no stand-in is left, and either they have been kept for long enough or an erasure waits for it.
func Finish(ctx context.Context, db *store.Store, keep time.Duration) (dropped bool, err error) {
	err = db.Write(ctx, func(tx store.Tx) error {
		tag, err := tx.Exec(ctx, `
			SELECT drop_release_1() FROM release_1
			WHERE (migrated_at <= now() - $1::interval OR EXISTS (SELECT FROM erasures WHERE finished_at IS NULL))
				AND NOT EXISTS (SELECT FROM blocks WHERE id < 0)`, keep)
		dropped = tag.RowsAffected() > 0
		return err
	})
	return dropped && err == nil, err
}
