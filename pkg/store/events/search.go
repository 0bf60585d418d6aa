package events

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/block"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/filter"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// Search looks through the events of a tenant, or of record.AllTenants, newest arrival first.
type Search struct {
	Tenant string
	// Window is for the events' own time.
	Window store.Window
	// Runs chooses those to look in.
	Runs filter.Filter
	// Pattern is from facts.Pattern.
	Pattern facts.Event
	// Match decides by each event's JSON, which is valid during the call. Several goroutines call it.
	Match func(event []byte) bool
	// Before is the Next of the page before, or 0.
	Before int64
	Limit  int
	// Budget is how long to look before answering with what there is.
	Budget time.Duration
}

// Hit is an event that was found. Read its JSON with Store.JSON.
type Hit struct {
	block.Event
	Tenant string
}

// Found is a page of hits.
type Found struct {
	Hits []Hit
	// Next is 0 once nothing is left to look through.
	Next int64
	// OutOfTime means that the page was ended by the budget, and so may be short or empty.
	OutOfTime bool
	Scanned   int
}

const (
	// Blocks are listed and opened in steps that grow, so that a text which is common is found soon.
	firstListed, maxListed = 64, 4096
	maxSearchStepBytes     = 16 << 20
	// maxHitBytes bounds a page at 16 MB. Larger events are read again as they are sent.
	maxHitBytes = 32 << 10
)

// listed is a block that may hold a hit.
type listed struct {
	id, lastSeq int64
	bytes       int
	// ruledOut says that its times or terms show that it has none.
	ruledOut bool
}

// scan is a search in progress. Each page sees one snapshot, so no event can slip by from an unread block to one that has been passed.
type scan struct {
	Search
	events  *Store
	tenants []string
	terms   terms
	// runs is nil if all are chosen.
	runs  *chosenRuns
	found Found

	// ahead are listed and unread, newest first. last is the oldest that has been listed, and size how many to list next.
	ahead     []listed
	last      listed
	size      int
	exhausted bool
}

// Search reads blocks in order of their newest event, until the page's hits are newer than all that is unread.
func (s *Store) Search(ctx context.Context, q Search) (Found, error) {
	q.Before = cmp.Or(q.Before, math.MaxInt64)
	scan := &scan{Search: q, terms: terms{}, last: listed{lastSeq: math.MaxInt64}, size: firstListed}
	scan.terms.add(&q.Pattern)
	var err error
	scan.runs, err = s.chooseRuns(ctx, summaries.Choice{Tenant: q.Tenant, Filter: q.Runs})
	if err != nil {
		return Found{}, err
	}
	err = s.db.Snapshot(ctx, func(tx store.Tx) (err error) {
		if err := scan.runs.begin(ctx, tx); err != nil {
			return err
		}
		scan.events = s.In(tx)
		scan.tenants, err = store.TenantsInView(ctx, tx, q.Tenant)
		if err != nil {
			return err
		}
		return scan.run(ctx, time.Now().Add(q.Budget))
	})
	return scan.found, err
}

func (s *scan) run(ctx context.Context, deadline time.Time) error {
	f := &s.found
	for bytes := firstStepBytes; ; bytes = min(2*bytes, maxSearchStepBytes) {
		if err := s.list(ctx); err != nil {
			return err
		}
		unread := int64(math.MinInt64)
		if len(s.ahead) > 0 {
			unread = s.ahead[0].lastSeq
		}
		final, _ := slices.BinarySearchFunc(f.Hits, unread, func(h Hit, seq int64) int { return cmp.Compare(seq, h.Seq) })
		switch {
		case final > s.Limit:
			f.Hits, f.Next = f.Hits[:s.Limit], f.Hits[s.Limit-1].Seq
			return nil
		case len(s.ahead) == 0:
			return nil
		case time.Now().After(deadline) && unread+1 < s.Before: // only a cursor that has moved is any use to the caller
			f.Hits, f.Next, f.OutOfTime = f.Hits[:final], unread+1, true
			return nil
		}
		if err := s.read(ctx, bytes); err != nil {
			return err
		}
	}
}

