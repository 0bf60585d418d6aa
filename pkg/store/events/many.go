package events

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/block"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
)

// Timelines visits the events of several sessions or runs whose time is in a window: one after another, each in
// the order of its timeline. Short ones share their reads. The JSON is valid during the call.
func (s *Store) Timelines(ctx context.Context, of []summaries.Summary, w store.Window, visit func(place int, e *block.Event) error) error {
	for first := 0; first < len(of); {
		var group []summaries.Located
		for bytes := 0; first+len(group) < len(of); {
			next := &of[first+len(group)]
			bytes += next.Pointers.Bytes()
			if next.Spilled || bytes > maxStepBytes {
				break
			}
			group = append(group, summaries.Located{Ref: next.Own(), Pointers: next.Pointers.Filter(func(p summaries.Pointer) bool { return p.Overlaps(w) })})
		}
		last := first + max(len(group), 1)
		if err := s.visitGroup(ctx, of[first:last], group, w, func(n int, e *block.Event) error { return visit(first+n, e) }); err != nil {
			return err
		}
		first = last
	}
	return nil
}

// visitGroup reads each by itself if there is no group, or if its blocks have moved.
func (s *Store) visitGroup(ctx context.Context, of []summaries.Summary, group []summaries.Located, w store.Window, visit func(int, *block.Event) error) error {
	timelines := make([][]block.Event, len(group))
	err := s.Gather(ctx, group, func(place int, _ Block, e *block.Event) {
		if w.Has(e.Time) {
			timelines[place] = append(timelines[place], keep(e))
		}
	})
	if len(group) == 0 || errors.Is(err, ErrMoved) {
		return s.visitEach(ctx, of, w, visit)
	}
	if err != nil {
		return err
	}
	for place, timeline := range timelines {
		slices.SortFunc(timeline, compareEvents)
		for i := range timeline {
			if err := visit(place, &timeline[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Store) visitEach(ctx context.Context, of []summaries.Summary, w store.Window, visit func(int, *block.Event) error) error {
	for place := range of {
		free := memory.MeterOf(ctx).Mark()
		for e, err := range s.Timeline(ctx, &of[place], new(store.Before(w.Since))) {
			if err != nil {
				return err
			}
			if !w.Has(e.Time) {
				break
			}
			if err := visit(place, e); err != nil {
				return err
			}
		}
		free()
	}
	return nil
}

// MaxRead is the most events that are read as one run.
const MaxRead = 100_000

const (
	// readEventBytes is about what an event takes in a run.Run and in what is worked out from that, besides its texts.
	readEventBytes = 900
	// Up to keptJSONBytes, facts keep their JSON. That is cheaper than working out beforehand what each event asked and answered.
	keptJSONBytes = 4 << 20
)

// Readings yields the reading of a session or a run as it is now: one, or one for each MaxRead of its events
// in order of time, or none if it is gone. Only the events that are wanted are read, or all if that is nil.
func (s *Store) Readings(ctx context.Context, of *summaries.Summary, wanted func(*block.Event) bool) iter.Seq2[*run.Run, error] {
	return func(yield func(*run.Run, error) bool) {
		var reader facts.Reader
		var read []*facts.Event
		meter, kept := memory.MeterOf(ctx), 0
		free := meter.Mark()
		for e, err := range s.Timeline(ctx, of, nil) {
			if err == nil && (wanted == nil || wanted(e)) {
				event := new(reader.Read(e.JSON, e.Time, e.Seq))
				kept += len(e.JSON)
				if kept > keptJSONBytes {
					event.Detach()
				}
				read, err = append(read, event), meter.Charge(readEventBytes+event.TextBytes())
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if len(read) == MaxRead {
				if !yield(run.Read(read), nil) {
					return
				}
				read = nil
				free()
			}
		}
		if len(read) > 0 {
			yield(run.Read(read), nil)
		}
	}
}

// Reading returns the first of Readings, or store.ErrNotFound.
func (s *Store) Reading(ctx context.Context, of *summaries.Summary, wanted func(*block.Event) bool) (*run.Run, error) {
	for reading, err := range s.Readings(ctx, of, wanted) {
		return reading, err
	}
	return nil, store.ErrNotFound
}

// Freshen gives a summary that is stale the reading of its events as they are now, unless those are more than MaxRead.
func (s *Store) Freshen(ctx context.Context, of *summaries.Summary) error {
	if !of.Stale || of.EventCount > MaxRead {
		return nil
	}
	defer memory.MeterOf(ctx).Mark()()
	read, err := s.Reading(ctx, of, nil)
	if err == nil {
		of.Reading = read.Summary()
		of.Reading.Status = read.After(time.Since(of.Heard))
	}
	return err
}

// Within visits the events of some tenants whose time is in a window, in any order. It reads every block that overlaps the window.
func (s *Store) Within(ctx context.Context, tenants []string, w store.Window, visit func(*block.Event)) error {
	ids, err := store.ReadAll(ctx, s.reader, store.Survey, `
		SELECT id FROM unnest($1::text[]) t, LATERAL (SELECT id FROM blocks WHERE tenant = t AND last_time >= $2 AND first_time < $3 ORDER BY last_time) b`,
		[]any{tenants, w.Since, w.Until}, store.Only[int64])
	if err != nil {
		return err
	}
	return s.Fetch(ctx, ids, func(b Block) error {
		for i := range b.Events {
			if w.Has(b.Events[i].Time) {
				visit(&b.Events[i])
			}
		}
		return nil
	})
}
