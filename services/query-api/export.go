package queryapi

import (
	"errors"
	"iter"
	"mime"
	"strings"
	"unicode"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/export"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

func (s *Service) exportEvents(c *gin.Context, p *params) error {
	filter := p.eventFilter()
	session, err := s.findSession(c, p)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	events := s.events(c.Request.Context(), session, filter)
	if strings.EqualFold(httpapi.Query(c, "format"), "csv") {
		c.Header("Content-Disposition", attachment(session.ID, "-events.csv"))
		return s.send(c, "text/csv; charset=utf-8", func(b *body) error { return writeCSV(b, events) })
	}
	c.Header("Content-Disposition", attachment(session.ID, "-events.json"))
	return s.send(c, jsonContentType, func(b *body) error {
		b.text(`{"session_id":`)
		b.value(session.ID)
		b.text(`,"events":[`)
		n := 0
		for event, err := range events {
			if err != nil || b.err != nil {
				return err
			}
			b.comma(n)
			b.bytes(event.JSON)
			n++
		}
		b.text(`]}`)
		return nil
	})
}

func writeCSV(b *body, events iter.Seq2[store.Event, error]) error {
	b.text("session_id,trace_id,time,type,id,causation_id,source,payload\r\n")
	var f eventjson.Fields
	for event, err := range events {
		if err != nil || b.err != nil {
			return err
		}
		b.err = f.Read(event.JSON)
		for _, field := range []jsontext.Value{f.SessionID, f.TraceID, f.Time, f.Type, f.ID, f.CausationID, f.Source} {
			b.text(export.CSVCell(eventjson.Text(field)))
			b.text(",")
		}
		// This spells out \u escapes, for people. It refuses a payload with half
		// an emoji, which no other spelling would keep, and leaves it as it is.
		_ = f.Payload.Format(jsontext.AllowDuplicateNames(true))
		b.text(export.CSVCell(string(f.Payload)))
		b.text("\r\n")
	}
	return nil
}

// attachment names a download after an id, with _ for what file systems refuse.
func attachment(id, suffix string) string {
	const maxStemBytes = 200 // a file name holds 255
	name := strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) || strings.ContainsRune(`/\:*?"<>|%;`, r) {
			return '_'
		}
		return r
	}, strings.ToValidUTF8(id[:min(len(id), maxStemBytes)], "")) + suffix
	if name[0] == '.' || name[0] == ' ' {
		name = "_" + name[1:]
	}
	ascii := strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return '_'
		}
		return r
	}, name)
	header := `attachment; filename="` + ascii + `"`
	if ascii != name {
		header += strings.TrimPrefix(mime.FormatMediaType("attachment", map[string]string{"filename": name}), "attachment")
	}
	return header
}
