package reports

import (
	"context"

	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/block"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
)

// eventsAtOnce bounds those that are held for the readings of several runs.
const eventsAtOnce = 5000

// EachReading reads the events of some runs, and visits each run that still has any.
func (s *Store) EachReading(ctx context.Context, runs []summaries.Summary, visit func(*summaries.Summary, *run.Run) error) error {
	for len(runs) > 0 {
		taken := 1
		for count := runs[0].EventCount; taken < len(runs) && count+runs[taken].EventCount <= eventsAtOnce; taken++ {
			count += runs[taken].EventCount
		}
		read, err := s.factsOf(ctx, runs[:taken])
		for place := 0; err == nil && place < taken; place++ {
			if len(read[place]) > 0 {
				err = visit(&runs[place], run.Read(read[place]))
			}
		}
		if err != nil {
			return err
		}
		runs = runs[taken:]
	}
	return nil
}

func (s *Store) factsOf(ctx context.Context, runs []summaries.Summary) ([][]*facts.Event, error) {
	defer memory.MeterOf(ctx).Mark()()
	var reader facts.Reader
	read := make([][]*facts.Event, len(runs))
	return read, s.events.Timelines(ctx, runs, store.AllTime, func(place int, e *block.Event) error {
		event := reader.Read(e.JSON, e.Time, e.Seq)
		event.Detach()
		read[place] = append(read[place], &event)
		return nil
	})
}
