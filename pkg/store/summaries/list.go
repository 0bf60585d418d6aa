package summaries

import (
	"cmp"
	"context"
	"math"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// Listing chooses a page of sessions or runs.
type Listing struct {
	Choice
	Kind Kind
	// Role is for sessions, and Sort for runs. Unless that is set, the newest activity comes first.
	Role aep.Role
	Sort aep.Sort
	// After is the Position of the last item of the page before, if any.
	After *Position
	Limit int
	// Most, if it is known, is the most runs that can have the filter's tags. It only saves time.
	Most int64
}

// Position is where a row stands in a list. Those with a Value come first, by that and then by their start. The rest go by their activity.
type Position struct {
	Value int64
	store.Place
}

var firstPosition = Position{math.MaxInt64, store.Place{Time: store.AllTime.Until}}

// measures are what runs can be sorted by. Each has an index of the rows where it is above 0.
var measures = map[aep.Sort]struct {
	sql string
	of  func(*Summary) int64
}{
	aep.SortDuration: {"(to_us - from_us)", func(s *Summary) int64 { return s.Reading.To - s.Reading.From }},
	aep.SortCost:     {"cost", func(s *Summary) int64 { return s.Cost }},
	aep.SortTokens:   {"tokens", func(s *Summary) int64 { return s.Tokens }},
	aep.SortErrors:   {"error_count", func(s *Summary) int64 { return s.Reading.Failures }},
}

// Position returns that of a row in the list.
func (l *Listing) Position(s *Summary) Position {
	if measure, sorted := measures[l.Sort]; sorted && measure.of(s) > 0 {
		return Position{measure.of(s), store.Place{Time: s.Started.Time, Seq: s.Active.Seq}}
	}
	return Position{Place: s.Active}
}

// List returns a page.
func (s *Store) List(ctx context.Context, l Listing) (page []Summary, err error) {
	q, err := s.choose(ctx, l.Choice, l.Kind, l.Role)
	if err != nil {
		return nil, err
	}
	after := *cmp.Or(l.After, &firstPosition)
	measure, sorted := measures[l.Sort]
	if sorted && after.Value > 0 {
		page, err = s.page(ctx, q, byMeasure(q, measure.sql, l.Position), after, l.Limit)
		if err != nil || len(page) == l.Limit {
			return page, err
		}
		after = firstPosition
	}
	if sorted {
		q.test += ` AND coalesce(` + measure.sql + `, 0) <= 0`
	}
	o := byActivity(q)
	if l.Most > 0 && l.Most < firstWalk {
		o.before = []source{withTerms}
	}
	rest, err := s.newest(ctx, q, o, after, l.Limit-len(page))
	return append(page, rest...), err
}

// order has two ways to the same page.
type order struct {
	// walk reads an index in order, and no further than @walk rows in any of its ranges. It returns the rows that match, and
	// where it leaves a range unread, the last row that it did read, marked as cut.
	walk string
	// sort follows the conditions of a statement for some keys.
	sort string
	// before are the sources to try ahead of the first walk, and sources those to try after each.
	before, sources []source
	position        func(*Summary) Position
	// byPeriod says that it goes by the activity of the very rows that have the terms.
	byPeriod bool
}

// The index has a range for each tenant, kind and status. This merges the ranges whose first rows are newest.
func byActivity(q *chosen) order {
	const inRange = `tenant = t AND kind = k AND status = st
		AND (active_at, seq) < (@time, @seq) AND active_at >= @active_since AND started_at >= @since AND started_at < @until`
	return order{
		walk: `
			WITH ranges AS (
				SELECT t, k, st, row_number() OVER (ORDER BY active_at DESC, seq DESC) AS rank
				FROM unnest(@tenants::text[]) t, unnest(@kinds::smallint[]) k, unnest(@statuses::smallint[]) st, LATERAL (
					SELECT active_at, seq FROM summaries WHERE ` + inRange + ` ORDER BY active_at DESC, seq DESC LIMIT 1
				) head ORDER BY rank LIMIT @limit::bigint + 1
			)
			SELECT ` + columns + `, matches, cut FROM (SELECT t, k, st, CASE WHEN rank > @limit THEN 1 ELSE @walk::bigint END AS walk FROM ranges) r, LATERAL (
				SELECT * FROM (
					SELECT *, ` + q.test + ` AS matches, row_number() OVER (ORDER BY active_at DESC, seq DESC ROWS UNBOUNDED PRECEDING) = walk AS cut
					FROM summaries s WHERE ` + inRange + ` ORDER BY active_at DESC, seq DESC LIMIT walk
				) walked WHERE matches OR cut LIMIT @limit
			) s ORDER BY active_at DESC, seq DESC LIMIT @limit`,
		sort:     ` AND (active_at, seq) < (@time, @seq) ORDER BY active_at DESC, seq DESC LIMIT @limit`,
		sources:  q.tested(),
		position: func(s *Summary) Position { return Position{Place: s.Active} },
		byPeriod: len(q.terms) > 0 && (q.kind == Run || len(q.Filter.Tags) == 0),
	}
}

func byMeasure(q *chosen, measure string, position func(*Summary) Position) order {
	past := measure + ` > 0 AND (` + measure + `, started_at, seq) < (@value, @time, @seq)`
	highest := `ORDER BY ` + measure + ` DESC, started_at DESC, seq DESC`
	o := order{
		walk: `
			SELECT ` + columns + `, matches, cut FROM unnest(@tenants::text[]) t, LATERAL (
				SELECT * FROM (
					SELECT *, ` + inPlace + ` AND ` + q.test + ` AS matches, row_number() OVER (` + highest + ` ROWS UNBOUNDED PRECEDING) = @walk AS cut
					FROM summaries s WHERE tenant = t AND kind >= 2 AND ` + past + ` AND started_at >= @since AND started_at < @until ` + highest + ` LIMIT @walk
				) walked WHERE matches OR cut LIMIT @limit
			) s ` + highest + ` LIMIT @limit`,
		sort:     ` AND ` + past + ` ` + highest + ` LIMIT @limit`,
		sources:  q.sources(),
		position: position,
	}
	if q.Started != store.AllTime { // a walk through a window with few runs passes the whole index
		o.before = []source{inWindow}
	}
	return o
}
