package eventfile

import (
	"fmt"
	"iter"

	"github.com/go-json-experiment/json"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/history"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// formatOf adds the scores of our own archives to the formats of other tools.
func formatOf(has history.Names) history.Format {
	if has["authorkind"] && has["value"] {
		return archivedScore
	}
	return history.Detect(has)
}

func archivedScore(record []byte) iter.Seq[history.Entry] {
	return func(yield func(history.Entry) bool) {
		var score aep.Score
		err := json.Unmarshal(record, &score)
		if err == nil {
			err = score.Validate()
		}
		if err != nil {
			yield(history.Entry{ID: score.ID, Err: fmt.Errorf("invalid score: %w", err)})
			return
		}
		yield(history.Entry{ID: score.ID, Score: &score})
	}
}
