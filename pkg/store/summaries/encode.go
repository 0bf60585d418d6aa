package summaries

import (
	"context"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/aep-pipeline/aep-pipeline/pkg/run"
)

// Rows go to Postgres as one array of the table's own type, in the binary format of array_send and record_send. One
// statement can then insert or update thousands, where the driver would take an allocation for each value.

const arrayTypeName = "_summaries"

// rowType returns the table's type, and has the connection send an array of it as the bytes that it is given.
func rowType(ctx context.Context, conn *pgx.Conn) (oid uint32, err error) {
	if known, ok := conn.TypeMap().TypeForName("summaries"); ok {
		return known.OID, nil
	}
	var arrayOID uint32
	if err := conn.QueryRow(ctx, `SELECT 'summaries'::regtype::oid, 'summaries[]'::regtype::oid`).Scan(&oid, &arrayOID); err != nil {
		return 0, err
	}
	conn.TypeMap().RegisterType(&pgtype.Type{Name: "summaries", OID: oid, Codec: pgtype.RecordCodec{}})
	conn.TypeMap().RegisterType(&pgtype.Type{Name: arrayTypeName, OID: arrayOID, Codec: pgtype.ByteaCodec{}})
	return oid, nil
}

type wire []byte

func (w wire) int32(n int) wire   { return binary.BigEndian.AppendUint32(w, uint32(n)) }
func (w wire) int64(n int64) wire { return binary.BigEndian.AppendUint64(w, uint64(n)) }

// array begins one of a single dimension, counted from 1, with no NULL in it.
func (w wire) array(oid, length int) wire {
	return w.int32(1).int32(0).int32(oid).int32(length).int32(1)
}

// sized puts the length of what has been added since start in the 4 bytes before it.
func (w wire) sized(start int) wire {
	binary.BigEndian.PutUint32(w[start-4:], uint32(len(w)-start))
	return w
}

func encodeRows(oid uint32, rows []*Summary) []byte {
	const usualRowBytes = 1200
	w := make(wire, 0, len(rows)*usualRowBytes).array(int(oid), len(rows))
	for _, row := range rows {
		fields, start := row.fields(), len(w)+4
		w = w.int32(0).int32(len(fields))
		for _, field := range fields {
			w = w.field(field)
		}
		w = w.sized(start)
	}
	return w
}

// field adds a value after its type and its length, which is -1 for NULL.
func (w wire) field(field any) wire {
	start := len(w) + 8
	w, oid, isNull := w.int64(0).value(field)
	binary.BigEndian.PutUint32(w[start-8:], oid)
	if isNull {
		return w[:start-4].int32(-1)
	}
	return w.sized(start)
}

const postgresEpoch = 946_684_800_000_000 // 2000-01-01 in Unix microseconds

func (w wire) value(field any) (_ wire, oid uint32, isNull bool) {
	switch v := field.(type) {
	case *string:
		return append(w, *v...), pgtype.TextOID, false
	case *int64:
		return w.int64(*v), pgtype.Int8OID, false
	case *someNumber:
		return w.int64(int64(*v)), pgtype.Int8OID, *v == 0
	case *time.Time:
		return w.int64(v.UnixMicro() - postgresEpoch), pgtype.TimestamptzOID, false
	case *someTime:
		return w.int64(time.Time(*v).UnixMicro() - postgresEpoch), pgtype.TimestamptzOID, time.Time(*v).IsZero()
	case *someKey:
		return append(w, v[:]...), pgtype.UUIDOID, *v == someKey{}
	case *int16:
		return binary.BigEndian.AppendUint16(w, uint16(*v)), pgtype.Int2OID, false
	case *statusCode:
		return binary.BigEndian.AppendUint16(w, uint16(codeOf(run.Status(*v)))), pgtype.Int2OID, *v == ""
	case *bool:
		if *v {
			return append(w, 1), pgtype.BoolOID, false
		}
		return append(w, 0), pgtype.BoolOID, false
	case *[]byte:
		return append(w, *v...), pgtype.ByteaOID, len(*v) == 0
	case *[]int64:
		w = w.array(pgtype.Int8OID, len(*v))
		for _, n := range *v {
			w = w.int32(8).int64(n)
		}
		return w, pgtype.Int8ArrayOID, len(*v) == 0
	case *[]string:
		w = w.array(pgtype.TextOID, len(*v))
		for _, text := range *v {
			w = append(w.int32(len(text)), text...)
		}
		return w, pgtype.TextArrayOID, len(*v) == 0
	case *sessionID:
		return append(w, v.SessionID...), pgtype.TextOID, v.SessionID == v.TraceID
	case *startedText:
		return appendSpelling(w, v.StartedText, v.Started.Time), pgtype.TextOID, false
	case *updatedText:
		return appendSpelling(w, v.UpdatedText, v.Active.Time), pgtype.TextOID, false
	case *storedTally:
		return v.appendTo(w), pgtype.ByteaOID, len(*v) == 0
	}
	panic(fmt.Sprintf("a field of type %T has no encoding", field))
}
