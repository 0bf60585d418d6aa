// Package block owns the form in which events are stored: many of one project together, compressed.
//
// Version 1 is a byte with the version, the length of the rest once inflated in 4 big-endian bytes, and one zstd
// frame. That holds each event's JSON, then an entry for each event, and last the entries' length in 4 bytes. An entry is:
//
//	1 byte     the type's code in the low 4 bits, and the flags below
//	2 texts    the session and the trace, each only if its flag says so, after its length as a uvarint
//	3 varints  time, seq and arrival, each less that of the entry before; times are in Unix microseconds
//	1 uvarint  the length of the JSON
//
// A block shares no dictionary with another, so deleting it leaves none of its text.
package block

import (
	"errors"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

const (
	version     = 1
	prefixBytes = 1 + 4

	typeMask = 1<<4 - 1
	// Without a flag, the session or the trace is that of the entry before.
	hasSession, hasTrace, traceIsSession = 1 << 4, 1 << 5, 1 << 6
)

// MaxBytes bounds what a block inflates to. A full one may end with the largest event, and take in a tail that is as large again.
const MaxBytes = 16 << 20

// ErrDamaged means that bytes are not a block.
var ErrDamaged = errors.New("a block of events is damaged")

// origin stands before the first entry.
var origin = Event{Place: store.Place{Time: time.Unix(0, 0)}, Received: time.Unix(0, 0)}

// Event is a stored event.
type Event struct {
	store.Place
	Received       time.Time
	Type           aep.Type
	Session, Trace string
	// JSON is as it was sent.
	JSON []byte
}
