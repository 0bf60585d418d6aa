package runs

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/messages"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

const (
	// maxCallLogs is how many of a span's log records are read, the last ones. A sender writes one for each message.
	maxCallLogs = 500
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
	workflow, err := s.findWorkflowSummary(c, p)
	if err != nil {
		return err
	}
	event, err := s.eventJSON(c.Request.Context(), workflow.Tenant, session, id)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return api.StoreFailure(err)
	}
	var fields eventjson.Fields
	if fields.Read(event) != nil || eventjson.Text(fields.TraceID) != workflow.ID {
		return httpapi.NewError(http.StatusNotFound, "Event not found").With("trace_id", workflow.ID)
	}
	call, err := s.readCall(c.Request.Context(), workflow, event)
	if err != nil {
		return api.StoreFailure(err)
	}
	return httpapi.JSON(c, http.StatusOK, call)
}

// readCall reads the whole run only for an event that other events can add to.
func (s routes) readCall(ctx context.Context, workflow store.Workflow, event []byte) (callJSON, error) {
	e := new(facts.Reader).Read(event, time.Time{}, 0)
	call := callJSON{EventID: e.ID, Counted: e.Usage != nil, Messages: messages.Of(event), Traceback: facts.Traceback(event)}
	if e.Usage != nil {
		call.Usage = s.Prices.Report(usage.Tally{*e.Usage})
	}
	if !e.Span && !e.Failed {
		return call, nil
	}
	place := run.None
	read, err := s.readWorkflow(ctx, workflow, func(read *run.Run) bool {
		place = slices.IndexFunc(read.Entries, func(other run.Entry) bool { return other.Event.ID == e.ID && other.Event.Session == e.Session })
		return place != run.None
	})
	if read == nil {
		return call, err
	}
	logs, err := s.eventsJSON(ctx, workflow.Tenant, logsOf(read, place))
	if err != nil {
		return call, err
	}
	call.Counted, call.Messages = read.Entries[place].Counted, messages.Of(event, logs...)
	if call.Traceback != "" || !e.Failed {
		return call, nil
	}
	above, err := s.eventsJSON(ctx, workflow.Tenant, failedAbove(read, place))
	for _, other := range slices.Concat(logs, above) {
		call.Traceback = cmp.Or(call.Traceback, facts.Traceback(other))
	}
	return call, err
}

// logsOf returns a span's log records by time, and then in the order in which they were sent.
func logsOf(read *run.Run, span int) (logs []*facts.Event) {
	for i := range read.Entries {
		if entry := &read.Entries[i]; entry.Event.Log && entry.Within == span {
			logs = append(logs, entry.Event)
		}
	}
	slices.SortFunc(logs, func(a, b *facts.Event) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Seq, b.Seq)) })
	return logs[max(0, len(logs)-maxCallLogs):]
}

// failedAbove returns the ends of the steps that an event's error went up through, innermost first.
func failedAbove(read *run.Run, event int) (ends []*facts.Event) {
	step := &read.Entries[read.Entries[event].Head]
	for i := step.Within; i != run.None && len(ends) < maxTracebackSteps; i = read.Entries[i].Within {
		if step.Failure != run.None && read.Entries[i].Failure == step.Failure {
			ends = append(ends, read.Entries[read.FailedEvent(i)].Event)
		}
	}
	return ends
}

// eventsJSON leaves out the events that have been removed since they were read.
func (s routes) eventsJSON(ctx context.Context, tenant string, events []*facts.Event) (all [][]byte, err error) {
	for _, e := range events {
		event, err := s.eventJSON(ctx, tenant, e.Session, e.ID)
		if errors.Is(err, store.ErrNotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		all = append(all, event)
	}
	return all, nil
}
