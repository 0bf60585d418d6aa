package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/packing"
)

// eventRow is a record on its way into the events table.
type eventRow struct {
	*record.Record
	key, session, trace              record.Key
	operation                        record.Key
	hasOperation, hasRole, hasParent bool
	// began is Time, or for a span its start.
	began     time.Time
	partition int32
	seq       int64
}

func newEventRows(records []*record.Record, partition int32) []*eventRow {
	backing := make([]eventRow, len(records))
	rows := make([]*eventRow, len(records))
	for i, r := range records {
		row := &backing[i]
		row.Record, row.partition = r, partition
		row.key = record.EventKey(r.Tenant, r.ID)
		row.session = record.SessionKey(r.Tenant, r.SessionID)
		row.trace = record.TraceKey(r.Tenant, r.TraceID)
		row.operation, row.hasOperation = r.OperationKey()
		row.hasRole, row.hasParent = r.Role != "", r.ParentSessionID != ""
		if row.began = r.Time.Add(-facts.SpanDuration(r.JSON)); row.began.Year() < 1 {
			row.began = r.Time
		}
		rows[i] = row
	}
	return rows
}

// keySet holds event keys and operation keys, which never coincide.
type keySet map[record.Key]bool

func (s keySet) has(row *eventRow) bool { return s[row.key] || row.hasOperation && s[row.operation] }

// withoutRepeats keeps the first copy of each event.
func withoutRepeats(rows []*eventRow) []*eventRow {
	seen := make(keySet, len(rows))
	return slices.DeleteFunc(rows, func(row *eventRow) bool {
		if seen.has(row) {
			return true
		}
		seen[row.key] = true
		if row.hasOperation {
			seen[row.operation] = true
		}
		return false
	})
}

func withoutStored(ctx context.Context, tx pgx.Tx, rows []*eventRow) ([]*eventRow, error) {
	keys, operations := make([]record.Key, len(rows)), []record.Key{}
	for i, row := range rows {
		keys[i] = row.key
		if row.hasOperation {
			operations = append(operations, row.operation)
		}
	}
	// LIMIT keeps each lookup on its index, whatever the planner believes about
	// a table that is growing fast.
	found, _ := tx.Query(ctx, `
		SELECT k FROM unnest($1::uuid[]) k, LATERAL (SELECT FROM events WHERE key = k LIMIT 1) e
		UNION ALL
		SELECT k FROM unnest($2::uuid[]) k, LATERAL (SELECT FROM events WHERE operation = k LIMIT 1) e`,
		keys, operations)
	stored := keySet{}
	var key record.Key
	_, err := pgx.ForEachRow(found, []any{&key}, func() error {
		stored[key] = true
		return nil
	})
	return slices.DeleteFunc(rows, stored.has), err
}

// copyEvents writes COPY's binary format directly. The driver's own CopyFrom
// costs a round trip to learn the column types, and an allocation per value.
func copyEvents(ctx context.Context, tx pgx.Tx, rows []*eventRow) error {
	if len(rows) == 0 {
		return nil
	}
	source := &copySource{rows: slices.Clone(rows)}
	slices.SortFunc(source.rows, func(a, b *eventRow) int { return bytes.Compare(a.key[:], b.key[:]) })
	source.pending.WriteString("PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00") // signature, flags, extension
	_, err := tx.Conn().PgConn().CopyFrom(ctx, source, `
		COPY events (key, session_key, trace_key, time, began_at, seq, received_at, type, has_role, has_parent, tenant, project, operation, body)
		FROM STDIN (FORMAT binary)`)
	return err
}

// copySource encodes rows as the driver asks for them, while Postgres is at work on the last ones.
type copySource struct {
	rows    []*eventRow
	pending bytes.Buffer
}

func (s *copySource) Read(into []byte) (int, error) {
	for ; len(s.rows) > 0 && s.pending.Len() < len(into); s.rows = s.rows[1:] {
		s.pending.Grow(s.rows[0].Size() + 256)
		s.pending.Write(s.rows[0].appendCopy(s.pending.AvailableBuffer()))
	}
	return s.pending.Read(into)
}

func (row *eventRow) appendCopy(data []byte) []byte {
	data = binary.BigEndian.AppendUint16(data, 14)
	data = appendField(data, row.key[:])
	data = appendField(data, row.session[:])
	data = appendField(data, row.trace[:])
	data = appendTime(data, row.Time)
	data = appendTime(data, row.began)
	data = appendInt64(data, row.seq)
	data = appendTime(data, row.Received.Truncate(time.Millisecond))
	data = appendField(data, []byte{0, byte(record.TypeCode(row.Type))})
	data = appendBool(data, row.hasRole)
	data = appendBool(data, row.hasParent)
	data = appendField(data, row.Tenant)
	data = appendField(data, row.Project)
	if row.hasOperation {
		data = appendField(data, row.operation[:])
	} else {
		data = append(data, "\xff\xff\xff\xff"...) // NULL
	}
	start := len(data) + 4
	data = packing.Pack(append(data, 0, 0, 0, 0), row.JSON)
	binary.BigEndian.PutUint32(data[start-4:], uint32(len(data)-start))
	return data
}

func appendField[T string | []byte](data []byte, value T) []byte {
	return append(binary.BigEndian.AppendUint32(data, uint32(len(value))), value...)
}

func appendBool(data []byte, b bool) []byte {
	if b {
		return appendField(data, "\x01")
	}
	return appendField(data, "\x00")
}

func appendInt64(data []byte, n int64) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(data, 8), uint64(n))
}

func appendTime(data []byte, t time.Time) []byte {
	const postgresEpoch = 946_684_800_000_000 // 2000-01-01 in Unix microseconds
	return appendInt64(data, t.UnixMicro()-postgresEpoch)
}
