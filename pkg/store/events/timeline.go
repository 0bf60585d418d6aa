package events

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/block"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
)

const (
	// A timeline is read in steps that grow, so that its first page comes soon. No connection is held between two.
	firstStepBytes, maxStepBytes = 128 << 10, 4 << 20
	// maxHeldBytes bounds the events that wait for earlier ones. Only a sender whose times are in no order fills it.
	maxHeldBytes = 32 << 20
	// heldEventBytes is what an event takes besides its JSON.
	heldEventBytes = 160
	// maxMoves is how often a read finds its blocks replaced, with nothing read between, before it gives up.
	maxMoves = 20
)

// Timeline yields the events of a session or a run that come after a place, or all if that is nil: in order
// of time, ties by arrival. One that is stored all along comes exactly once. An error is the last thing yielded.
func (s *Store) Timeline(ctx context.Context, of *summaries.Summary, after *store.Place) iter.Seq2[*block.Event, error] {
	return func(yield func(*block.Event, error) bool) {
		m := &merge{store: s, meter: memory.MeterOf(ctx), after: *cmp.Or(after, new(store.Before(store.AllTime.Since)))}
		if of.Is() == summaries.Session|summaries.Run {
			m.trace = of.TraceID
		}
		located, err := summaries.Located{Ref: of.Own(), Pointers: of.Pointers}, error(nil)
		if of.Spilled {
			located, err = s.locate(ctx, of.Own())
		}
		for moves := 0; err == nil; moves++ {
			before := m.after
			err = m.run(ctx, located, yield)
			if m.after != before {
				moves = 0
			}
			if !errors.Is(err, ErrMoved) || moves == maxMoves {
				break
			}
			located, err = s.locate(ctx, of.Own())
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

func (s *Store) locate(ctx context.Context, ref summaries.Ref) (summaries.Located, error) {
	located, err := summaries.Locate(ctx, s.reader, ref)
	return located[0], err
}

// merge puts in order the events of blocks whose times overlap.
type merge struct {
	store *Store
	meter *memory.Meter
	// trace is set for a row that was both a session and a run. It is read as the session, which may gain another run meanwhile.
	trace string
	// after is the place of the last event that was yielded.
	after store.Place
	// held are read and not yet yielded. If they have outgrown their room, those from ceiling on are left for another pass.
	held           []block.Event
	ceiling        *store.Place
	bytes, charged int
}

func (m *merge) run(ctx context.Context, located summaries.Located, yield func(*block.Event, error) bool) error {
	for {
		m.held, m.ceiling, m.bytes = nil, nil, 0
		more, err := m.pass(ctx, located, yield)
		if err != nil || !more {
			return err
		}
	}
}

func (m *merge) pass(ctx context.Context, located summaries.Located, yield func(*block.Event, error) bool) (more bool, err error) {
	ahead := slices.Collect(located.Pointers.All)
	ahead = slices.DeleteFunc(ahead, func(p summaries.Pointer) bool { return p.Last.Compare(m.after) <= 0 })
	slices.SortFunc(ahead, func(a, b summaries.Pointer) int { return a.First.Compare(b.First) })

	for size := firstStepBytes; len(ahead) > 0; size = min(2*size, maxStepBytes) {
		step := summaries.Located{Ref: located.Ref}
		for bytes := 0; len(ahead) > 0 && bytes < size && step.Pointers.Len() < maxFetched; ahead = ahead[1:] {
			step.Pointers, bytes = step.Pointers.Append(ahead[0]), bytes+ahead[0].Bytes
		}
		if err := m.read(ctx, step); err != nil {
			return false, err
		}
		if len(ahead) > 0 && m.ceiling != nil && ahead[0].First.Compare(*m.ceiling) >= 0 {
			ahead = nil
		}
		for len(m.held) > 0 && (len(ahead) == 0 || m.held[0].Compare(ahead[0].First) < 0) {
			e := m.held[0]
			m.held[0] = block.Event{}
			m.held, m.after, m.bytes = m.held[1:], e.Place, m.bytes-heldEventBytes-len(e.JSON)
			if !yield(&e, nil) {
				return false, nil
			}
		}
	}
	return m.ceiling != nil, nil
}

// read adds to the held events, and leaves them in order.
func (m *merge) read(ctx context.Context, step summaries.Located) error {
	err := m.store.Gather(ctx, []summaries.Located{step}, func(_ int, _ Block, e *block.Event) {
		if (m.trace == "" || e.Trace == m.trace) && e.Compare(m.after) > 0 && (m.ceiling == nil || e.Compare(*m.ceiling) < 0) {
			m.held, m.bytes = append(m.held, keep(e)), m.bytes+heldEventBytes+len(e.JSON)
		}
	})
	if err != nil {
		return err
	}
	slices.SortFunc(m.held, compareEvents)
	for m.bytes > maxHeldBytes {
		last := m.held[len(m.held)-1]
		m.held = slices.Delete(m.held, len(m.held)-1, len(m.held))
		m.ceiling, m.bytes = &last.Place, m.bytes-heldEventBytes-len(last.JSON)
	}
	growth := max(m.bytes-m.charged, 0)
	m.charged += growth
	return m.meter.Charge(growth)
}
