package store

import (
	"context"
	"reflect"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
)

// ReadTimeout bounds a read whose work is bounded, and so how long a frozen
// Postgres goes unnoticed.
const ReadTimeout = 4 * time.Second

// IsOutage reports whether an error from the store says that Postgres cannot
// answer now, rather than that it was asked something wrong.
func IsOutage(err error) bool {
	code := ErrorCode(err)
	return !pgerrcode.IsDataException(code) && !pgerrcode.IsSyntaxErrororAccessRuleViolation(code)
}

// ReadMode is how a kind of read is planned, and how long it may take.
type ReadMode struct {
	settings string
	timeout  time.Duration
}

// A prepared statement keeps its plan while a table grows from ten rows to a
// million, and statistics are missing or stale just when it grows fastest. So
// the planner is told to avoid scans and sorts, which gives a plan that is right at any size.
const keepToIndexes = `SELECT
	set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
	set_config('enable_sort', 'off', true), set_config('enable_incremental_sort', 'off', true),
	set_config('enable_hashjoin', 'off', true), set_config('enable_mergejoin', 'off', true),
	set_config('max_parallel_workers_per_gather', '0', true), set_config('jit', 'off', true),
	set_config('plan_cache_mode', 'force_generic_plan', true)`

const surveyTimeout = 20 * time.Second

var (
	// Lookup is for a read whose work is bounded.
	Lookup = ReadMode{keepToIndexes, ReadTimeout}
	// Survey is for one whose work grows with the data. Make a lookup first, to notice an outage soon.
	Survey = ReadMode{keepToIndexes, surveyTimeout}
	// Inverted is a survey by an inverted index, which only a bitmap scan can read.
	Inverted = ReadMode{keepToIndexes + `, set_config('enable_bitmapscan', 'on', true), set_config('enable_indexscan', 'off', true)`, surveyTimeout}
)

// Reader is a Store, or a Tx of one.
type Reader interface {
	// Read runs a query and hands its rows to collect.
	Read(ctx context.Context, mode ReadMode, sql string, args []any, collect func(pgx.Rows) error) error
}

// Read takes one round trip, which is one transaction, so the settings end with it, also behind PgBouncer.
func (s *Store) Read(ctx context.Context, mode ReadMode, sql string, args []any, collect func(pgx.Rows) error) error {
	ctx, cancel := context.WithTimeout(ctx, mode.timeout)
	defer cancel()
	batch := &pgx.Batch{}
	batch.Queue(mode.settings)
	batch.Queue(sql, args...).Query(collect)
	return s.pool.SendBatch(ctx, batch).Close()
}

// ReadEach is Read for rows that are each scanned into the same fields.
func ReadEach(ctx context.Context, db Reader, mode ReadMode, sql string, args, fields []any, visit func() error) error {
	return db.Read(ctx, mode, sql, args, func(rows pgx.Rows) error {
		_, err := pgx.ForEachRow(rows, fields, visit)
		return err
	})
}

// ReadAll is Read for rows that each fill the fields of one T. It charges them to the context's meter.
func ReadAll[T any](ctx context.Context, db Reader, mode ReadMode, sql string, args []any, fields func(*T) []any) (items []T, err error) {
	var item T
	meter, itemBytes := memory.MeterOf(ctx), int(reflect.TypeFor[T]().Size())*5/4 // a slice grows by quarters
	err = db.Read(ctx, mode, sql, args, func(rows pgx.Rows) error {
		_, err := pgx.ForEachRow(rows, fields(&item), func() error {
			items = append(items, item)
			return meter.Charge(itemBytes + rowBytes(rows))
		})
		return err
	})
	return items, err
}

// rowBytes is the size of the current row's texts and bytes. Its other values are part of an item.
func rowBytes(rows pgx.Rows) (bytes int) {
	fields := rows.FieldDescriptions()
	for i, value := range rows.RawValues() {
		if kind := fields[i].DataTypeOID; kind == pgtype.TextOID || kind == pgtype.ByteaOID {
			bytes += len(value)
		}
	}
	return bytes
}

// Only is the fields function of ReadAll for rows of one column.
func Only[T any](value *T) []any { return []any{value} }
