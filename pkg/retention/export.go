package retention

import (
	"context"

	"github.com/cenkalti/backoff/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/export"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/removal"
)

// Export is what was archived for one project before its events were deleted.
type Export struct {
	Exported       bool   `json:"exported"`
	ObjectsWritten int    `json:"objects_written"`
	EventsExported int64  `json:"events_exported"`
	ExportError    string `json:"export_error,omitzero"`
}

// exportFirst has each step of a removal write an object before it deletes.
func exportFirst(of *removal.Removal, to *export.Archive, tenant string) *Export {
	e := &Export{Exported: true}
	of.SaveFirst(func(ctx context.Context, events export.Events) error {
		object, err := to.SavePart(ctx, tenant, events)
		if err != nil {
			e.Exported, e.ExportError = false, err.Error()
			return backoff.Permanent(err) // the S3 client has retried already
		}
		if object.Events > 0 {
			e.ObjectsWritten, e.EventsExported = e.ObjectsWritten+1, e.EventsExported+object.Events
		}
		return nil
	})
	return e
}
