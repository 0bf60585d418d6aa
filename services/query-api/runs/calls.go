package runs

import (
	"cmp"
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

type callJSON struct {
	EventID string        `json:"event_id"`
	Usage   *usage.Report `json:"usage,omitzero"`
	// Counted is false if the usage is in no total, since spans within this one have it too.
	Counted  bool              `json:"counted"`
	Messages messages.Messages `json:"messages"`
}

func (s routes) getCall(c *gin.Context, p *api.Params) error {
	id := p.CheckID("eventId", cmp.Or(httpapi.Query(c, "event_id"), httpapi.Param(c, "eventId")))
	workflow, err := s.findWorkflowSummary(c, p)
	if err != nil {
		return err
	}
	event, err := s.Store.EventJSON(c.Request.Context(), workflow.Tenant, id)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return api.StoreFailure(err)
	}
	var fields eventjson.Fields
	if fields.Read(event) != nil || eventjson.Text(fields.TraceID) != workflow.ID {
		return httpapi.NewError(http.StatusNotFound, "Event not found").With("trace_id", workflow.ID)
	}
	call := callJSON{EventID: id, Messages: messages.Of(event)}
	e := new(facts.Reader).Read(event, time.Time{}, 0)
	if call.Counted = e.Usage != nil; call.Counted {
		call.Usage = s.Prices.Report(usage.Tally{*e.Usage})
	}
	if call.Counted && e.Span {
		if err := s.Store.EachTrace(c.Request.Context(), workflow.Tenant, workflow.ID, func(t *run.Run) {
			if i := slices.IndexFunc(t.Entries, func(other run.Entry) bool { return other.Event.ID == e.ID }); i >= 0 {
				call.Counted = t.Entries[i].Counted
			}
		}); err != nil {
			return api.StoreFailure(err)
		}
	}
	return httpapi.JSON(c, http.StatusOK, call)
}
