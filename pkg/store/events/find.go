package events

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/block"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
)

// EachHash visits the hashes that some pointers cover, each with its pointer and its place in located.
// They are those of all the events that the pointers lead to, and of few others.
func (s *Store) EachHash(ctx context.Context, located []summaries.Located, visit func(place int, p *summaries.Pointer, h Hash)) error {
	type source struct {
		place int
		summaries.Pointer
	}
	sources := map[int64][]source{}
	for place, l := range located {
		for p := range l.Pointers.All {
			sources[p.Block] = append(sources[p.Block], source{place, p})
		}
	}
	var id int64
	var hashes pgtype.DriverBytes
	for ids := range slices.Chunk(blocksOf(located...), 16*maxFetched) {
		found := 0
		err := store.ReadEach(ctx, s.reader, store.Lookup, `SELECT id, hashes FROM blocks WHERE id = ANY ($1)`, []any{ids}, []any{&id, &hashes}, func() error {
			found++
			for n := range sources[id] {
				source := &sources[id][n]
				for at := source.HashesFrom; at < source.HashesTo; at += hashBytes {
					visit(source.place, &source.Pointer, readHash(hashes[at:]))
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		if found < len(ids) {
			return ErrMoved
		}
	}
	return nil
}

// Sought is a key to look for among the events of a session or a run.
type Sought struct {
	In  summaries.Ref
	Key record.Key
}

// Find returns the stored events that have each key. There are two only while the first is being erased.
func (s *Store) Find(ctx context.Context, sought []Sought) (found map[Sought][]*Event, err error) {
	keys := map[summaries.Ref]map[record.Key]bool{}
	for _, one := range sought {
		if keys[one.In] == nil {
			keys[one.In] = map[record.Key]bool{}
		}
		keys[one.In][one.Key] = true
	}
	err = s.whileMoving(ctx, slices.Collect(maps.Keys(keys)), func(located []summaries.Located) (err error) {
		found, err = s.find(ctx, located, keys)
		return err
	})
	return found, err
}

// whileMoving calls read with the pointers of some sessions or runs, and again with new ones if it finds a block gone.
func (s *Store) whileMoving(ctx context.Context, refs []summaries.Ref, read func([]summaries.Located) error) error {
	for range maxMoves {
		located, err := summaries.Locate(ctx, s.reader, refs...)
		if err == nil {
			err = read(located)
		}
		if !errors.Is(err, ErrMoved) {
			return err
		}
	}
	return ErrMoved
}

func (s *Store) find(ctx context.Context, located []summaries.Located, keys map[summaries.Ref]map[record.Key]bool) (map[Sought][]*Event, error) {
	hashes, likely := map[Hash]bool{}, make([]summaries.Located, len(located))
	for place, l := range located {
		likely[place].Ref = l.Ref
		for key := range keys[l.Ref] {
			hashes[HashOf(key)] = true
		}
	}
	var last *summaries.Pointer
	if err := s.EachHash(ctx, located, func(place int, p *summaries.Pointer, h Hash) {
		if p != last && hashes[h] {
			likely[place].Pointers, last = likely[place].Pointers.Append(*p), p
		}
	}); err != nil {
		return nil, err
	}

	found, meter := map[Sought][]*Event{}, memory.MeterOf(ctx)
	err := s.Gather(ctx, likely, func(place int, b Block, stored *block.Event) {
		e, in := Parse(b.Tenant, b.Project, stored), likely[place].Ref
		for key := range e.EachKey {
			if keys[in][key] {
				e.JSON = bytes.Clone(stored.JSON)
				found[Sought{in, key}] = append(found[Sought{in, key}], e)
				_ = meter.Charge(len(e.JSON)) // the next charge fails too
			}
		}
	})
	return found, cmp.Or(err, meter.Charge(0))
}

// InSession says where to look for a key of a record.
func InSession(r *record.Record, key record.Key) Sought {
	return Sought{summaries.Ref{Kind: summaries.Session, Tenant: r.Tenant, ID: r.SessionID}, key}
}

// FirstCopies returns, for each record, the id of the stored event that it is a duplicate of, or "".
func (s *Store) FirstCopies(ctx context.Context, records []*record.Record) ([]string, error) {
	var sought []Sought
	for _, r := range records {
		for _, key := range r.Keys() {
			sought = append(sought, InSession(r, key))
		}
	}
	found, err := s.Find(ctx, sought)
	ids := make([]string, len(records))
	for i, r := range records {
		for _, key := range r.Keys() {
			if copies := found[InSession(r, key)]; len(copies) > 0 {
				ids[i] = cmp.Or(ids[i], copies[0].ID)
			}
		}
	}
	return ids, err
}

// WithIDs returns the JSON of those of some events that are stored in a session or a run, by id.
func (s *Store) WithIDs(ctx context.Context, in summaries.Ref, ids ...string) (map[string][]byte, error) {
	found, err := s.Find(ctx, store.Column(ids, func(id string) Sought { return Sought{in, record.EventKey(in.Tenant, id)} }))
	byID := make(map[string][]byte, len(found))
	for _, copies := range found {
		byID[copies[0].ID] = copies[len(copies)-1].JSON
	}
	return byID, err
}

// WithID returns an event whose session is not known, or store.ErrNotFound. No index has every id, so
// this reads the hashes of the tenant's blocks, 6 bytes for each event, from the newest back until it is found.
func (s *Store) WithID(ctx context.Context, tenant, id string) (event []byte, err error) {
	key := record.EventKey(tenant, id)
	err = s.db.Snapshot(ctx, func(tx store.Tx) error {
		for before := (listed{lastSeq: math.MaxInt64}); event == nil; {
			likely, err := store.ReadAll(ctx, tx, store.Survey, `
				SELECT id, last_seq FROM blocks WHERE tenant = $1 AND (last_seq, id) < ($2, $3) AND position($4::bytea IN hashes) > 0
				ORDER BY last_seq DESC, id DESC LIMIT 1`,
				[]any{tenant, before.lastSeq, before.id, key[:hashBytes]}, func(b *listed) []any { return []any{&b.id, &b.lastSeq} })
			if err != nil || len(likely) == 0 {
				return cmp.Or(err, store.ErrNotFound)
			}
			before = likely[0]
			if err := s.In(tx).Fetch(ctx, []int64{before.id}, func(b Block) error {
				for i := range b.Events {
					if Parse(b.Tenant, b.Project, &b.Events[i]).ID == id {
						event = bytes.Clone(b.Events[i].JSON)
					}
				}
				return nil
			}); err != nil {
				return err
			}
		}
		return nil
	})
	return event, err
}
