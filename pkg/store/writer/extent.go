package writer

import (
	"cmp"
	"strings"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// hear notes an arrival. A log record that only adds to a span does not break a run's silence.
func (r *row) hear(e *events.Event) {
	if breaksSilence(e) {
		r.heard, r.heardNews = true, r.heardNews || !e.Imported
	}
}

func breaksSilence(e *events.Event) bool { return !e.Facts.Log || e.Facts.Cause == "" }

// note adds an event to what follows from the envelopes. It takes events in any order.
func (r *row) note(e *events.Event) {
	first := r.EventCount == 0
	r.EventCount++
	r.FirstSeq, r.Active.Seq = cmp.Or(r.FirstSeq, e.Seq), max(r.Active.Seq, e.Seq)
	if first || breaksSilence(e) && e.Received.After(r.Heard) {
		r.Heard = e.Received
	}
	if r.Is()&summaries.Session != 0 {
		r.noteNames(e)
	}
	// Log records give the times only for as long as there is nothing else.
	switch {
	case !e.Facts.Log && r.Lists == 0:
		r.Lists = r.Is()
		r.noteTimes(e, true)
	case !e.Facts.Log || r.Lists == 0:
		r.noteTimes(e, first)
	}
}

// noteNames takes the parent and the role that arrived first.
func (r *row) noteNames(e *events.Event) {
	if e.ParentSessionID != "" && (r.ParentID == "" || e.Seq < r.parentSeq) {
		r.ParentID, r.ParentKey, r.parentSeq = e.ParentSessionID, record.SessionKey(e.Tenant, e.ParentSessionID), e.Seq
	}
	if e.Role != "" && (r.Role == "" || e.Seq < r.roleSeq) {
		r.Role, r.roleSeq = e.Role, e.Seq
	}
}

func (r *row) noteTimes(e *events.Event, first bool) {
	began := e.Place()
	if start := e.Facts.Start().Truncate(time.Microsecond); e.Facts.Span && start.Year() >= 1 {
		began.Time = start
	}
	if first || began.Compare(r.Started) < 0 {
		r.Started, r.StartedText, r.Source, r.TraceID = began, e.TimeText, e.Source, e.TraceID
		if !began.Time.Equal(e.Time) {
			r.StartedText = began.Time.UTC().Format(time.RFC3339Nano)
		}
	}
	if first || cmp.Or(e.Time.Compare(r.Updated), strings.Compare(e.TimeText, r.UpdatedText)) > 0 {
		r.Updated, r.UpdatedText = e.Time, e.TimeText
	}
	// No event counts as later than its arrival.
	active := e.Time
	if active.After(e.Received) {
		active = e.Received
	}
	if first || active.After(r.Active.Time) {
		r.Active.Time = active
	}
}

// noteAnew sums a row up from all its events, but for the reading, which must follow. It keeps its Share until then.
func (r *row) noteAnew(all []*events.Event) {
	blank := r.Blank()
	blank.Share = r.Share
	r.Adopt(blank)
	for _, e := range all {
		r.note(e)
	}
	r.window = factsOf(all)
}
