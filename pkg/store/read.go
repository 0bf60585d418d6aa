package store

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"strconv"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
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

// Place is where an item stands in a list that is ordered by time, ties by arrival.
type Place struct {
	Time time.Time
	Seq  int64
}

// Compare orders places, earliest first.
func (p Place) Compare(q Place) int {
	return cmp.Or(p.Time.Compare(q.Time), cmp.Compare(p.Seq, q.Seq))
}

// Window is a stretch of time that has Since in it and Until just outside.
type Window struct{ Since, Until time.Time }

// AllTime holds every time that an event can have, in any zone.
var AllTime = Window{Since: time.Date(-1, 1, 1, 0, 0, 0, 0, time.UTC), Until: time.Date(10001, 1, 1, 0, 0, 0, 0, time.UTC)}

// ReadMode is how a kind of read is planned, and how long it may take.
type ReadMode struct {
	settings string
	timeout  time.Duration
}

// A prepared statement keeps its plan while a table grows from ten rows to a
// million, and statistics are missing or stale just when it grows fastest. So
// these reads leave the planner no choice: with scans and sorts ruled out, each
// ORDER BY can be met by one index only, and the plan is right at any size.
const indexesOnly = `SELECT
	set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
	set_config('enable_sort', 'off', true), set_config('enable_incremental_sort', 'off', true),
	set_config('max_parallel_workers_per_gather', '0', true), set_config('jit', 'off', true),
	set_config('plan_cache_mode', 'force_generic_plan', true)`

var (
	// Lookup is for a read whose work is bounded.
	Lookup = ReadMode{indexesOnly, ReadTimeout}
	// A survey's work grows with the data. Make a lookup first, to notice an outage soon.
	survey = ReadMode{indexesOnly, 20 * time.Second}
)

// read runs a query and hands its rows to collect. A batch is one round trip
// and one transaction, so the settings end with it, also behind PgBouncer.
func (s *Store) read(ctx context.Context, mode ReadMode, sql string, args []any, collect func(pgx.Rows) error) error {
	ctx, cancel := context.WithTimeout(ctx, mode.timeout)
	defer cancel()
	batch := &pgx.Batch{}
	batch.Queue(mode.settings)
	batch.Queue(sql, args...).Query(collect)
	return s.pool.SendBatch(ctx, batch).Close()
}

// ReadAll is read for rows that each fill the fields of one T. It charges them to the context's meter.
func ReadAll[T any](ctx context.Context, s *Store, mode ReadMode, sql string, args []any, fields func(*T) []any) (items []T, err error) {
	var item T
	meter, itemBytes := memory.MeterOf(ctx), int(reflect.TypeFor[T]().Size())*5/4 // a slice grows by quarters
	err = s.read(ctx, mode, sql, args, func(rows pgx.Rows) error {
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

// arguments collects the values of a query that is put together from parts.
type arguments []any

// add returns the placeholder for a value.
func (a *arguments) add(value any) string {
	*a = append(*a, value)
	return "$" + strconv.Itoa(len(*a))
}

// ofTenant is the condition that a row belongs to a tenant, or to record.AllTenants.
func (a *arguments) ofTenant(tenant string) string {
	if tenant == record.AllTenants {
		return "true"
	}
	return "tenant = " + a.add(tenant)
}

// byIndexOn ends a query with "column = value", in a form that only the index
// on that column can serve. Given a plain =, the planner drops the ORDER BY,
// and for a table that it believes small takes any index that has the tenant.
func byIndexOn(column, value string) string {
	return fmt.Sprintf("%[1]s BETWEEN %[2]s AND %[2]s ORDER BY %[1]s", column, value)
}
