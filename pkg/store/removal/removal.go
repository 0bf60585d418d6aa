// Package removal owns the deleting of events: those past a retention, and those that an erasure covers.
package removal

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/writer"
)

const (
	defaultStepEvents = 10_000
	listedBlocks      = 1000
	// StepTimeout leaves a step the time to archive what it deletes.
	StepTimeout = 2 * time.Minute
)

// Removal deletes a set of one tenant's events in steps, by replacing the blocks that have them, and then
// has the sessions and runs that are left read again. It may be dropped at any point and begun anew.
type Removal struct {
	// StepEvents is about how many events a step reads. It takes whole blocks.
	StepEvents int
	store.Removed

	writer *writer.Writer
	events *events.Store
	tenant string
	cutoff time.Time
	// covers says which of the events that arrived before cutoff are to go.
	covers func(*events.Event) bool
	// blocks lists some blocks of one project that may have any, by their first arrival.
	blocks func(context.Context) ([]events.Info, error)
	// user is set in place of those two for the erasure of one.
	user    *userSweep
	erasure uuid.UUID
	// clean are the blocks that are known to have none.
	clean      map[int64]bool
	save       func(context.Context, func(visit func(event []byte) error) error) error
	saveScores func(context.Context, []record.Key) ([]record.Key, error)
}

func newRemoval(w *writer.Writer, tenant string, cutoff time.Time) *Removal {
	return &Removal{
		StepEvents: defaultStepEvents, writer: w, events: events.New(w.Store()), tenant: tenant, cutoff: cutoff,
		covers: func(*events.Event) bool { return true }, clean: map[int64]bool{},
	}
}

// Expired returns a removal of the events of a project that arrived before cutoff.
func Expired(w *writer.Writer, project events.Project, cutoff time.Time) *Removal {
	r := newRemoval(w, project.Tenant, cutoff)
	r.blocks = func(ctx context.Context) ([]events.Info, error) {
		return r.events.Oldest(ctx, project, cutoff, listedBlocks)
	}
	return r
}

// Erased returns a removal of the stored events that an erasure covers.
func Erased(w *writer.Writer, e record.Erasure) *Removal {
	r := newRemoval(w, e.Tenant, e.Cutoff)
	r.erasure, r.blocks = e.ID, r.blocksOfTenant
	switch e.Scope {
	case record.ScopeSession:
		r.covers = func(stored *events.Event) bool { return stored.SessionID == e.Subject }
		r.blocks = r.blocksOf(summaries.Ref{Kind: summaries.Session, Tenant: e.Tenant, ID: e.Subject})
	case record.ScopeWorkflow:
		r.covers = func(stored *events.Event) bool { return stored.TraceID == e.Subject }
		r.blocks = r.blocksOf(summaries.Ref{Kind: summaries.Run, Tenant: e.Tenant, ID: e.Subject})
	case record.ScopeUser:
		r.user = &userSweep{Removal: r, of: e}
	case record.ScopeTenant:
	}
	return r
}

func (r *Removal) blocksOfTenant(ctx context.Context) ([]events.Info, error) {
	projects, err := r.events.Projects(ctx, r.tenant)
	if err != nil {
		return nil, err
	}
	for _, project := range projects {
		if blocks, err := r.events.Oldest(ctx, project, r.cutoff, listedBlocks); err != nil || len(blocks) > 0 {
			return blocks, err
		}
	}
	return nil, nil
}

func (r *Removal) blocksOf(ref summaries.Ref) func(context.Context) ([]events.Info, error) {
	return func(ctx context.Context) ([]events.Info, error) { return r.holding(ctx, ref) }
}

func (r *Removal) holding(ctx context.Context, refs ...summaries.Ref) ([]events.Info, error) {
	blocks, err := r.events.Holding(ctx, refs...)
	blocks = slices.DeleteFunc(blocks, func(b events.Info) bool { return r.clean[b.ID] || !b.FirstReceived.Before(r.cutoff) })
	slices.SortFunc(blocks, func(a, b events.Info) int { return a.FirstReceived.Compare(b.FirstReceived) })
	return slices.DeleteFunc(slices.Clone(blocks), func(b events.Info) bool { return b.Project != blocks[0].Project }), err
}

// SaveFirst has each step hand its events to save, in order of arrival, and
// delete them only if that returns nil. No transaction is open meanwhile.
func (r *Removal) SaveFirst(save func(ctx context.Context, each func(visit func(event []byte) error) error) error) {
	r.save = save
}

