package summaries

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
)

// Hour is what reports need of a long session or run, in one hour.
type Hour struct {
	Share rollup.Rollup
	digest.Highlights
}

// Hours are those of one session or run.
type Hours map[rollup.Hour]*Hour

// Add takes in a change to the share, and the highlights of the hours that it touches.
func (h Hours) Add(change rollup.Rollup, highlights map[rollup.Hour]digest.Highlights) {
	touched := map[rollup.Hour]bool{}
	for cell, counts := range change {
		if h[cell.Hour] == nil {
			h[cell.Hour] = &Hour{Share: rollup.Rollup{}}
		}
		h[cell.Hour].Share.Add(rollup.Rollup{cell: counts}, 1)
		touched[cell.Hour] = true
	}
	for hour := range touched {
		h[hour].Highlights = h[hour].Merge(highlights[hour])
	}
}

func eachHour(ctx context.Context, db store.Reader, sql string, args []any, visit func(record.Key, rollup.Hour, *Hour)) error {
	var key record.Key
	var hour int64
	var share, highlights pgtype.DriverBytes
	return store.ReadEach(ctx, db, store.Survey, sql, args, []any{&key, &hour, &share, &highlights}, func() error {
		h := &Hour{Share: rollup.Rollup{}}
		if err := errors.Join(h.Share.AddEncoded(share, 1), json.Unmarshal(highlights, &h.Highlights)); err != nil {
			return err
		}
		visit(key, rollup.Hour(hour), h)
		return nil
	})
}

// EachHour visits the hours of a long session or run, from first to last.
func EachHour(ctx context.Context, db store.Reader, s *Summary, first, last rollup.Hour, visit func(*Hour)) error {
	return eachHour(ctx, db, `SELECT * FROM long_hours WHERE key = $1 AND hour BETWEEN $2 AND $3`, []any{s.Key(), int64(first), int64(last)},
		func(_ record.Key, _ rollup.Hour, h *Hour) { visit(h) })
}

// TakeHours deletes the hours of some locked rows, and visits each.
func TakeHours(ctx context.Context, tx store.Tx, keys []record.Key, visit func(record.Key, *Hour)) error {
	if len(keys) == 0 {
		return nil
	}
	return eachHour(ctx, tx, `DELETE FROM long_hours WHERE key = ANY ($1) RETURNING *`, []any{keys},
		func(key record.Key, _ rollup.Hour, h *Hour) { visit(key, h) })
}

// QueueHours adds to the stored hours of some locked rows. It changes added.
func QueueHours(ctx context.Context, tx store.Tx, batch *pgx.Batch, added map[record.Key]Hours) error {
	var keys []record.Key
	var hours []int64
	for key, some := range added {
		for hour := range some {
			keys, hours = append(keys, key), append(hours, int64(hour))
		}
	}
	if len(keys) == 0 {
		return nil
	}
	if err := eachHour(ctx, tx, `SELECT h.* FROM unnest($1::uuid[], $2::bigint[]) u (k, n), LATERAL (SELECT * FROM long_hours WHERE key = k AND hour = n LIMIT 1) h`,
		[]any{keys, hours}, func(key record.Key, hour rollup.Hour, stored *Hour) {
			stored.Share.Add(added[key][hour].Share, 1)
			added[key][hour] = &Hour{stored.Share, stored.Merge(added[key][hour].Highlights)}
		}); err != nil {
		return err
	}
	shares, highlights := make([][]byte, len(keys)), make([][]byte, len(keys))
	for i, key := range keys {
		h := added[key][rollup.Hour(hours[i])]
		shares[i] = h.Share.Encode([]byte{})
		highlights[i], _ = json.Marshal(h.Highlights) // their texts are valid UTF-8
	}
	batch.Queue(`
		INSERT INTO long_hours SELECT * FROM unnest($1::uuid[], $2::bigint[], $3::bytea[], $4::bytea[])
		ON CONFLICT (key, hour) DO UPDATE SET share = excluded.share, highlights = excluded.highlights`, keys, hours, shares, highlights)
	return nil
}
