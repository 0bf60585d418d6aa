package events

import (
	"encoding/binary"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/block"
)

// Event is an event with all that storing it needs.
type Event struct {
	*record.Record
	Seq int64
	// Keys are those by which it can be a duplicate. The second is zero unless it has an idempotency key.
	Keys [2]record.Key
	// Facts is nil until Read. It shares the JSON until it is detached.
	Facts *facts.Event
	// Pair is for a writer, which notes in it where it has the event's session and run.
	Pair int
}

// NewEvent returns the event of a record, which has no Seq yet.
func NewEvent(r *record.Record) Event {
	e := Event{Record: r}
	e.Keys[0] = record.EventKey(r.Tenant, r.ID)
	e.Keys[1], _ = r.OperationKey()
	return e
}

// Parse reads the envelope of a stored event as ingest did. The result shares its JSON.
func Parse(tenant, project string, stored *block.Event) *Event {
	parsed, _ := aep.Parse(stored.JSON) // a rule that has become stricter since leaves the other fields good
	r := &record.Record{Header: parsed.Header, Tenant: tenant, Project: project, Received: stored.Received, JSON: stored.JSON}
	r.SessionID, r.TraceID, r.Type, r.Time = stored.Session, stored.Trace, stored.Type, stored.Time
	e := NewEvent(r)
	e.Seq = stored.Seq
	return &e
}

// Read works out the facts.
func (e *Event) Read(reader *facts.Reader) { e.Facts = new(reader.Read(e.JSON, e.Time, e.Seq)) }

// Place is where the event stands in a timeline.
func (e *Event) Place() store.Place { return store.Place{Time: e.Time, Seq: e.Seq} }

// EachKey yields the one or two Keys.
func (e *Event) EachKey(yield func(record.Key) bool) {
	if yield(e.Keys[0]) && e.Keys[1] != (record.Key{}) {
		yield(e.Keys[1])
	}
}

// Hash is the start of a key. A block lists those of its events, so that it need not be opened to learn
// that it lacks one. Equal hashes prove nothing: the event itself decides.
type Hash uint64

const hashBytes = 6

// HashOf shortens a key.
func HashOf(key record.Key) Hash { return readHash(key[:]) }

func readHash(b []byte) Hash {
	return Hash(binary.BigEndian.Uint16(b))<<32 | Hash(binary.BigEndian.Uint32(b[2:]))
}
