// Package summaries owns the one row that sums up a session or a run: what lists say of it, and which blocks have its events.
//
// Most runs have one session, and that session no other run. One row is then both, and the run costs no other.
package summaries

import (
	"cmp"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
)

// Kind says whether a session or a run is meant.
type Kind int16

// The kinds, which are bits.
const (
	Session Kind = 1 << iota
	Run
)

// MaxWhole is the most events that are read whole each time that more arrive. That
// takes about a microsecond for each, so a longer session or run is read by an excerpt.
const MaxWhole = 500

// Ref names a session or a run.
type Ref struct {
	Kind       Kind
	Tenant, ID string
}

// Key is what its row is found by. Those of sessions and of runs never coincide.
func (r Ref) Key() record.Key {
	if r.Kind == Session {
		return record.SessionKey(r.Tenant, r.ID)
	}
	return record.TraceKey(r.Tenant, r.ID)
}

// Extent is what follows from the envelopes of the events alone.
type Extent struct {
	Tenant string
	// A session's TraceID is that of its earliest event, as is Source.
	SessionID, TraceID, Source string
	// ParentID and Role are the first that arrived, or "".
	ParentID   string
	Role       aep.Role
	EventCount int64
	// StartedText and UpdatedText are the earliest and latest time, as the sender wrote them.
	StartedText, UpdatedText string
	// Started is the place of the earliest event, and Active that of the summary in its list.
	Started, Active store.Place
}

// Ref names the session or the run that the extent is of.
func (e *Extent) Ref(kind Kind) Ref {
	if kind == Session {
		return Ref{Session, e.Tenant, e.SessionID}
	}
	return Ref{Run, e.Tenant, e.TraceID}
}

// Brief is what a tree says of a session.
type Brief struct {
	Extent
	Status     run.Status
	ErrorCount int64
}

// Summary is a whole row.
type Summary struct {
	Extent
	// Reading is what package run makes of the events. Its Silence is not kept, nor are its texts for a row that is only a session's.
	Reading run.Summary
	digest.Measures
	// Tokens and Cost are what a run is sorted by. Cost is in billionths of a dollar.
	Tokens, Cost int64
	// Updated is the time of the latest event, and Heard the last arrival.
	Updated, Heard time.Time

	// SessionKey and TraceKey are zero where the row is not that kind's, and ParentKey where there is no parent.
	SessionKey, TraceKey, ParentKey record.Key
	// Lists has the kinds that it is listed as, which is none while it has only log records.
	Lists Kind
	Terms []int64

	// Pointers are all, unless the older ones are Spilled.
	Pointers Pointers
	Spilled  bool

	// FirstSeq never changes, and Stamp does whenever the events do.
	FirstSeq, Stamp int64
	// Share is what the reading adds to the rollups, encoded. A long one has Hours instead, and an Excerpt.
	Share, Excerpt []byte
	// Stale says that the reading is still to be redone at RereadAt, and may show events that are gone.
	// Without Stale, it is redone then only to be exact.
	Stale    bool
	RereadAt time.Time

	// At DueAt, if nothing has arrived, a running one takes its status IfSilent, and the Alert is sent.
	DueAt time.Time
	Alert Alert
	// FailedSeq is the end by which a session last failed, so that one failure has one alert.
	FailedSeq int64

	// place is where the row was when it was locked.
	place pgtype.TID
}

// Alert is the event that goes with session.failed or session.stalled. It is zero if none is to be sent.
type Alert struct {
	Key record.Key
	Seq int64
}

// Muted is the Alert of a running one that has only imported events to go by. None is sent when it is read again either.
var Muted = Alert{Seq: -1}

// Is has the kinds that the row stands for.
func (s *Summary) Is() (kinds Kind) {
	if s.SessionKey != (record.Key{}) {
		kinds |= Session
	}
	if s.TraceKey != (record.Key{}) {
		kinds |= Run
	}
	return kinds
}

// Own names the row, as a session if it is one.
func (s *Summary) Own() Ref {
	if s.Is() == Run {
		return s.Ref(Run)
	}
	return s.Ref(Session)
}

// Key is that of Own.
func (s *Summary) Key() record.Key { return cmp.Or(s.SessionKey, s.TraceKey) }

// Long reports whether the reading is made from an excerpt. Such a row is never both kinds.
func (s *Summary) Long() bool { return s.Excerpt != nil }

// Brief shortens the summary.
func (s *Summary) Brief() Brief { return Brief{s.Extent, s.Reading.Status, s.Reading.Failures} }
