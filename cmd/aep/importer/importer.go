// Package importer sends what is read from files as fast as a server takes it, in
// bounded memory, with each session's events in the order they were given.
package importer

import (
	"context"
	"hash/maphash"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/eventfile"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp"
)

// inFlight is how many requests of one kind are.
const inFlight = 4

// Add queues a copy of an item, and waits while its lane is full. The tag comes back with a failure.
type Add[Tag any] func(item eventfile.Item, tag Tag) error

// Results takes what became of the items. Its functions are called from several goroutines.
type Results[Tag any] struct {
	// Stored counts events, among which are spans and log records.
	Stored func(fresh, duplicates int)
	Scored func(scores int)
	// Refused is about as many records, of which the first is at the tag or after it.
	Refused func(tag Tag, records int, cause error)
}

// Run sends the items that feed adds. The first failure of a whole request ends it.
//
// A server breaks ties in time by arrival. So a session's events always take the same lane,
// which has one request in flight. Spans are read the same in any order, and share a lane.
func Run[Tag any](ctx context.Context, client *aep.Client, feed func(context.Context, Add[Tag]) error, results Results[Tag]) error {
	group, ctx := errgroup.WithContext(ctx)
	s := sender[Tag]{client, results}
	var lanes []*lane[Tag]
	open := func(senders, most int, send func(context.Context, batch[Tag]) error) *lane[Tag] {
		l := newLane[Tag](most)
		lanes = append(lanes, l)
		context.AfterFunc(ctx, l.close)
		for range senders {
			group.Go(func() error { return l.drain(ctx, send) })
		}
		return l
	}
	var events [inFlight]*lane[Tag]
	for i := range events {
		events[i] = open(1, batchRecords, s.events)
	}
	spans, scores := open(inFlight, batchRecords, s.spans), open(1, batchRecords, s.scores)
	// A log record's id depends on the others in its request, so each export is sent by itself, as on every run.
	logs := open(inFlight, 1, s.logs)

	// The feed is not waited for after a failure: it may be reading a quiet pipe.
	fed, seed := make(chan error, 1), maphash.MakeSeed()
	go func() {
		fed <- feed(ctx, func(item eventfile.Item, tag Tag) error {
			switch export := item.Export; {
			case item.Score != nil:
				encoded, err := json.Marshal(item.Score)
				if err != nil {
					return err
				}
				scores.add(encoded, 1, tag)
			case export == nil:
				events[maphash.String(seed, item.SessionID)%inFlight].add(item.JSON, 1, tag)
			case export.Signal == otlp.Logs:
				logs.add(export.Request, export.Items, tag)
			default:
				spans.add(export.Request, export.Items, tag)
			}
			return ctx.Err()
		})
	}()
	var feedErr error
	select {
	case feedErr = <-fed:
	case <-ctx.Done():
		feedErr = ctx.Err()
	}
	for _, l := range lanes {
		l.close()
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return feedErr
}
