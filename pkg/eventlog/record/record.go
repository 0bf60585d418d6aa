// Package record owns the form in which an accepted event travels from ingest
// to the store, and the keys that identify it on the way.
package record

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// Record is an accepted event with what ingest learned about it, so that
// nothing downstream has to parse JSON.
type Record struct {
	aep.Header
	Tenant   string
	Project  string
	Received time.Time
	// Resent warns the store that it may hold this event already.
	Resent bool
	// Imported marks history, which calls no webhook. Blocks do not keep it.
	Imported bool
	// JSON is the event as it was sent, on one line.
	JSON []byte
}

// Version 1 is laid out as:
//
//	4 bytes    version, type, role (0 for none), flags
//	2 x 8      event time and arrival, big-endian Unix microseconds
//	9 texts    those of Record.texts, each after its length as a uvarint
//	the rest   the event's JSON
const (
	version    = 1
	fixedBytes = 20
)

// A build passes over the flags that it does not know, so a new one needs no new version.
const (
	flagResent = 1 << iota
	flagImported
)

// MaxBytes bounds an encoded record: the event, and its ids once more.
const MaxBytes = aep.MaxEventBytes + 16*aep.MaxIDBytes

var errTruncated = errors.New("record is cut short")

func (r *Record) texts() [9]*string {
	return [...]*string{
		&r.Tenant, &r.Project, &r.ID, &r.Source, &r.SessionID, &r.TraceID,
		&r.ParentSessionID, &r.IdempotencyKey, &r.TimeText,
	}
}

// TypeCode is the number under which an event type is stored, or -1.
func TypeCode(t aep.Type) int { return slices.Index(aep.Types, t) }

// Size is an upper bound on the length of the encoded record.
func (r *Record) Size() int {
	size := fixedBytes + len(r.JSON)
	for _, text := range r.texts() {
		size += binary.MaxVarintLen16 + len(*text)
	}
	return size
}

// Append appends the encoded record to dst.
func (r *Record) Append(dst []byte) []byte {
	var flags byte
	if r.Resent {
		flags |= flagResent
	}
	if r.Imported {
		flags |= flagImported
	}
	dst = append(dst, version, byte(TypeCode(r.Type)), byte(slices.Index(aep.Roles, r.Role)+1), flags)
	dst = binary.BigEndian.AppendUint64(dst, uint64(r.Time.UnixMicro()))
	dst = binary.BigEndian.AppendUint64(dst, uint64(r.Received.UnixMicro()))
	for _, text := range r.texts() {
		dst = append(binary.AppendUvarint(dst, uint64(len(*text))), *text...)
	}
	return append(dst, r.JSON...)
}

// Decode fills r from an encoded record. r.JSON shares memory with data.
func (r *Record) Decode(data []byte) error {
	switch {
	case len(data) < fixedBytes:
		return errTruncated
	case data[0] != version:
		return fmt.Errorf("record has format version %d, and this build reads %d", data[0], version)
	case int(data[1]) >= len(aep.Types) || int(data[2]) > len(aep.Roles):
		return errors.New("record has an unknown event type or role")
	}
	*r = Record{
		Resent:   data[3]&flagResent != 0,
		Imported: data[3]&flagImported != 0,
		Received: time.UnixMicro(int64(binary.BigEndian.Uint64(data[12:]))),
	}
	r.Type = aep.Types[data[1]]
	if data[2] > 0 {
		r.Role = aep.Roles[data[2]-1]
	}
	r.Time = time.UnixMicro(int64(binary.BigEndian.Uint64(data[4:])))

	// The texts are measured first so that they can share one allocation.
	texts := r.texts()
	var spans [len(texts)]struct{ start, end int }
	rest, end := data[fixedBytes:], 0
	for i := range spans {
		length, n := binary.Uvarint(rest[end:])
		if n <= 0 || length > uint64(len(rest)-end-n) {
			return errTruncated
		}
		spans[i].start = end + n
		end += n + int(length)
		spans[i].end = end
	}
	all := string(rest[:end])
	for i, span := range spans {
		*texts[i] = all[span.start:span.end]
	}
	r.JSON = rest[end:]
	if len(r.JSON) == 0 {
		return errTruncated
	}
	return nil
}
