package importer

import (
	"context"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// scores sends again those that their project's rate had no room for, which the client leaves to its caller.
func (s sender[Tag]) scores(ctx context.Context, b batch[Tag]) error {
	scores, tags := make([]aep.Score, len(b.items)), b.tags
	for i, item := range b.items {
		if err := json.Unmarshal(item, &scores[i]); err != nil {
			return err
		}
	}
	for {
		results, err := s.client.ScoreBatch(ctx, scores)
		var waiting []aep.Score
		var waitingTags []Tag
		for i, result := range results {
			switch {
			case result.Status == http.StatusTooManyRequests:
				waiting, waitingTags = append(waiting, scores[i]), append(waitingTags, tags[i])
			case result.Err != nil:
				s.Refused(tags[i], 1, result.Err)
			default:
				s.Scored(1)
			}
		}
		if err != nil || len(waiting) == 0 {
			return err
		}
		scores, tags = waiting, waitingTags
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Second): // the rate is by the second
		}
	}
}
