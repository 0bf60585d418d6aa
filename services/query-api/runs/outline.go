package runs

import (
	"errors"
	"iter"
	"math"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/block"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

// An outline is one preview a line, so that a reader can show the first while the rest arrive.
const outlineContentType = "application/x-ndjson"

func (s routes) getSessionOutline(c *gin.Context, p *api.Params) error {
	filter, limit := readEventFilter(p), p.AnyLimit(math.MaxInt)
	session, err := s.findSession(c, p)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return s.sendOutline(c, s.filtered(c.Request.Context(), session, filter), limit)
}

func (s routes) getWorkflowOutline(c *gin.Context, p *api.Params) error {
	limit := p.AnyLimit(math.MaxInt)
	workflow, err := s.findWorkflow(c, p)
	if err != nil {
		return err
	}
	return s.sendOutline(c, s.Events.Timeline(c.Request.Context(), workflow, nil), limit)
}

func (s routes) sendOutline(c *gin.Context, timeline iter.Seq2[*block.Event, error], limit int) error {
	return s.Send(c, outlineContentType, func(b *api.Body) error {
		var previews api.Previewer
		n := 0
		for event, err := range timeline {
			if err != nil || b.Err != nil {
				return err
			}
			b.Bytes(previews.Of(event.JSON))
			b.Text("\n")
			n++
			if n == limit {
				break
			}
		}
		return nil
	})
}