// SaveScoresFirst is SaveFirst for the scores of the runs that are about to lose events.
// Only those whose keys save returns go with their run, so one that arrives meanwhile stays.
func (r *Removal) SaveScoresFirst(save func(ctx context.Context, runs []record.Key) (saved []record.Key, err error)) {
	r.saveScores = save
}

// Step deletes some more, and reports whether there is more to do. After an error it may be called again.
func (r *Removal) Step(ctx context.Context) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, StepTimeout)
	defer cancel()
	blocks, more, err := r.next(ctx)
	switch {
	case err != nil:
		return true, err
	case len(blocks) > 0:
		more, err = true, r.delete(ctx, blocks)
	case !more:
		more, err = r.reread(ctx)
	}
	if errors.Is(err, events.ErrMoved) {
		return true, nil
	}
	return more || err != nil, err
}

// next returns some blocks to look through. While there are none, more says whether to ask again.
func (r *Removal) next(ctx context.Context) (blocks []events.Info, more bool, err error) {
	if r.user != nil {
		return r.user.advance(ctx)
	}
	blocks, err = r.blocks(ctx)
	return blocks, false, err
}

func (r *Removal) delete(ctx context.Context, blocks []events.Info) error {
	step, before := r.choose(blocks)
	loaded, err := r.events.Load(ctx, step)
	covers := r.covers
	if err == nil && r.user != nil {
		covers, err = r.user.inRuns(ctx, loaded)
	}
	if err != nil {
		return err
	}
	change := writer.Replacement{Blocks: step, Erasure: r.erasure}
	for _, e := range loaded {
		if e.Received.Before(before) && covers(e) {
			change.Removed = append(change.Removed, e)
		} else {
			change.Kept = append(change.Kept, e)
		}
	}
	if len(change.Removed) == 0 {
		r.markClean(events.IDs(step))
		return nil
	}
	if err := r.saveRemoved(ctx, change.Removed); err != nil {
		return err
	}
	if r.saveScores != nil {
		saved, err := r.saveScores(ctx, runsOf(change.Removed))
		if err != nil {
			return err
		}
		change.OnlyScores = append([]record.Key{}, saved...)
	}
	done, err := r.writer.Replace(ctx, change)
	r.Events, r.Sessions = r.Events+done.Events, r.Sessions+done.Sessions
	r.markClean(done.Made)
	return err
}

func runOf(e *events.Event) record.Key { return record.TraceKey(e.Tenant, e.TraceID) }

func runsOf(some []*events.Event) []record.Key { return slices.Compact(store.Column(some, runOf)) }

// choose returns the blocks of a step, and the arrival before which their events are to go. Where
// they are saved, none goes ahead of an earlier one: an import would lose their order among equal times.
func (r *Removal) choose(blocks []events.Info) (step []events.Info, before time.Time) {
	n := len(events.FirstStep(blocks, r.StepEvents))
	if r.save == nil {
		return blocks[:n], r.cutoff
	}
	for n < len(blocks) && blocks[n].FirstReceived.Equal(blocks[0].FirstReceived) {
		n++
	}
	if n < len(blocks) {
		return blocks[:n], blocks[n].FirstReceived
	}
	return blocks, r.cutoff
}

func (r *Removal) markClean(blocks []int64) {
	if r.erasure == uuid.Nil { // only an erasure lists a block again that it has dealt with
		return
	}
	for _, id := range blocks {
		r.clean[id] = true
	}
}

func (r *Removal) saveRemoved(ctx context.Context, removed []*events.Event) error {
	if r.save == nil {
		return nil
	}
	slices.SortFunc(removed, func(a, b *events.Event) int { return cmp.Compare(a.Seq, b.Seq) })
	return r.save(ctx, func(visit func([]byte) error) error {
		for _, e := range removed {
			if err := visit(e.JSON); err != nil {
				return err
			}
		}
		return nil
	})
}

// reread takes all the tenant's stale summaries, since a removal that was killed may have left some.
func (r *Removal) reread(ctx context.Context) (more bool, err error) {
	stale, err := summaries.New(r.writer.Store()).Stale(ctx, r.tenant, writer.RereadRows)
	if err != nil || len(stale) == 0 {
		return false, err
	}
	_, err = r.writer.Reread(ctx, stale)
	return true, err
}
