package runs

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/steps"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

// listedEventBytes is about what an event takes while its run's steps are listed: its
// facts and its entry, and for the earlier version a second entry and a second step.
const listedEventBytes = 1400

func (s routes) registerSteps(r *httpapi.Router) {
	r.HandleVersioned(http.MethodGet, "/sessions/:sessionId/steps", s.Read(s.getSessionSteps))
	r.HandleVersioned(http.MethodGet, "/workflows/:traceId/steps", s.Read(s.getWorkflowSteps))
}

func (s routes) getWorkflowSteps(c *gin.Context, p *api.Params) error {
	after := readVersion(p)
	return s.sendOfWorkflow(c, p, func(ctx context.Context, workflow store.Workflow, b *api.Body) error {
		read, err := s.readWorkflow(ctx, workflow, func(*run.Run) bool { return true })
		if err != nil {
			return err
		}
		if read == nil {
			return workflowNotFound(workflow.ID)
		}
		return s.writeSteps(ctx, b, workflow.Summary, read, after)
	})
}

func (s routes) getSessionSteps(c *gin.Context, p *api.Params) error {
	tenant, id, after := p.Tenant, p.PathID("sessionId"), readVersion(p)
	if err := s.Begin(c, p); err != nil {
		return err
	}
	return s.SendCoalesced(c, p, func(ctx context.Context, b *api.Body) error {
		session, err := s.Store.Session(ctx, tenant, id)
		if errors.Is(err, store.ErrNotFound) {
			return sessionNotFound()
		} else if err != nil {
			return err
		}
		read, err := s.readSession(ctx, session)
		if err != nil {
			return err
		}
		if read == nil {
			return sessionNotFound()
		}
		return s.writeSteps(ctx, b, session.Summary, read, after)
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

func (s routes) writeSteps(ctx context.Context, b *api.Body, of store.Summary, read *run.Run, after steps.Version) error {
	if err := memory.MeterOf(ctx).Charge(len(read.Entries) * listedEventBytes); err != nil {
		return err
	}
	// A summary's time is the sender's, and only its status says whether events still arrive.
	var silence time.Duration
	if run.Status(of.Status) != run.Running {
		silence = time.Since(of.Active.Time)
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
	}{of.Tenant, steps.VersionOf(read).String(), len(read.Entries), of.EventCount > maxReadEvents, changes.Whole, changes.Removed})
	writeList(b, "agents", steps.Agents(read, s.Prices, silence))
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
