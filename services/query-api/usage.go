package queryapi

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/messages"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
)

func (s *Service) registerUsage(r *httpapi.Router) {
	r.HandleVersioned(http.MethodGet, "/workflows/:traceId/lanes", s.read(s.getLanes))
	r.HandleVersioned(http.MethodGet, "/workflows/:traceId/calls/:eventId", s.read(s.getCall))
	r.HandleVersioned(http.MethodGet, "/workloads", s.read(s.listWorkloads))
	r.HandleVersioned(http.MethodGet, "/workloads/:logicId", s.read(s.getWorkload))
}

// beginDigested is begin for a read over many digests. It also brings those up
// to date, unless the read is eventual, and reports whether they are.
func (s *Service) beginDigested(c *gin.Context, p *params) (upToDate bool, err error) {
	if err := s.begin(c, p); err != nil {
		return false, err
	}
	if p.eventual() {
		upToDate, err = s.Store.DigestsCurrent(c.Request.Context(), p.tenant)
	} else {
		upToDate, err = s.Store.CatchUp(c.Request.Context(), p.tenant)
	}
	return upToDate, storeFailure(err)
}

func (p *params) id(name string) string { return p.checkID(name, httpapi.Query(p.c, name)) }

// findWorkflows begins a read of a page of workflows. upToDate is nil unless digests choose them.
func (s *Service) findWorkflows(c *gin.Context, p *params, l store.Listing) (workflows []store.Workflow, upToDate *bool, err error) {
	conversation, logic, deployment := p.id("conversation_id"), p.id("logic_id"), p.id("deployment_id")
	tags := p.activityTags()
	if conversation != "" {
		tags = append(tags, digest.ConversationTag(conversation))
	}
	if logic != "" {
		tags = append(tags, digest.WorkloadTag(logic, deployment))
	}
	switch {
	case len(tags) > 1:
		p.refuse("Give only one of conversation_id, logic_id, %s.", strings.Join(digest.ActivityTags, ", "))
	case deployment != "" && logic == "":
		p.refuse("deployment_id needs logic_id.")
	case len(tags) == 0:
		if err := s.begin(c, p); err != nil {
			return nil, nil, err
		}
		workflows, err = s.Store.Workflows(c.Request.Context(), l)
		return workflows, nil, storeFailure(err)
	}
	current, err := s.beginDigested(c, p)
	if err != nil {
		return nil, nil, err
	}
	workflows, err = s.Store.TaggedWorkflows(c.Request.Context(), l, tags[0])
	return workflows, &current, storeFailure(err)
}

func (s *Service) writeSession(ctx context.Context, session store.Session, b *body) error {
	tally, err := s.Store.SessionUsage(ctx, session.Tenant, session.ID)
	if err != nil {
		return err
	}
	b.value(struct {
		sessionJSON
		Usage *usage.Report `json:"usage,omitzero"`
	}{newSessionJSON(session), s.Prices.Report(tally)})
	return nil
}

type callJSON struct {
	EventID string        `json:"event_id"`
	Usage   *usage.Report `json:"usage,omitzero"`
	// Counted is false if the usage is in no total, since spans within this one have it too.
	Counted  bool              `json:"counted"`
	Messages messages.Messages `json:"messages"`
}

func (s *Service) getCall(c *gin.Context, p *params) error {
	id := p.checkID("eventId", cmp.Or(httpapi.Query(c, "event_id"), httpapi.Param(c, "eventId")))
	workflow, err := s.findWorkflowSummary(c, p)
	if err != nil {
		return err
	}
	event, err := s.Store.EventJSON(c.Request.Context(), workflow.Tenant, id)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return storeFailure(err)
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
		if err := s.Store.EachTrace(c.Request.Context(), workflow.Tenant, workflow.ID, func(t *run.Trace) {
			if i := slices.IndexFunc(t.Events, func(other facts.Event) bool { return other.ID == e.ID }); i >= 0 {
				call.Counted = t.Counted[i]
			}
		}); err != nil {
			return storeFailure(err)
		}
	}
	return httpapi.JSON(c, http.StatusOK, call)
}
