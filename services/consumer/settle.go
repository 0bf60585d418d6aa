package consumer

import (
	"context"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/lag"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// settler takes a run for silent only once all that had arrived by then is stored, so a backlog raises no alert.
type settler struct {
	*Consumer
	// barrier is nil unless something was due by a time, and is still to be settled.
	barrier *lag.Barrier
	by      time.Time
}

func (s *settler) step(ctx context.Context, _ store.Shard) (more bool, err error) {
	if s.barrier == nil {
		s.by = time.Now()
		due, err := summaries.New(s.Store).AnyDue(ctx, s.by)
		if err != nil || !due {
			return false, err
		}
		s.barrier = &lag.Barrier{Meter: lag.Meter{EventLog: s.EventLog, Store: s.Store}}
	}
	bounded, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	if passed, err := s.barrier.Passed(bounded); !passed {
		return false, err
	}
	more, err = s.writer.Settle(bounded, s.by)
	if !more && err == nil {
		s.barrier = nil
	}
	return more, err
}
