package reports

import (
	"cmp"
	"context"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/failures"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

// Each group of a page costs a search for its examples.
const failuresInPage, maxFailuresInPage = 20, 100

func failureView(p *api.Params) failures.View {
	return failures.View{Tenant: p.Tenant, Filter: p.Filter(), Window: p.OrderedWindow()}
}

func (s routes) listFailures(c *gin.Context, p *api.Params) error {
	l := failures.Listing{
		View: failureView(p), BeganIn: p.ID("began_in"), Limit: p.Limit(failuresInPage, maxFailuresInPage),
		Kind:  cmp.Or(api.OneOf(p, "kind", aep.FailureKinds), aep.KindError),
		State: cmp.Or(api.OneOf(p, "state", aep.FailureStates), aep.FailureOpen),
		Sort:  cmp.Or(api.OneOf(p, "sort", aep.FailureSorts), aep.ByCount),
	}
	l.After = p.FailureCursor(l.Sort)
	upToDate, err := s.BeginReport(c, p)
	if err != nil {
		return err
	}
	return s.SendCoalesced(c, p, func(ctx context.Context, b *api.Body) error {
		page, err := s.Failures().List(ctx, l)
		b.Value(struct {
			Failures   []aep.FailureGroup       `json:"failures"`
			NextCursor *string                  `json:"next_cursor"`
			States     map[aep.FailureState]int `json:"states"`
			UpToDate   bool                     `json:"up_to_date"`
		}{page.Groups, api.FailureCursor(l.Sort, page.Next), page.States, upToDate})
		return err
	})
}

func (s routes) getFailure(c *gin.Context, p *api.Params) error {
	v, id := failureView(p), p.PathID("id")
	if err := s.Begin(c, p); err != nil {
		return err
	}
	return s.SendCoalesced(c, p, func(ctx context.Context, b *api.Body) error {
		group, err := s.Failures().Get(ctx, v, id)
		b.Value(group)
		return api.NoFailureGroup(err)
	})
}
