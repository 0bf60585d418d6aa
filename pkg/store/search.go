package store

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
)

// Search looks through the events of a tenant, or of record.AllTenants, newest arrival first.
type Search struct {
	Tenant string
	// Window is for the events' own time.
	Window Window
	// Pattern is from facts.Pattern.
	Pattern facts.Event
	// Match has the last word on each event's JSON, which is valid during the call.
	Match func(event []byte) bool
	// After is the Next of the page before, if any.
	After *Place
	Limit int
	// Budget is how long to look before answering with what there is.
	Budget time.Duration
}

// Hit is an event that was found. Its place is that of its arrival.
type Hit struct {
	Place
	Tenant string
	Ref    EventRef
}

// Found is a page of hits.
type Found struct {
	Hits []Hit
	// Next is nil once nothing is left to look through.
	Next *Place
	// OutOfTime means that the page was ended by the budget, and so may be short or empty.
	OutOfTime bool
	Scanned   int
}

// Search reads from whichever source may hold the newest unread event, until
// the page's hits are newer than all that is unread.
func (s *Store) Search(ctx context.Context, q Search) (Found, error) {
	deadline := time.Now().Add(q.Budget)
	scan := &scan{Search: q, store: s, start: *cmp.Or(q.After, &Place{Time: AllTime.Until})}
	sources, err := scan.sources(ctx)
	if err != nil {
		return Found{}, err
	}
	for len(sources) > 0 {
		next := slices.MaxFunc(sources, func(a, b *scanSource) int { return a.newest.Compare(b.newest) })
		unread := Place{Time: next.newest, Seq: math.MaxInt64}
		final, _ := slices.BinarySearchFunc(scan.hits, unread, func(h Hit, p Place) int { return p.Compare(h.Place) })
		if final > q.Limit {
			break
		}
		// Only a cursor that has moved is any use to the caller.
		if time.Now().After(deadline) && unread.Time.Before(scan.start.Time) {
			return Found{Hits: scan.hits[:final], Next: &unread, OutOfTime: true, Scanned: scan.scanned}, nil
		}
		more, err := next.read(ctx)
		if err != nil {
			return Found{}, err
		}
		if !more {
			sources = slices.DeleteFunc(sources, func(s *scanSource) bool { return s == next })
		}
		scan.keepNewest()
	}
	found := Found{Hits: scan.hits[:min(len(scan.hits), q.Limit)], Scanned: scan.scanned}
	if len(scan.hits) > q.Limit {
		found.Next = &found.Hits[q.Limit-1].Place
	}
	return found, nil
}

// scan is a search in progress.
type scan struct {
	Search
	store   *Store
	start   Place
	reader  facts.Reader
	hits    []Hit
	scanned int
}

// scanSource is a part of the events that can be read in steps.
type scanSource struct {
	// newest is no earlier than the arrival of any event that is unread.
	newest time.Time
	read   func(context.Context) (more bool, err error)
}

// scanColumns leaves the body of an event that the columns rule out in Postgres. It takes $1 to $3.
const scanColumns = `key, received_at, seq, tenant, CASE WHEN time >= $1 AND time < $2 AND $3::int IN (-1, type) THEN body END`

// visit looks at the rows of a query on scanColumns, and returns how many there
// were and when the last arrived.
func (s *scan) visit(ctx context.Context, sql string, args ...any) (rows int, last time.Time, err error) {
	byFacts := s.Pattern.Source != "" || s.Pattern.Tool != "" || len(s.Pattern.Labels) > 0
	args = append([]any{s.Window.Since, s.Window.Until, record.TypeCode(s.Pattern.Type)}, args...)
	var hit Hit
	var tenant pgtype.DriverBytes
	var body eventJSON
	err = s.store.read(ctx, survey, sql, args, func(result pgx.Rows) error {
		_, err := pgx.ForEachRow(result, []any{&hit.Ref.Key, &hit.Time, &hit.Seq, &tenant, &body}, func() error {
			if rows++; len(body) == 0 || hit.Compare(s.start) >= 0 || !s.Match(body) {
				return nil
			}
			if byFacts {
				if event := s.reader.Read(body, hit.Time, hit.Seq); !event.Fits(&s.Pattern) {
					return nil
				}
			}
			hit.Tenant, hit.Ref.size = string(tenant), int32(len(body))
			s.hits = append(s.hits, hit)
			return nil
		})
		return err
	})
	s.scanned += rows
	return rows, hit.Time, err
}

// keepNewest keeps one hit more than the page takes, which shows that there is a next page.
func (s *scan) keepNewest() {
	slices.SortFunc(s.hits, func(a, b Hit) int { return b.Compare(a.Place) })
	s.hits = s.hits[:min(len(s.hits), s.Limit+1)]
}
