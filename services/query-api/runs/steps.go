package runs

import (
	"context"
	"errors"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/steps"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

// listedEventBytes is about what an event takes besides its reading while its run's steps
// are listed: its step, and for the earlier version a second entry and a second step.
const listedEventBytes = 700

func (s routes) registerSteps(r *httpapi.Router) {
	r.HandleVersioned(http.MethodGet, "/sessions/:sessionId/steps", s.Read(s.getSessionSteps))
	r.HandleVersioned(http.MethodGet, "/workflows/:traceId/steps", s.Read(s.getWorkflowSteps))
}

func (s routes) getWorkflowSteps(c *gin.Context, p *api.Params) error {
	after := readVersion(p)
	return s.sendOfWorkflow(c, p, func(ctx context.Context, workflow *summaries.Summary, b *api.Body) error {
		err := s.writeSteps(ctx, b, workflow, after)
		if errors.Is(err, store.ErrNotFound) {
			return workflowNotFound(workflow.TraceID)
		}
		return err
	})
}

func (s routes) getSessionSteps(c *gin.Context, p *api.Params) error {
	tenant, id, after := p.Tenant, p.PathID("sessionId"), readVersion(p)
	if err := s.Begin(c, p); err != nil {
		return err
	}
	return s.SendCoalesced(c, p, func(ctx context.Context, b *api.Body) error {
		session, err := s.Summaries.Get(ctx, sessionRef(tenant, id))
		if err == nil {
			err = s.writeSteps(ctx, b, session, after)
		}
		if errors.Is(err, store.ErrNotFound) {
			return sessionNotFound()
		}
		return err
	})
}

func readVersion(p *api.Params) steps.Version {
	text := httpapi.Query(p.Context, "after")
	version, err := steps.ParseVersion(text)
	if text != "" && err != nil {
		p.Refuse("after must be the version of an earlier reply.")
	}
	return version
}

func (s routes) writeSteps(ctx context.Context, b *api.Body, of *summaries.Summary, after steps.Version) error {
	read, err := s.Events.Reading(ctx, of, nil)
	if err != nil {
		return err
	}
	if err := memory.MeterOf(ctx).Charge(len(read.Entries) * listedEventBytes); err != nil {
		return err
	}
	changes := steps.Since(after, read, s.Prices)
	b.Text(`{`)
	b.Members(struct {
		TenantID   string   `json:"tenant_id"`
		Version    string   `json:"version"`
		EventCount int      `json:"event_count"`
		Truncated  bool     `json:"truncated"`
		Whole      bool     `json:"whole"`
		Removed    []string `json:"removed"`
	}{of.Tenant, steps.VersionOf(read).String(), len(read.Entries), of.EventCount > events.MaxRead, changes.Whole, changes.Removed})
	writeList(b, "agents", steps.Agents(read, s.Prices, silence(of, read)))
	writeList(b, "steps", changes.Steps)
	b.Text(`}`)
	return nil
}

// writeList writes a further member an item at a time, so that the whole is never held twice.
func writeList[T any](b *api.Body, name string, items []T) {
	b.Text(`,"` + name + `":[`)
	for n := range items {
		b.Comma(n)
		b.Value(&items[n])
	}
	b.Text(`]`)
}
