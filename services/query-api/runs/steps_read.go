package runs

import (
	"context"

	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
)

const (
	// maxReadEvents is the most events that are read as one run.
	maxReadEvents = digest.SliceEvents
	// maxFactsBytes is about what the facts of an event take at most. Those of a small event take less than twice its JSON.
	maxFactsBytes = 1500
)

// readWorkflow reads a workflow maxReadEvents at a time, and returns the first reading that is wanted, or nil.
func (s routes) readWorkflow(ctx context.Context, workflow store.Workflow, wanted func(*run.Run) bool) (found *run.Run, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	err = s.Store.EachTrace(ctx, workflow.Tenant, workflow.ID, func(read *run.Run) {
		if found == nil && wanted(read) {
			found = read
		}
		if found != nil && len(read.Entries) == maxReadEvents {
			stop()
		}
	})
	if found != nil {
		return found, nil
	}
	return nil, err
}

// readSession reads the first maxReadEvents of a session. It returns nil if there are none.
func (s routes) readSession(ctx context.Context, session store.Session) (*run.Run, error) {
	var reader facts.Reader
	var events []*facts.Event
	meter := memory.MeterOf(ctx)
	defer meter.Mark()()
	for stored, err := range s.Store.Events(ctx, store.Timeline{Tenant: session.Tenant, SessionID: session.ID}) {
		if err != nil {
			return nil, err
		}
		if err := meter.Charge(min(2*len(stored.JSON), maxFactsBytes)); err != nil {
			return nil, err
		}
		event := reader.Read(stored.JSON, stored.Time, stored.Seq)
		event.Detach()
		events = append(events, &event)
		if len(events) == maxReadEvents {
			break
		}
	}
	if len(events) == 0 {
		return nil, nil
	}
	return run.Read(events), nil
}

// eventJSON returns an event as it was sent, or store.ErrNotFound. session is "" if it is not known.
func (s routes) eventJSON(ctx context.Context, tenant, _, id string) ([]byte, error) {
	return s.Store.EventJSON(ctx, tenant, id)
}
