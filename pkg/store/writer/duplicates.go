package writer

import (
	"context"
	"maps"
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// withoutDuplicates keeps the first copy of each event in a session. Hashes rule out nearly all
// that are new, and for the rest the stored events decide.
func (c *change) withoutDuplicates(ctx context.Context, arrived []*events.Event) ([]*events.Event, error) {
	if err := c.loadHashes(ctx); err != nil {
		return nil, err
	}
	var suspects []events.Sought
	for _, e := range arrived {
		session := c.pairOf(e).rows[0]
		for key := range e.EachKey {
			if session != nil && session.hashes.has(events.HashOf(key)) {
				suspects = append(suspects, events.InSession(e.Record, key))
			}
		}
	}
	seen := make(map[sessionKey]struct{}, len(arrived))
	if err := c.findStored(ctx, suspects, seen); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(arrived, func(e *events.Event) bool {
		session := c.pairOf(e).Session
		for key := range e.EachKey {
			if _, repeated := seen[sessionKey{session, key}]; repeated {
				return true
			}
		}
		for key := range e.EachKey {
			seen[sessionKey{session, key}] = struct{}{}
		}
		return false
	}), nil
}

// sessionKey is a key of an event, within a session.
type sessionKey struct{ session, key record.Key }

// loadHashes gives each pair its session's row, if that is stored, with the hashes of its events.
func (c *change) loadHashes(ctx context.Context) error {
	var lacking []*row
	for _, p := range c.pairs {
		r := c.rowsBy[p.Session]
		p.rows[0] = r
		if r != nil && r.hashes == nil {
			r.hashes, lacking = &hashSet{}, append(lacking, r)
		}
	}
	located, err := c.locate(ctx, lacking)
	if err != nil {
		return err
	}
	return c.events.In(c.tx).EachHash(ctx, located, func(place int, _ *summaries.Pointer, h events.Hash) { lacking[place].hashes.add(h) })
}

// findStored passes over a copy that an erasure is about to delete. To drop its resend would lose both.
func (c *change) findStored(ctx context.Context, suspects []events.Sought, stored map[sessionKey]struct{}) error {
	if len(suspects) == 0 {
		return nil
	}
	found, err := c.events.In(c.tx).Find(ctx, suspects)
	if err != nil {
		return err
	}
	erased, err := store.FindErased(ctx, c.tx, records(slices.Concat(slices.Collect(maps.Values(found))...)))
	for sought, copies := range found {
		if slices.ContainsFunc(copies, func(e *events.Event) bool { return !erased[e.Record] }) {
			stored[sessionKey{sought.In.Key(), sought.Key}] = struct{}{}
		}
	}
	return err
}

// hashSet takes about 5 bytes for each hash, a third of what a map would. It may seem to have one that it lacks.
type hashSet struct {
	// buckets are chosen by a hash's high bits, and hold its low 32.
	buckets [][]uint32
	// few has them all instead, for as long as they are fewer than the buckets would be.
	few []events.Hash
	len int
}

const hashBuckets = 1024

func (s *hashSet) has(h events.Hash) bool {
	if s.buckets == nil {
		return slices.Contains(s.few, h)
	}
	return slices.Contains(s.buckets[h>>32%hashBuckets], uint32(h))
}

func (s *hashSet) add(h events.Hash) {
	s.len++
	s.few = append(s.few, h)
	if s.len < hashBuckets {
		return
	}
	if s.buckets == nil {
		s.buckets = make([][]uint32, hashBuckets)
	}
	for _, h := range s.few {
		bucket := &s.buckets[h>>32%hashBuckets]
		*bucket = append(*bucket, uint32(h))
	}
	s.few = s.few[:0]
}

func (s *hashSet) bytes() int { return 8*cap(s.few) + 24*len(s.buckets) + 5*s.len }
