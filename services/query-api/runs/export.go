package runs

import (
	"errors"
	"iter"
	"strings"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/export"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/block"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

func (s routes) exportEvents(c *gin.Context, p *api.Params) error {
	filter := readEventFilter(p)
	session, err := s.findSession(c, p)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	events := s.filtered(c.Request.Context(), session, filter)
	if strings.EqualFold(httpapi.Query(c, "format"), "csv") {
		c.Header("Content-Disposition", api.Attachment(session.SessionID, "-events.csv"))
		return s.Send(c, "text/csv; charset=utf-8", func(b *api.Body) error { return writeCSV(b, events) })
	}
	c.Header("Content-Disposition", api.Attachment(session.SessionID, "-events.json"))
	return s.Send(c, api.JSONContentType, func(b *api.Body) error {
		b.Text(`{"session_id":`)
		b.Value(session.SessionID)
		b.Text(`,"events":[`)
		n := 0
		for event, err := range events {
			if err != nil || b.Err != nil {
				return err
			}
			b.Comma(n)
			b.Bytes(event.JSON)
			n++
		}
		b.Text(`]}`)
		return nil
	})
}

func writeCSV(b *api.Body, events iter.Seq2[*block.Event, error]) error {
	b.Text("session_id,trace_id,time,type,id,causation_id,source,payload\r\n")
	var f eventjson.Fields
	for event, err := range events {
		if err != nil || b.Err != nil {
			return err
		}
		b.Err = f.Read(event.JSON)
		for _, field := range []jsontext.Value{f.SessionID, f.TraceID, f.Time, f.Type, f.ID, f.CausationID, f.Source} {
			b.Text(export.CSVCell(eventjson.Text(field)))
			b.Text(",")
		}
		// This spells out \u escapes, for people. It refuses a payload with half
		// an emoji, which no other spelling would keep, and leaves it as it is.
		_ = f.Payload.Format(jsontext.AllowDuplicateNames(true))
		b.Text(export.CSVCell(string(f.Payload)))
		b.Text("\r\n")
	}
	return nil
}
