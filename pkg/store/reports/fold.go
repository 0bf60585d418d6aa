package reports

import (
	"cmp"
	"context"
	"crypto/sha256"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
)

// A step takes up to foldedChanges, and no more once it has foldedBytes.
const foldedChanges, foldedBytes = 200, 1 << 20

type waitingChange struct {
	id    int64
	bytes int
}

func (s *Store) waiting(ctx context.Context, choice string, arg any) ([]waitingChange, error) {
	return store.ReadAll(ctx, s.db, store.Lookup, `SELECT id, octet_length(change) FROM rollup_changes `+choice, []any{arg},
		func(w *waitingChange) []any { return []any{&w.id, &w.bytes} })
}

// firstStep returns the ids of as many changes as a step takes.
func firstStep(waiting []waitingChange) (ids []int64) {
	for bytes := 0; len(ids) < min(len(waiting), foldedChanges) && bytes < foldedBytes; {
		next := waiting[len(ids)]
		ids, bytes = append(ids, next.id), bytes+next.bytes
	}
	return ids
}

// Fold adds some waiting changes to the rollups, and reports whether more are waiting. If another process is at it, it does nothing.
func (s *Store) Fold(ctx context.Context) (more bool, err error) {
	waiting, err := s.waiting(ctx, `ORDER BY id LIMIT $1`, foldedChanges+1)
	if err != nil || len(waiting) == 0 {
		return false, err
	}
	ids := firstStep(waiting)
	err = s.db.Write(ctx, func(tx store.Tx) error {
		var locked bool
		if err := tx.QueryRow(ctx, `SELECT pg_try_advisory_xact_lock($1)`, store.FoldLock).Scan(&locked); err != nil || !locked {
			return err
		}
		more = len(ids) < len(waiting)
		return fold(ctx, tx, ids)
	})
	return more, err
}

// FoldTenant folds all of a tenant's changes, after which no label remains that only removed events had.
func (s *Store) FoldTenant(ctx context.Context, tenant string) error {
	waiting, err := s.waiting(ctx, `WHERE tenant = $1`, tenant)
	for err == nil && len(waiting) > 0 {
		ids := firstStep(waiting)
		waiting = waiting[len(ids):]
		err = s.db.Write(ctx, func(tx store.Tx) error {
			if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, store.FoldLock); err != nil {
				return err
			}
			return fold(ctx, tx, ids)
		})
	}
	return err
}

// takeChanges deletes some changes, and sums them up by tenant.
func takeChanges(ctx context.Context, tx store.Tx, ids []int64) (map[string]rollup.Rollup, error) {
	taken, err := readChanges(ctx, tx, `DELETE FROM rollup_changes WHERE id = ANY ($1) RETURNING tenant, change, sign`, ids)
	var sums Changes
	for _, change := range taken {
		err = cmp.Or(err, sums.Rollup(change.tenant).AddEncoded(change.cells, change.sign))
	}
	return sums.rollups, err
}

// fold adds in Go, which the lock makes safe. A row that comes to nothing is deleted, and with it the last trace of its labels.
func fold(ctx context.Context, tx store.Tx, ids []int64) error {
	changes, err := takeChanges(ctx, tx, ids)
	if err != nil {
		return err
	}
	var series, tenants, labels, environments, releases []string
	var hours []int64
	var keys []record.Key
	var sums []rollup.Counts
	for tenant, change := range changes {
		addCoarser(change)
		for cell, counts := range change {
			joined, _ := json.Marshal(cell.Labels) // they are valid UTF-8
			environment, release := cell.Scope.Parts()
			series, tenants, labels = append(series, cell.Series), append(tenants, tenant), append(labels, string(joined))
			environments, releases = append(environments, environment), append(releases, release)
			hours, keys, sums = append(hours, int64(cell.Hour)), append(keys, keyOf(cell)), append(sums, counts)
		}
	}
	if len(sums) == 0 {
		return nil
	}

	var place int
	var stored pgtype.DriverBytes
	if err := store.ReadEach(ctx, tx, store.Survey, `
		SELECT place - 1, counts FROM unnest($1::text[], $2::text[], $3::bigint[], $4::uuid[]) WITH ORDINALITY c (s, t, h, k, place),
			LATERAL (SELECT counts FROM rollups WHERE (series, tenant, hour, key) = (s, t, h, k) LIMIT 1) r`,
		[]any{series, tenants, hours, keys}, []any{&place, &stored}, func() error { return sums[place].AddEncoded(stored) }); err != nil {
		return err
	}
	encoded, briefs := make([][]byte, len(sums)), make([][]byte, len(sums))
	for i, sum := range sums {
		if len(sum) > 0 {
			encoded[i], briefs[i] = sum.Encode(nil), sum.EncodeBrief()
		}
	}
	_, err = tx.Exec(ctx, `
		WITH cells AS (
			SELECT * FROM unnest($1::text[], $2::text[], $3::bigint[], $4::uuid[], $5::text[], $6::text[], $7::text[], $8::bytea[], $9::bytea[])
				c (s, t, h, k, l, e, r, n, b)
		), emptied AS (
			DELETE FROM rollups WHERE ctid = ANY (ARRAY(
				SELECT (SELECT ctid FROM rollups WHERE (series, tenant, hour, key) = (s, t, h, k)) FROM cells WHERE n IS NULL))
		)
		INSERT INTO rollups (series, tenant, hour, key, labels, environment, release, counts, brief)
		SELECT s, t, h, k, ARRAY(SELECT json_array_elements_text(l::json)), e, r, n, b FROM cells WHERE n IS NOT NULL
		ON CONFLICT (series, tenant, hour, key) DO UPDATE SET counts = excluded.counts, brief = excluded.brief`,
		series, tenants, hours, keys, labels, environments, releases, encoded, briefs)
	return err
}

// keyOf gives a cell without a scope the key that the first release gave it.
func keyOf(cell rollup.Cell) record.Key {
	text := strings.Join(cell.Labels[:], "\x00")
	if cell.Scope != "" {
		text += "\x00" + string(cell.Scope)
	}
	hash := sha256.Sum256([]byte(text))
	return record.Key(hash[:])
}
