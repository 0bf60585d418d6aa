package runs

import (
	"bytes"
	"context"

	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/transcript"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/block"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
)

const (
	// Of a longer run, the last events are read. Their prompts have the history, and they have the answer.
	maxSaidEvents, maxSaidBytes = 5000, 16 << 20
	// saidCost is the memory for a byte of JSON: itself, its decoded text, and the messages that point into that.
	saidCost = 3
)

// eachSaid visits what was said in each of some runs, and holds one at a time. A run that has been removed since says nothing.
func (s routes) eachSaid(ctx context.Context, runs []summaries.Summary, visit func(place int, said *transcript.Said) error) error {
	var held []block.Event
	next, size, truncated := 0, 0, false
	visitBefore := func(place int) error {
		for ; next < place; next++ {
			said := readSaid(held)
			said.Truncated, held, size, truncated = truncated, nil, 0, false
			if err := visit(next, said); err != nil {
				return err
			}
		}
		return nil
	}
	err := s.Events.Timelines(ctx, runs, store.AllTime, func(place int, e *block.Event) error {
		if err := visitBefore(place); err != nil {
			return err
		}
		held, size = append(held, block.Event{Place: e.Place, JSON: bytes.Clone(e.JSON)}), size+len(e.JSON)
		for len(held) > maxSaidEvents || size > maxSaidBytes {
			size, truncated = size-len(held[0].JSON), true
			held[0] = block.Event{}
			held = held[1:]
		}
		// The meter keeps the largest reservation, which serves the next run too.
		defer memory.MeterOf(ctx).Mark()()
		return memory.MeterOf(ctx).Charge(saidCost * size)
	})
	if err != nil {
		return err
	}
	return visitBefore(len(runs))
}

func readSaid(events []block.Event) *transcript.Said {
	if len(events) == 0 {
		return new(transcript.Said)
	}
	var reader facts.Reader
	json := make(map[int64][]byte, len(events))
	read := store.Column(events, func(e block.Event) *facts.Event {
		json[e.Seq] = e.JSON
		return new(reader.Read(e.JSON, e.Time, e.Seq))
	})
	return transcript.Read(run.Read(read), func(e *facts.Event) []byte { return json[e.Seq] })
}
