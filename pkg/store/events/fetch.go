// Package events owns the blocks that hold events, in Postgres and in the object store, and is the one way to read an event.
//
// Compaction and removal replace blocks at any time. A read that finds one gone asks for the pointers again, and goes on from where it was.
package events

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"golang.org/x/sync/errgroup"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/block"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/release1"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// Store reads events.
type Store struct {
	db *store.Store
	// reader is db, or one of its transactions.
	reader store.Reader
}

// New returns the events of a database.
func New(db *store.Store) *Store { return &Store{db, db} }

// In returns the events as a transaction sees them.
func (s *Store) In(tx store.Tx) *Store { return &Store{s.db, tx} }

// ErrMoved means that a block has been replaced since its pointer was read.
var ErrMoved = errors.New("the events have moved to other blocks")

// ErrObjectStore means that a block could not be had from the object store.
var ErrObjectStore = errors.New("cannot read a block from the object store")

// Block is a block as it was read. Its events' JSON is valid only while it is being visited.
type Block struct {
	ID              int64
	Tenant, Project string
	Events          []block.Event
}

// maxFetched is how many blocks one query asks for. They are visited as they come, so only its time depends on this.
const maxFetched = 256

// Fetch visits some blocks in any order, and then returns ErrMoved if any was not there. A connection may be held during a visit.
func (s *Store) Fetch(ctx context.Context, ids []int64, visit func(Block) error) error {
	return s.fetchAll(ctx, ids, visitor{visit, func(b Block, data []byte) error { return decode(b, data, visit) }})
}

// fetchAtOnce is Fetch with a visit that can run on every core at the same time.
func (s *Store) fetchAtOnce(ctx context.Context, ids []int64, visit func(Block) error) error {
	var visits errgroup.Group
	visits.SetLimit(runtime.GOMAXPROCS(0))
	err := s.fetchAll(ctx, ids, visitor{visit, func(b Block, data []byte) error {
		data = bytes.Clone(data)
		visits.Go(func() error { return decode(b, data, visit) })
		return nil
	}})
	return cmp.Or(visits.Wait(), err)
}

// visitor takes a block either with its events, or with its data, which is valid during the call.
type visitor struct {
	decoded func(Block) error
	encoded func(Block, []byte) error
}

func (s *Store) fetchAll(ctx context.Context, ids []int64, visit visitor) error {
	for some := range slices.Chunk(ids, maxFetched) {
		if err := s.fetch(ctx, some, visit); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) fetch(ctx context.Context, ids []int64, visit visitor) error {
	var b Block
	var data pgtype.DriverBytes
	var remote []Block
	standIns, found := map[int64]Block{}, 0
	err := store.ReadEach(ctx, s.reader, store.Lookup, `SELECT id, tenant, project, data FROM blocks WHERE id = ANY ($1)`,
		[]any{ids}, []any{&b.ID, &b.Tenant, &b.Project, &data}, func() error {
			found++
			switch {
			case data == nil:
				remote = append(remote, b)
			case release1.IsStandIn(data):
				standIns[b.ID] = b
			default:
				return visit.encoded(b, data)
			}
			return nil
		})
	if err != nil {
		return err
	}
	if found < len(ids) {
		return ErrMoved
	}
	if len(standIns) > 0 {
		err = release1.Read(ctx, s.reader, slices.Collect(maps.Keys(standIns)), func(id int64, events []block.Event) error {
			return visit.decoded(Block{id, standIns[id].Tenant, standIns[id].Project, events})
		})
	}
	if err != nil {
		return err
	}
	return s.download(ctx, remote, visit.encoded)
}

func decode(b Block, data []byte, visit func(Block) error) error {
	err := block.Decode(data, func(events []block.Event) error {
		b.Events = events
		return visit(b)
	})
	if errors.Is(err, block.ErrDamaged) {
		return fmt.Errorf("block %d: %w", b.ID, err)
	}
	return err
}

// blocksOf returns each block that some pointers lead to, once.
func blocksOf(located ...summaries.Located) []int64 {
	var ids []int64
	for _, l := range located {
		for p := range l.Pointers.All {
			ids = append(ids, p.Block)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Gather visits the events that some pointers lead to, in any order, each with the place in located of its
// session or run. Each block is read once. The JSON is valid during the call.
func (s *Store) Gather(ctx context.Context, located []summaries.Located, visit func(place int, b Block, e *block.Event)) error {
	type source struct {
		block int64
		ref   summaries.Ref
	}
	places, kinds := map[source]int{}, summaries.Kind(0)
	for place, l := range located {
		kinds |= l.Kind
		for p := range l.Pointers.All {
			places[source{p.Block, l.Ref}] = place
		}
	}
	return s.Fetch(ctx, blocksOf(located...), func(b Block) error {
		for _, kind := range [...]summaries.Kind{summaries.Session, summaries.Run} {
			if kinds&kind == 0 {
				continue
			}
			// A block has the events of a session or a run mostly side by side.
			ref, place, wanted := summaries.Ref{Kind: kind, Tenant: b.Tenant}, 0, false
			for i := range b.Events {
				if id := idOf(kind, &b.Events[i]); id != ref.ID {
					ref.ID = id
					place, wanted = places[source{b.ID, ref}]
				}
				if wanted {
					visit(place, b, &b.Events[i])
				}
			}
		}
		return nil
	})
}

func idOf(kind summaries.Kind, e *block.Event) string {
	if kind == summaries.Session {
		return e.Session
	}
	return e.Trace
}

// keep returns an event that stays valid.
func keep(e *block.Event) block.Event {
	kept := *e
	kept.JSON = bytes.Clone(e.JSON)
	return kept
}

func compareEvents(a, b block.Event) int { return a.Compare(b.Place) }
