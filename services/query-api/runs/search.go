package runs

import (
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/search"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

const (
	searchBudget                     = time.Second
	defaultSearchSize, maxSearchSize = 50, 500
)

func readSearch(p *api.Params) events.Search {
	labels := p.Context.QueryArray("label")
	for _, label := range labels {
		if !strings.Contains(label, "=") {
			p.Refuse("label must be written name=value.")
		}
	}
	return events.Search{
		Tenant: p.Tenant, Window: p.Window(), Before: p.SeqCursor(api.SearchList), Limit: p.Limit(defaultSearchSize, maxSearchSize), Budget: searchBudget,
		Pattern: facts.Pattern(api.OneOf(p, "type", aep.Types), p.Text("source", aep.MaxIDBytes), p.Text("tool", aep.MaxIDBytes), labels),
		Runs:    p.Filter("source", "tool"),
		Match:   search.Shared(p.Text("q", maxSearchCharacters)),
	}
}

func (s routes) search(c *gin.Context, p *api.Params) error {
	query, preview := readSearch(p), p.Flag("preview")
	if err := s.Begin(c, p); err != nil {
		return err
	}
	found, err := s.Events.Search(c.Request.Context(), query)
	if err != nil {
		return api.StoreFailure(err)
	}
	var nextCursor *string
	if found.Next != 0 {
		nextCursor = new(api.SearchList.SeqCursor(found.Next))
	}

	return s.Send(c, api.JSONContentType, func(b *api.Body) error {
		var previews api.Previewer
		matcher := search.New(p.Text("q", maxSearchCharacters))
		n := 0
		b.Text(`{"results":[`)
		for _, hit := range found.Hits {
			event, err := s.Events.JSON(c.Request.Context(), hit)
			if err != nil || b.Err != nil {
				return err
			}
			if event == nil { // it has been removed since
				continue
			}
			match := newMatchJSON(matcher, event)
			if preview {
				event = previews.Of(event)
			}
			b.Comma(n)
			b.Text(`{`)
			b.Members(gin.H{"tenant_id": hit.Tenant, "received_at": eventjson.Timestamp(hit.Received)})
			b.Text(`,`)
			b.Members(match)
			b.Text(`,"event":`)
			b.Bytes(event)
			b.Text(`}`)
			n++
		}
		b.Text(`],`)
		b.Members(gin.H{"next_cursor": nextCursor, "partial": found.OutOfTime, "scanned": found.Scanned})
		b.Text(`}`)
		return nil
	})
}
