package retention

import (
	"context"

	"github.com/cenkalti/backoff/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/export"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/removal"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/scores"
)

// Export is what was archived for one project before its events were deleted.
type Export struct {
	Exported       bool   `json:"exported"`
	ObjectsWritten int    `json:"objects_written"`
	EventsExported int64  `json:"events_exported"`
	ScoresExported int64  `json:"scores_exported"`
	ExportError    string `json:"export_error,omitzero"`

	archive *export.Archive
	scores  *scores.Store
	tenant  string
}

// exportFirst has each step of a removal archive its events, and the scores of their runs, before it deletes.
func exportFirst(of *removal.Removal, from *scores.Store, to *export.Archive, tenant string) *Export {
	e := &Export{Exported: true, archive: to, scores: from, tenant: tenant}
	of.SaveFirst(func(ctx context.Context, events export.Events) error {
		object, err := to.SavePart(ctx, tenant, events)
		return e.count(&e.EventsExported, object, err)
	})
	of.SaveScoresFirst(func(ctx context.Context, runs []record.Key) ([]record.Key, error) {
		keys, err := from.KeysOfRuns(ctx, runs)
		if err != nil || len(keys) == 0 {
			return nil, err
		}
		return keys, e.saveScores(ctx, keys)
	})
	return e
}

func (e *Export) saveScores(ctx context.Context, keys []record.Key) error {
	object, err := e.archive.SaveScores(ctx, e.tenant, func(visit func(*aep.Score) error) error { return e.scores.EachOf(ctx, keys, visit) })
	return e.count(&e.ScoresExported, object, err)
}

// count records what came of writing an object, and adds its lines to total.
func (e *Export) count(total *int64, object export.Object, err error) error {
	if err != nil {
		e.Exported, e.ExportError = false, err.Error()
		return backoff.Permanent(err) // the S3 client has retried already
	}
	if object.Events > 0 {
		e.ObjectsWritten++
		*total += object.Events
	}
	return nil
}
