package queryapi

import (
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/search"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

const (
	searchList list = 'q'

	searchBudget                     = time.Second
	defaultSearchSize, maxSearchSize = 50, 500
)

func (p *params) search() store.Search {
	labels := p.c.QueryArray("label")
	for _, label := range labels {
		if !strings.Contains(label, "=") {
			p.refuse("label must be written name=value.")
		}
	}
	return store.Search{
		Tenant: p.tenant, Window: p.window(), After: p.cursor(searchList), Limit: p.limit(defaultSearchSize, maxSearchSize), Budget: searchBudget,
		Pattern: facts.Pattern(oneOf(p, "type", aep.Types), p.text("source", aep.MaxIDBytes), p.text("tool", aep.MaxIDBytes), labels),
		Match:   search.New(p.text("q", maxSearchCharacters)).Match,
	}
}

func (s *Service) search(c *gin.Context, p *params) error {
	query, preview := p.search(), p.flag("preview")
	if err := s.begin(c, p); err != nil {
		return err
	}
	found, err := s.Store.Search(c.Request.Context(), query)
	if err != nil {
		return storeFailure(err)
	}
	refs := make([]store.EventRef, len(found.Hits))
	for i, hit := range found.Hits {
		refs[i] = hit.Ref
	}
	var nextCursor *string
	if found.Next != nil {
		nextCursor = new(searchList.cursor(*found.Next))
	}

	return s.send(c, jsonContentType, func(b *body) error {
		var previews previewer
		n := 0
		b.text(`{"results":[`)
		err := s.Store.EachEvent(c.Request.Context(), refs, func(place int, event []byte) error {
			if preview {
				event = previews.of(event)
			}
			b.comma(n)
			b.text(`{`)
			b.members(gin.H{"tenant_id": found.Hits[place].Tenant, "received_at": eventjson.Timestamp(found.Hits[place].Time)})
			b.text(`,"event":`)
			b.bytes(event)
			b.text(`}`)
			n++
			return b.err
		})
		b.text(`],`)
		b.members(gin.H{"next_cursor": nextCursor, "partial": found.OutOfTime, "scanned": found.Scanned})
		b.text(`}`)
		return err
	})
}
