package query

import (
	"context"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/scores"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// readScores counts each score in the bucket of its own time. One whose run has not come has no value for a run's fields.
func (r *reading) readScores(ctx context.Context) error {
	choice := scores.Choice{Tenant: r.tenant, Filter: r.filter, Window: r.window}
	for _, c := range r.only {
		if c.name == ownName.name {
			choice.Name = c.wanted
		}
	}
	each := r.newSplitter(ctx)
	return scores.New(r.db).Each(ctx, choice, func(score *scores.Scored) error {
		of := subject{run: score.Run, name: score.Name, label: score.Category}
		if category, is := score.Value.(string); is {
			of.label = category
		}
		if of.run == nil {
			of.run = &summaries.Summary{Extent: summaries.Extent{Tenant: score.TenantID, TraceID: score.TraceID}}
			of.run.Reading.Conversation = score.ConversationID
		}
		if each.needsShare() {
			if err := r.summaries.FillShare(ctx, of.run, store.AllTime); err != nil {
				return err
			}
		}
		return each.visit(&of, func() error {
			if g := r.sums.groupOf(&of, r.buckets.start(score.Time)); g != nil {
				g.Count++
				if n, is := score.Number(); is {
					g.Numbers = g.Numbers.add(n)
				}
			}
			return r.sums.err
		})
	})
}
