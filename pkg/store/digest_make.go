package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
)

// EachTrace calls visit with the events of a workflow as they are now: once, or
// for each digest.SliceEvents of them in order of time, or never if it is gone.
func (s *Store) EachTrace(ctx context.Context, tenant, id string, visit func(*run.Run)) error {
	return s.eachTrace(ctx, []*digested{{tenant: tenant, id: id}}, func(_ *digested, t *run.Run) { visit(t) })
}

// makeDigests gives a digest to each workflow that exists, by calling add with each of its slices.
func (s *Store) makeDigests(ctx context.Context, batch []*digested, add func(*digest.Digest, *run.Run)) error {
	existing := slices.DeleteFunc(slices.Clone(batch), func(w *digested) bool { return w.events == 0 })
	return s.eachTrace(ctx, existing, func(w *digested, t *run.Run) {
		if w.digest == nil {
			w.digest = &digest.Digest{}
		}
		before := len(w.digest.Sessions)
		add(w.digest, t)
		_ = memory.MeterOf(ctx).Charge((len(w.digest.Sessions) - before) * digestedSessionBytes) // the next charge fails too
	})
}

// eachTrace reads all the small workflows in one query, and holds the facts of one at a time.
func (s *Store) eachTrace(ctx context.Context, batch []*digested, visit func(*digested, *run.Run)) error {
	tenants, ids, seen := make([]string, len(batch)), make([]string, len(batch)), make([]bool, len(batch))
	for i, w := range batch {
		tenants[i], ids[i] = w.tenant, w.id
	}
	var reader facts.Reader
	var events []*facts.Event
	var place, last int
	meter := memory.MeterOf(ctx)
	free := meter.Mark()
	flush := func() {
		if len(events) > 0 {
			free()
			visit(batch[last], run.Read(events))
			seen[last], events = true, nil
		}
	}
	var active, at Place
	var body eventJSON
	// The workflow's times spare a long-lived session the events of its other traces.
	err := s.read(ctx, survey, `
		SELECT place - 1, w.active_at, w.seq, e.* FROM unnest($1::text[], $2::text[]) WITH ORDINALITY b (t, i, place),
			LATERAL (SELECT key, started_at, updated_at, active_at, seq, event_count FROM workflows WHERE tenant = t AND `+byIndexOn("id", "i")+` LIMIT 1) w,
			LATERAL (SELECT session_id FROM workflow_sessions WHERE tenant = t AND `+byIndexOn("trace_id", "i")+`) m,
			LATERAL (SELECT key FROM sessions WHERE tenant = t AND `+byIndexOn("id", "m.session_id")+`) s,
			LATERAL (
				SELECT time, seq, body FROM events
				WHERE session_key = s.key AND time BETWEEN w.started_at AND w.updated_at AND trace_key = w.key ORDER BY time, seq
			) e
		WHERE w.event_count <= $3 ORDER BY place`, []any{tenants, ids, roundEvents},
		func(rows pgx.Rows) error {
			_, err := pgx.ForEachRow(rows, []any{&place, &active.Time, &active.Seq, &at.Time, &at.Seq, &body}, func() error {
				if place != last {
					flush()
				}
				last, batch[place].active = place, active
				events = append(events, new(reader.Read(body, at.Time, at.Seq)))
				events[len(events)-1].Detach()
				return meter.Charge(tracedBytes + textBytes(events[len(events)-1]))
			})
			return err
		})
	if err != nil {
		return err
	}
	flush()
	for i, w := range batch {
		if !seen[i] {
			if err := s.eachSlice(ctx, w, visit); err != nil {
				return err
			}
		}
	}
	return nil
}

// eachSlice reads a large workflow in steps, between which it holds no connection.
func (s *Store) eachSlice(ctx context.Context, w *digested, visit func(*digested, *run.Run)) error {
	workflow, err := s.Workflow(ctx, w.tenant, w.id)
	if errors.Is(err, ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	w.active = workflow.Active
	outline, err := s.WholeOutline(ctx, workflow)
	if err != nil {
		return err
	}
	return s.eachSliceOf(ctx, outline, func(t *run.Run) { visit(w, t) })
}

func (s *Store) eachSliceOf(ctx context.Context, outline []EventRef, visit func(*run.Run)) error {
	var reader facts.Reader
	meter := memory.MeterOf(ctx)
	for refs := range slices.Chunk(outline, digest.SliceEvents) {
		free := meter.Mark()
		if err := meter.Charge(len(refs) * tracedBytes); err != nil {
			return err
		}
		events := make([]*facts.Event, 0, len(refs))
		if err := s.EachEvent(ctx, refs, func(place int, body []byte) error {
			events = append(events, new(reader.Read(body, time.UnixMicro(refs[place].time), refs[place].seq)))
			events[len(events)-1].Detach()
			return meter.Charge(textBytes(events[len(events)-1]))
		}); err != nil {
			return err
		}
		free() // first, so that what visit keeps stays charged
		if len(events) > 0 {
			visit(run.Read(events))
		}
	}
	return nil
}

const (
	// tracedBytes is about what an event takes in a run.Run and in what is worked
	// out from that, besides its texts. The facts are half of it.
	tracedBytes = 800
	// digestedSessionBytes is about what a digest keeps of a session.
	digestedSessionBytes = 200
)

// textBytes counts the texts that events seldom have in common.
func textBytes(e *facts.Event) int {
	bytes := len(e.ID) + len(e.Cause) + len(e.Session) + len(e.Subject) + len(e.Task) + len(e.Error) + len(e.Reason) + 8*len(e.Labels)
	if w := e.Workload; w != nil {
		bytes += 128 * (2 + len(w.Nodes) + len(w.Edges))
	}
	return bytes
}
