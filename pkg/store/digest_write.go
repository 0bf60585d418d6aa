package store

import (
	"context"
	"crypto/sha256"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
)

// digestTable holds rows that follow from one workflow's digest, and are replaced
// with it. It needs an index that starts with its column "key", the workflow's.
type digestTable struct {
	name string
	// columns are those besides key.
	columns []string
	rows    func(w *digested, add func(values ...any))
}

// digestTables is for what must be listed by workflow. Sums belong in rollup.Rollup.
var digestTables = []digestTable{
	{"digests", []string{"digest", "share"}, func(w *digested, add func(...any)) {
		encoded, _ := json.Marshal(w.digest) // its texts are valid UTF-8
		add(encoded, w.digest.Rollup.Encode([]byte{}))
	}},
	{"workflow_tags", []string{"tag", "active_at", "seq", "tenant", "id"}, func(w *digested, add func(...any)) {
		for _, tag := range w.digest.Tags {
			add(tagKey(tag), w.active.Time, w.active.Seq, w.tenant, w.id)
		}
	}},
	measuresTable,
	hoursTable,
	termsTable,
}

// Tenants share this many advisory locks, in a class of their own.
const (
	digestLocks     = 64
	digestLockClass = 0x616570_02
)

// storeDigests replaces the digests of the workflows that are still claimed, and
// moves the rollups by the difference. One transaction at a time does so for a
// tenant. So a claim that is seen to hold cannot be overtaken: whoever takes it
// over writes later.
func storeDigests(ctx context.Context, tx pgx.Tx, claim uuid.UUID, batch []*digested) error {
	locks := make([]int32, len(batch))
	for i, w := range batch {
		locks[i] = int32(crc32.ChecksumIEEE([]byte(w.tenant)) % digestLocks)
	}
	slices.Sort(locks)

	var held, replaced []*digested
	moves := map[string]rollup.Rollup{}
	first := &pgx.Batch{}
	first.Queue(digesting.settings + `, set_config('application_name', '` + writerName + `', true)`)
	first.Queue(`SELECT pg_advisory_xact_lock($1, n) FROM unnest($2::integer[]) n`, digestLockClass, slices.Compact(locks))
	first.Queue(`
		SELECT place - 1, (SELECT share FROM digests WHERE key = wanted) FROM unnest($1::uuid[]) WITH ORDINALITY w (wanted, place)
		WHERE (SELECT claim FROM stale_digests WHERE key = wanted) = $2`, keysOf(batch), claim,
	).Query(func(rows pgx.Rows) error {
		var place int
		var share []byte
		_, err := pgx.ForEachRow(rows, []any{&place, &share}, func() error {
			w := batch[place]
			if held = append(held, w); moves[w.tenant] == nil {
				moves[w.tenant] = rollup.Rollup{}
			}
			if w.digest != nil {
				moves[w.tenant].Add(w.digest.Rollup, 1)
			}
			if share == nil {
				return nil
			}
			replaced = append(replaced, w)
			old, err := rollup.DecodeRollup(share)
			moves[w.tenant].Add(old, -1)
			return err
		})
		return err
	})
	if err := tx.SendBatch(ctx, first).Close(); err != nil {
		return err
	}
	for _, table := range digestTables {
		if err := table.replace(ctx, tx, replaced, held); err != nil {
			return err
		}
	}
	return moveRollups(ctx, tx, moves)
}

func (t digestTable) replace(ctx context.Context, tx pgx.Tx, old, fresh []*digested) (err error) {
	if len(old) > 0 {
		if _, err := tx.Exec(ctx, `DELETE FROM `+t.name+` WHERE key = ANY ($1)`, keysOf(old)); err != nil {
			return err
		}
	}
	var rows [][]any
	for _, w := range fresh {
		if w.digest != nil {
			t.rows(w, func(values ...any) { rows = append(rows, append(values, w.key)) })
		}
	}
	if len(rows) > 0 {
		_, err = tx.CopyFrom(ctx, pgx.Identifier{t.name}, append(slices.Clip(t.columns), "key"), pgx.CopyFromRows(rows))
	}
	return err
}

// moveRollups adds in Go, which the tenants' locks make safe. A row that comes to
// nothing is deleted, and with it the last trace of its labels.
func moveRollups(ctx context.Context, tx pgx.Tx, moves map[string]rollup.Rollup) error {
	var series, tenants, labels []string
	var hours []rollup.Hour
	var keys []record.Key
	var sums []rollup.Counts
	for tenant, move := range moves {
		for cell, counts := range move {
			joined, _ := json.Marshal(cell.Labels) // they are valid UTF-8
			series, tenants, labels = append(series, cell.Series), append(tenants, tenant), append(labels, string(joined))
			hours, keys, sums = append(hours, cell.Hour), append(keys, textsKey(cell.Labels[:]...)), append(sums, counts)
		}
	}
	if len(sums) == 0 {
		return nil
	}
	const cells = `unnest($1::text[], $2::text[], $3::bigint[], $4::uuid[]`
	rows, _ := tx.Query(ctx, `
		SELECT place - 1, counts FROM `+cells+`) WITH ORDINALITY c (s, t, h, k, place),
			LATERAL (SELECT counts FROM rollups WHERE (series, tenant, hour, key) = (s, t, h, k) LIMIT 1) r`, series, tenants, hours, keys)
	var place int
	var stored []byte
	if _, err := pgx.ForEachRow(rows, []any{&place, &stored}, func() error { return sums[place].AddEncoded(stored) }); err != nil {
		return err
	}
	encoded := make([][]byte, len(sums))
	for i, sum := range sums {
		if len(sum) > 0 {
			encoded[i] = sum.Encode(nil)
		}
	}
	_, err := tx.Exec(ctx, `
		WITH cells AS (SELECT * FROM `+cells+`, $5::text[], $6::bytea[]) c (s, t, h, k, l, n)),
		emptied AS (
			DELETE FROM rollups WHERE ctid = ANY (ARRAY(
				SELECT (SELECT ctid FROM rollups WHERE (series, tenant, hour, key) = (s, t, h, k)) FROM cells WHERE n IS NULL))
		)
		INSERT INTO rollups (series, tenant, hour, key, labels, counts)
		SELECT s, t, h, k, ARRAY(SELECT json_array_elements_text(l::json)), n FROM cells WHERE n IS NOT NULL
		ON CONFLICT (series, tenant, hour, key) DO UPDATE SET counts = excluded.counts`,
		series, tenants, hours, keys, labels, encoded)
	return err
}

func tagKey(tag digest.Tag) record.Key { return textsKey(tag.Name, tag.Value, tag.Detail) }

// textsKey stands in an index for texts that have no NUL.
func textsKey(texts ...string) record.Key {
	sum := sha256.Sum256([]byte(strings.Join(texts, "\x00")))
	return record.Key(sum[:])
}
