package runs

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/messages"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

const (
	// maxBeside is how many of a step's other events are read, the last ones. A sender writes a log record for each message.
	maxBeside = 500
	// maxTracebackSteps is how many of the steps that an error went up through are asked for its traceback.
	maxTracebackSteps = 8
)

type callJSON struct {
	EventID string        `json:"event_id"`
	Usage   *usage.Report `json:"usage,omitzero"`
	// Counted is false if the usage is in no total, since other spans have it too.
	Counted   bool              `json:"counted"`
	Messages  messages.Messages `json:"messages"`
	Traceback string            `json:"traceback,omitempty"`
}

func (s routes) getCall(c *gin.Context, p *api.Params) error {
	id, session := p.CheckID("eventId", cmp.Or(httpapi.Query(c, "event_id"), httpapi.Param(c, "eventId"))), p.ID("session_id")
	workflow, err := s.findWorkflow(c, p)
	if err != nil {
		return err
	}
	in := workflow.Ref(summaries.Run)
	if session != "" {
		in = sessionRef(workflow.Tenant, session)
	}
	found, err := s.Events.WithIDs(c.Request.Context(), in, id)
	if err != nil {
		return api.StoreFailure(err)
	}
	var fields eventjson.Fields
	if fields.Read(found[id]) != nil || eventjson.Text(fields.TraceID) != workflow.TraceID {
		return httpapi.NewError(http.StatusNotFound, "Event not found").With("trace_id", workflow.TraceID)
	}
	call, err := s.readCall(c.Request.Context(), workflow, found[id])
	if err != nil {
		return api.StoreFailure(err)
	}
	return httpapi.JSON(c, http.StatusOK, call)
}

// readCall says what the run's reading makes of an event, or what it says alone if it has been removed since.
func (s routes) readCall(ctx context.Context, workflow *summaries.Summary, event []byte) (callJSON, error) {
	e := new(new(facts.Reader).Read(event, time.Time{}, 0))
	for read, err := range s.Events.Readings(ctx, workflow, nil) {
		if err != nil {
			return callJSON{}, err
		}
		place := slices.IndexFunc(read.Entries, func(other run.Entry) bool { return other.Event.ID == e.ID && other.Event.Session == e.Session })
		if place != run.None {
			return s.describeCall(ctx, workflow, read, place, event)
		}
	}
	return s.describeCall(ctx, workflow, run.Read([]*facts.Event{e}), 0, event)
}

func (s routes) describeCall(ctx context.Context, workflow *summaries.Summary, read *run.Run, place int, event []byte) (callJSON, error) {
	others := read.Beside(place)
	beside, err := s.eventsJSON(ctx, workflow, read, others[max(0, len(others)-maxBeside):])
	if err != nil {
		return callJSON{}, err
	}
	entry := &read.Entries[place]
	call := callJSON{EventID: entry.Event.ID, Counted: entry.Counted, Messages: messages.Of(event, beside...), Traceback: facts.Traceback(event)}
	if entry.Event.Usage != nil {
		call.Usage = s.Prices.Report(usage.Tally{*entry.Event.Usage})
	}
	if call.Traceback != "" || !entry.Event.Failed {
		return call, nil
	}
	above, err := s.eventsJSON(ctx, workflow, read, failedAbove(read, place))
	for _, other := range slices.Concat(beside, above) {
		call.Traceback = cmp.Or(call.Traceback, facts.Traceback(other))
	}
	return call, err
}

// failedAbove returns the ends of the steps that an event's error went up through, innermost first.
func failedAbove(read *run.Run, event int) (ends []int) {
	step := &read.Entries[read.Entries[event].Head]
	for i := step.Within; i != run.None && len(ends) < maxTracebackSteps; i = read.Entries[i].Within {
		if step.Failure != run.None && read.Entries[i].Failure == step.Failure {
			ends = append(ends, read.FailedEvent(i))
		}
	}
	return ends
}

// eventsJSON returns some entries as they were sent. It leaves out those that have been removed since they were read.
func (s routes) eventsJSON(ctx context.Context, workflow *summaries.Summary, read *run.Run, places []int) (all [][]byte, err error) {
	if len(places) == 0 {
		return nil, nil
	}
	sought := store.Column(places, func(i int) events.Sought {
		e := read.Entries[i].Event
		return events.Sought{In: sessionRef(workflow.Tenant, e.Session), Key: record.EventKey(workflow.Tenant, e.ID)}
	})
	found, err := s.Events.Find(ctx, sought)
	for _, one := range sought {
		if copies := found[one]; len(copies) > 0 {
			all = append(all, copies[len(copies)-1].JSON)
		}
	}
	return all, err
}