// list leaves ahead empty only if no block is left.
func (s *scan) list(ctx context.Context) error {
	if len(s.ahead) > 0 || s.exhausted {
		return nil
	}
	var bloom pgtype.DriverBytes
	var inWindow bool
	b := &s.last
	err := store.ReadEach(ctx, s.events.reader, store.Survey, `
		SELECT b.* FROM unnest($1::text[]) t, LATERAL (
			SELECT id, last_seq, bytes, terms, first_time < $6 AND last_time >= $5 FROM blocks
			WHERE tenant = t AND (last_seq, id) < ($2, $3) AND first_seq < $4 ORDER BY last_seq DESC, id DESC LIMIT $7
		) b ORDER BY last_seq DESC, id DESC LIMIT $7`,
		[]any{s.tenants, b.lastSeq, b.id, s.Before, s.Window.Since, s.Window.Until, s.size},
		[]any{&b.id, &b.lastSeq, &b.bytes, &bloom, &inWindow}, func() error {
			b.ruledOut = !inWindow || !s.terms.mayBeIn(bloom) || s.runs.rulesOut(b.id)
			s.ahead = append(s.ahead, *b)
			return nil
		})
	s.exhausted, s.size = len(s.ahead) < s.size, min(2*s.size, maxListed)
	return err
}

// read looks through the next blocks, and keeps one hit more than the page takes, which shows that there is a next page.
func (s *scan) read(ctx context.Context, bytes int) error {
	var ids []int64
	for ; len(s.ahead) > 0 && bytes > 0; s.ahead = s.ahead[1:] {
		if b := s.ahead[0]; !b.ruledOut {
			ids, bytes = append(ids, b.id), bytes-b.bytes
		}
	}
	oldest := int64(math.MinInt64)
	if len(s.found.Hits) > s.Limit {
		oldest = s.found.Hits[s.Limit].Seq
	}
	var mu sync.Mutex
	var hits []Hit
	if err := s.events.fetchAtOnce(ctx, ids, func(b Block) error {
		some, scanned := s.lookThrough(b, oldest)
		mu.Lock()
		defer mu.Unlock()
		hits, s.found.Scanned = append(hits, some...), s.found.Scanned+scanned
		if s.runs == nil {
			hits = s.newest(hits)
		}
		return nil
	}); err != nil {
		return err
	}
	hits, err := s.runs.keep(ctx, hits)
	s.found.Hits = s.newest(append(s.found.Hits, hits...))
	return err
}

// lookThrough asks the cheapest questions first, so that a filter never adds to the work for an event that the text rules out.
func (s *scan) lookThrough(b Block, oldest int64) (hits []Hit, scanned int) {
	var reader facts.Reader
	p := &s.Pattern
	for i := range b.Events {
		e := &b.Events[i]
		if e.Seq >= s.Before || e.Seq <= oldest {
			continue
		}
		scanned++
		if !s.Window.Has(e.Time) || p.Type != "" && p.Type != e.Type || !s.Match(e.JSON) {
			continue
		}
		if p.Source == "" && p.Tool == "" && len(p.Labels) == 0 || new(reader.Read(e.JSON, e.Time, e.Seq)).Fits(p) {
			hits = append(hits, newHit(b.Tenant, e))
		}
	}
	return hits, scanned
}

func (s *scan) newest(hits []Hit) []Hit {
	slices.SortFunc(hits, func(a, b Hit) int { return cmp.Compare(b.Seq, a.Seq) })
	return slices.Delete(hits, min(len(hits), s.Limit+1), len(hits))
}

func newHit(tenant string, e *block.Event) Hit {
	if len(e.JSON) <= maxHitBytes {
		return Hit{keep(e), tenant}
	}
	hit := Hit{*e, tenant}
	hit.JSON = nil
	return hit
}

// JSON returns the event of a hit, or nil if it has been removed since.
func (s *Store) JSON(ctx context.Context, hit Hit) (event []byte, err error) {
	if hit.JSON != nil {
		return hit.JSON, nil
	}
	session := summaries.Ref{Kind: summaries.Session, Tenant: hit.Tenant, ID: hit.Session}
	err = s.whileMoving(ctx, []summaries.Ref{session}, func(located []summaries.Located) error {
		located[0].Pointers = located[0].Pointers.Filter(func(p summaries.Pointer) bool { return p.Covers(hit.Place) })
		return s.Gather(ctx, located, func(_ int, _ Block, e *block.Event) {
			if e.Seq == hit.Seq {
				event = bytes.Clone(e.JSON)
			}
		})
	})
	return event, err
}
