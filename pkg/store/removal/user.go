package removal

import (
	"context"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// A step lists up to listedRuns of a user, or looks for the blocks of sweptRuns.
const listedRuns, sweptRuns = 2000, 200

// userSweep finds the events of a user's runs. It lists all the runs before any loses an event,
// since a run that has lost its root may no longer say whose it is.
type userSweep struct {
	*Removal
	of record.Erasure
	// listed and swept are how far the two passes have come.
	listed    summaries.UserRun
	allListed bool
	swept     record.Key
}

// advance returns the next blocks to rewrite. While there are none, more says whether to ask again.
func (u *userSweep) advance(ctx context.Context) (blocks []events.Info, more bool, err error) {
	if !u.allListed {
		return nil, true, u.list(ctx)
	}
	runs, err := summaries.New(u.writer.Store()).ErasedRuns(ctx, u.of, u.swept, sweptRuns)
	if err != nil || len(runs) == 0 {
		return nil, false, err
	}
	blocks, err = u.holding(ctx, runs...)
	if err == nil && len(blocks) == 0 {
		u.swept = runs[len(runs)-1].Key()
	}
	return blocks, true, err
}

func (u *userSweep) list(ctx context.Context) error {
	if u.listed == (summaries.UserRun{}) {
		// A stale summary may not name its user yet.
		if more, err := u.reread(ctx); more || err != nil {
			return err
		}
	}
	db := u.writer.Store()
	runs, err := summaries.New(db).RunsOfUser(ctx, u.tenant, u.of.Subject, u.listed, listedRuns)
	if err != nil {
		return err
	}
	if err := db.AddErasedParts(ctx, u.of, store.Column(runs, func(r summaries.UserRun) record.Key { return r.Key })); err != nil {
		return err
	}
	u.allListed = len(runs) < listedRuns
	if !u.allListed {
		u.listed = runs[listedRuns-1]
	}
	return nil
}

// inRuns asks about all the runs in the blocks, not only those that led to them, so that no block is rewritten twice.
func (u *userSweep) inRuns(ctx context.Context, loaded []*events.Event) (func(*events.Event) bool, error) {
	erased, err := u.writer.Store().ErasedParts(ctx, u.erasure, runsOf(loaded))
	return func(e *events.Event) bool { return erased[runOf(e)] }, err
}
