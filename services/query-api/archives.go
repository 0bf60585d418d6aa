package queryapi

import (
	"cmp"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/export"
	"github.com/aep-pipeline/aep-pipeline/pkg/export/audit"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

func (s *Service) registerArchives(r *httpapi.Router) {
	r.HandleVersioned(http.MethodGet, "/export", s.read(s.exportTenant))
	r.HandleVersioned(http.MethodGet, "/sessions/:sessionId/audit-bundle", s.read(s.getSessionBundle))
	r.HandleVersioned(http.MethodGet, "/workflows/:traceId/audit-bundle", s.read(s.getWorkflowBundle))
}

// parquetBytes is about what a row group takes while it is gathered.
const parquetBytes = 48 << 20

var archiveContentTypes = map[string]string{
	"jsonl": "application/x-ndjson", "csv": "text/csv; charset=utf-8", "parquet": "application/vnd.apache.parquet",
}

func (s *Service) exportTenant(c *gin.Context, p *params) error {
	window := p.window()
	encoding := export.Encoding{Format: cmp.Or(oneOf(p, "format", config.ExportFormats), "jsonl"), Compression: "none"}
	if encoding.Format == "parquet" {
		encoding.Compression = "gzip"
	}
	if p.tenant == record.AllTenants {
		p.refuse("An export is of one tenant. Add ?tenant= to choose it.")
	}
	if err := s.begin(c, p); err != nil {
		return err
	}
	if encoding.Format == "parquet" {
		if err := p.meter.Charge(parquetBytes); err != nil {
			return err
		}
	}
	c.Header("Content-Disposition", attachment(export.Stem(p.tenant, time.Now()), encoding.Extension()))
	return s.send(c, archiveContentTypes[encoding.Format], func(b *body) error {
		_, err := encoding.Write(b, func(visit func([]byte) error) error {
			return s.Store.EachTenantEvent(c.Request.Context(), p.tenant, window, visit)
		})
		return err
	})
}

func (s *Service) getSessionBundle(c *gin.Context, p *params) error {
	if err := s.canSign(c, p); err != nil {
		return err
	}
	session, err := s.findSession(c, p)
	if errors.Is(err, store.ErrNotFound) {
		return sessionNotFound().With("session_id", session.ID)
	} else if err != nil {
		return err
	}
	return s.sendBundle(c, session.Summary, audit.Scope{SessionID: session.ID, TraceID: session.TraceID}, func(visit func([]byte) error) error {
		for event, err := range s.Store.Events(c.Request.Context(), store.Timeline{Tenant: session.Tenant, SessionID: session.ID}) {
			if err == nil {
				err = visit(event.JSON)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Service) getWorkflowBundle(c *gin.Context, p *params) error {
	if err := s.canSign(c, p); err != nil {
		return err
	}
	workflow, err := s.findWorkflowSummary(c, p)
	if err != nil {
		return err
	}
	outline, err := s.Store.WholeOutline(c.Request.Context(), workflow)
	if err != nil {
		return storeFailure(err)
	}
	return s.sendBundle(c, workflow.Summary, audit.Scope{TraceID: workflow.ID}, func(visit func([]byte) error) error {
		return s.Store.EachEvent(c.Request.Context(), outline, func(_ int, event []byte) error { return visit(event) })
	})
}

func (s *Service) canSign(c *gin.Context, p *params) error {
	if format := httpapi.Query(c, "format"); format != "" && !strings.EqualFold(format, "json") {
		p.refuse("format must be json. This server does not make PDF reports.")
	}
	if s.Config.AuditSecret == "" {
		return httpapi.NewError(http.StatusServiceUnavailable, "Audit export not configured").
			With("hint", "Set AUDIT_SIGNING_SECRET on the server.")
	}
	return nil
}

func (s *Service) sendBundle(c *gin.Context, of store.Summary, scope audit.Scope, events export.Events) error {
	c.Header("Content-Disposition", attachment(of.ID, "-audit-bundle.json"))
	return s.send(c, jsonContentType, func(b *body) error {
		return audit.Bundle{Tenant: of.Tenant, Scope: scope, At: time.Now(), Events: events}.Write(b, s.Config.AuditSecret)
	})
}

// Write lets a file's own writer fill a body.
func (b *body) Write(data []byte) (int, error) {
	if b.bytes(data); b.err != nil {
		return 0, b.err
	}
	return len(data), nil
}
