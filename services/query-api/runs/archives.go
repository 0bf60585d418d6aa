package runs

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
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

// parquetBytes is about what a row group takes while it is gathered.
const parquetBytes = 48 << 20

var archiveContentTypes = map[string]string{
	"jsonl": "application/x-ndjson", "csv": "text/csv; charset=utf-8", "parquet": "application/vnd.apache.parquet",
}

func (s routes) exportTenant(c *gin.Context, p *api.Params) error {
	runs, window := p.Filter(), p.Window()
	encoding := export.Encoding{Format: cmp.Or(api.OneOf(p, "format", config.ExportFormats), "jsonl"), Compression: "none"}
	if encoding.Format == "parquet" {
		encoding.Compression = "gzip"
	}
	if p.Tenant == record.AllTenants {
		p.Refuse("An export is of one tenant. Add ?tenant= to choose it.")
	}
	if err := s.Begin(c, p); err != nil {
		return err
	}
	if encoding.Format == "parquet" {
		if err := p.Meter.Charge(parquetBytes); err != nil {
			return err
		}
	}
	c.Header("Content-Disposition", api.Attachment(export.Stem(p.Tenant, time.Now()), encoding.Extension()))
	return s.Send(c, archiveContentTypes[encoding.Format], func(b *api.Body) error {
		_, err := encoding.Write(b, func(visit func([]byte) error) error {
			return s.Events.OfTenant(c.Request.Context(), p.Tenant, runs, window, visit)
		})
		return err
	})
}

func (s routes) getSessionBundle(c *gin.Context, p *api.Params) error {
	if err := s.canSign(c, p); err != nil {
		return err
	}
	session, err := s.findSession(c, p)
	if errors.Is(err, store.ErrNotFound) {
		return sessionNotFound().With("session_id", session.SessionID)
	} else if err != nil {
		return err
	}
	return s.sendBundle(c, session, audit.Scope{SessionID: session.SessionID, TraceID: session.TraceID})
}

func (s routes) getWorkflowBundle(c *gin.Context, p *api.Params) error {
	if err := s.canSign(c, p); err != nil {
		return err
	}
	workflow, err := s.findWorkflow(c, p)
	if err != nil {
		return err
	}
	return s.sendBundle(c, workflow, audit.Scope{TraceID: workflow.TraceID})
}

func (s routes) canSign(c *gin.Context, p *api.Params) error {
	if format := httpapi.Query(c, "format"); format != "" && !strings.EqualFold(format, "json") {
		p.Refuse("format must be json. This server does not make PDF reports.")
	}
	if s.Config.AuditSecret == "" {
		return httpapi.NewError(http.StatusServiceUnavailable, "Audit export not configured").
			With("hint", "Set AUDIT_SIGNING_SECRET on the server.")
	}
	return nil
}

func (s routes) sendBundle(c *gin.Context, of *summaries.Summary, scope audit.Scope) error {
	each := func(visit func([]byte) error) error {
		for event, err := range s.Events.Timeline(c.Request.Context(), of, nil) {
			if err == nil {
				err = visit(event.JSON)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	c.Header("Content-Disposition", api.Attachment(cmp.Or(scope.SessionID, scope.TraceID), "-audit-bundle.json"))
	return s.Send(c, api.JSONContentType, func(b *api.Body) error {
		return audit.Bundle{Tenant: of.Tenant, Scope: scope, At: time.Now(), Events: each}.Write(b, s.Config.AuditSecret)
	})
}
