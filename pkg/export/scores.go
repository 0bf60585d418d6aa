package export

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// Scores calls visit with each score. It stops at the first error, and returns it.
type Scores = func(visit func(*aep.Score) error) error

// SaveScores writes some of a tenant's scores beside its events. They are JSONL in any archive, so that they can
// be imported. The objects' names sort in the order of the calls, and their Events counts scores.
func (a *Archive) SaveScores(ctx context.Context, tenant string, scores Scores) (Object, error) {
	a.scoreParts++
	name := fmt.Sprintf("%s-%07d", stem("scores", tenant, a.started), a.scoreParts)
	return a.save(ctx, tenant, name, Encoding{"jsonl", a.encoding.Compression}, func(visit func([]byte) error) error {
		return scores(func(score *aep.Score) error {
			line, err := json.Marshal(score)
			if err != nil {
				return err
			}
			return visit(line)
		})
	})
}
