package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
)

// sessionSpan is what an export needs to know of a session.
type sessionSpan struct {
	id          string
	key         record.Key
	events      int
	first, last time.Time
}

// EachTenantEvent calls visit with the JSON of each of a tenant's events whose
// time is in w: session by session, each in the order of its timeline. The JSON
// is valid during the call.
//
// It holds no connection between steps, so it is no snapshot. Sessions go by
// id, which never changes, so an event that is stored all along comes once.
func (s *Store) EachTenantEvent(ctx context.Context, tenant string, w Window, visit func(event []byte) error) error {
	for after := ""; ; {
		page, err := ReadAll(ctx, s, survey, `
			SELECT id, key, event_count, started_at, updated_at FROM sessions WHERE id > $1 AND tenant = $2 ORDER BY id LIMIT $3`,
			[]any{after, tenant, stepEvents},
			func(s *sessionSpan) []any { return []any{&s.id, &s.key, &s.events, &s.first, &s.last} })
		if err != nil || len(page) == 0 {
			return err
		}
		after = page[len(page)-1].id
		page = slices.DeleteFunc(page, func(s sessionSpan) bool { return s.last.Before(w.Since) || !s.first.Before(w.Until) })
		for len(page) > 0 {
			// Short sessions share their round trips.
			n := 1
			for events := page[0].events; n < len(page) && events+page[n].events <= stepEvents; n++ {
				events += page[n].events
			}
			if n == 1 {
				err = s.eachOfSession(ctx, tenant, page[0].id, w, visit)
			} else {
				err = s.eachOfSessions(ctx, page[:n], w, visit)
			}
			if page = page[n:]; err != nil {
				return err
			}
		}
	}
}

func (s *Store) eachOfSession(ctx context.Context, tenant, id string, w Window, visit func([]byte) error) error {
	for event, err := range s.Events(ctx, Timeline{Tenant: tenant, SessionID: id, After: &Place{w.Since, firstCursor.seq}}) {
		if err != nil || !event.Time.Before(w.Until) {
			return err
		}
		if err := visit(event.JSON); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) eachOfSessions(ctx context.Context, sessions []sessionSpan, w Window, visit func([]byte) error) error {
	refs, err := ReadAll(ctx, s, survey, `
		SELECT e.*, place FROM unnest($1::uuid[]) WITH ORDINALITY m (session, place), LATERAL (
			SELECT key, time, seq, octet_length(body) FROM events WHERE session_key = session AND time >= $2 AND time < $3 ORDER BY time, seq
		) e`,
		[]any{Column(sessions, func(s sessionSpan) record.Key { return s.key }), w.Since, w.Until},
		func(r *EventRef) []any { return []any{&r.Key, (*microseconds)(&r.time), &r.seq, &r.size, &r.Session} })
	if err != nil {
		return err
	}
	slices.SortFunc(refs, func(a, b EventRef) int {
		return cmp.Or(cmp.Compare(a.Session, b.Session), cmp.Compare(a.time, b.time), cmp.Compare(a.seq, b.seq))
	})
	return s.EachEvent(ctx, refs, func(_ int, event []byte) error { return visit(event) })
}

// SaveFirst has each step hand its events to save, in order of arrival, and
// delete them only if that returns nil. No transaction is open meanwhile.
//
// Witnesses are saved as the first pass meets them, not as the second deletes
// them, or they would lose their place among events of the same time.
func (r *Removal) SaveFirst(save func(ctx context.Context, each func(visit func(event []byte) error) error) error) {
	r.reach = nil
	savedWitnesses := map[int64]bool{}
	r.beforeDelete = func(ctx context.Context, p *plan) error {
		var refs []EventRef
		for _, v := range slices.Concat(p.victims, p.spared) {
			if !savedWitnesses[v.seq] {
				refs = append(refs, EventRef{Key: v.key, seq: v.seq, size: int32(v.bytes)}) //nolint:gosec // an event is at most 1 MiB
			}
		}
		if len(refs) == 0 {
			return nil
		}
		slices.SortFunc(refs, func(a, b EventRef) int { return cmp.Compare(a.seq, b.seq) })
		if err := save(ctx, func(visit func([]byte) error) error {
			return r.store.EachEvent(ctx, refs, func(_ int, event []byte) error { return visit(event) })
		}); err != nil {
			return err
		}
		for _, v := range p.spared {
			savedWitnesses[v.seq] = true
		}
		return nil
	}
}

// Saves reports whether SaveFirst was called.
func (r *Removal) Saves() bool { return r.beforeDelete != nil }
