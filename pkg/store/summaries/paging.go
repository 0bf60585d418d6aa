package summaries

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// paging is a page that is being filled. It has all the rows that belong on it as far as after.
type paging struct {
	*Store
	order
	q     *chosen
	after Position
	limit int
	rows  []Summary
}

// firstWalk is how many rows are read in about a millisecond.
const firstWalk = 1000

// page goes both ways by turns, each time four times as far. What is common is soon met on a walk, and what is rare is
// quickly sorted, so the work is within a small multiple of the better way's, and needs no statistics.
func (s *Store) page(ctx context.Context, q *chosen, o order, after Position, limit int) ([]Summary, error) {
	p := &paging{Store: s, order: o, q: q, after: after, limit: limit}
	reach := max(firstWalk, limit)
	done, err := p.sortIfFew(ctx, o.before, reach)
	for ; !done && err == nil; reach *= 4 {
		done, err = p.walkOn(ctx, reach)
		if !done && err == nil {
			done, err = p.lookUp(ctx, reach)
		}
	}
	return p.rows, err
}

func (p *paging) with(more pgx.NamedArgs) []any {
	p.q.with(pgx.NamedArgs{"value": p.after.Value, "time": p.after.Time, "seq": p.after.Seq, "limit": p.limit - len(p.rows)})
	return p.q.with(more)
}

func (p *paging) walkOn(ctx context.Context, reach int) (done bool, err error) {
	type walked struct {
		Summary
		matches, cut bool
	}
	rows, err := store.ReadAll(ctx, p.db, store.Lookup, p.walk, p.with(pgx.NamedArgs{"walk": reach}),
		func(w *walked) []any { return append(w.fields(), &w.matches, &w.cut) })
	for _, row := range rows {
		if row.matches {
			p.rows = append(p.rows, row.Summary)
		}
		if row.cut {
			p.after = p.position(&row.Summary)
			return len(p.rows) == p.limit, err
		}
	}
	return true, err
}

func (p *paging) sortIfFew(ctx context.Context, sources []source, most int) (done bool, err error) {
	keys, few, err := p.candidates(ctx, p.q, sources, most)
	if err != nil || !few {
		return false, err
	}
	return true, p.addSorted(ctx, keys)
}

func (p *paging) addSorted(ctx context.Context, keys []record.Key) error {
	if len(keys) == 0 {
		return nil
	}
	rows, err := store.ReadAll(ctx, p.db, store.Survey, `SELECT `+columns+` FROM `+p.q.amongKeys()+p.sort, p.with(pgx.NamedArgs{"keys": keyArray(keys)}), (*Summary).fields)
	p.rows = append(p.rows, rows...)
	return err
}

// period is what the index of terms divides time into. To look up a term takes time in step with all
// the rows that have it, so where rows are many it is looked up in one period after another.
const period, mostPeriods = 2 * time.Hour, 1000

func (p *paging) lookUp(ctx context.Context, most int) (done bool, err error) {
	periods, err := p.busyPeriods(ctx)
	if err != nil {
		return false, err
	}
	if len(periods) == 0 {
		return p.sortIfFew(ctx, p.sources, most)
	}
	rare, err := p.seemsRare(ctx, periods, most)
	if err != nil {
		return false, err
	}
	sources := slices.DeleteFunc(slices.Clone(p.sources), func(s source) bool { return s == withTerms && !rare })
	if done, err := p.sortIfFew(ctx, sources, most); done || err != nil {
		return done, err
	}
	// A page is short, so a part of the reach tends to fill it.
	return p.sift(ctx, periods, most/4)
}

// seemsRare tells by a sample of the periods whether fewer than most rows have the terms. One look for them all is then the quickest.
func (p *paging) seemsRare(ctx context.Context, periods []time.Time, most int) (bool, error) {
	const oneIn = 16
	var sample []time.Time
	for some := range slices.Chunk(periods, oneIn) {
		sample = append(sample, some[0])
	}
	found, err := p.inPeriods(ctx, sample, most/oneIn)
	return len(found) < most/oneIn, err
}

// dated is a row's key, and the place of its period in a list.
type dated struct {
	key   record.Key
	place int
}

// inPeriods returns the rows that have the terms, one period after another, and stops at most.
func (p *paging) inPeriods(ctx context.Context, periods []time.Time, most int) ([]dated, error) {
	return store.ReadAll(ctx, p.db, store.Inverted, `
		SELECT key, place - 1 FROM unnest(@periods::timestamptz[]) WITH ORDINALITY p (start, place), LATERAL (
			SELECT coalesce(trace_key, session_key) AS key FROM summaries
			WHERE terms @> @terms AND ARRAY[date_bin('2 hours', active_at, 'epoch')] @> ARRAY[start] OFFSET 0
		) s LIMIT @most`, p.with(pgx.NamedArgs{"periods": periods, "terms": p.q.ownTerms(), "most": most}),
		func(d *dated) []any { return []any{(*someKey)(&d.key), &d.place} })
}

// busyPeriods returns the starts of those that lie ahead, the latest first, or none if rows are too few for that to pay.
func (p *paging) busyPeriods(ctx context.Context) (periods []time.Time, err error) {
	if !p.byPeriod {
		return nil, nil
	}
	oldest, err := store.ReadAll(ctx, p.db, store.Lookup, `
		SELECT greatest(@active_since, (SELECT min(started_at) FROM summaries WHERE tenant = t)) FROM unnest(@tenants::text[]) t WHERE EXISTS (
			SELECT FROM summaries WHERE tenant = t AND started_at <= @time AND started_at > @recent ORDER BY started_at OFFSET @many)
		ORDER BY 1 LIMIT 1`, p.with(pgx.NamedArgs{"recent": p.after.Time.Add(-period), "many": firstWalk / 2}), store.Only[time.Time])
	for start := p.after.Time.Truncate(period); len(oldest) > 0 && start.Add(period).After(oldest[0]) && len(periods) < mostPeriods; start = start.Add(-period) {
		periods = append(periods, start)
	}
	return periods, err
}

// sift adds the rows of the first periods, for as long as fewer than most of them have the terms.
func (p *paging) sift(ctx context.Context, periods []time.Time, most int) (done bool, err error) {
	found, err := p.inPeriods(ctx, periods, most)
	if len(found) == most {
		periods = periods[:found[most-1].place]
	}
	if err != nil || len(periods) == 0 {
		return false, err
	}
	found = slices.DeleteFunc(found, func(d dated) bool { return d.place >= len(periods) })
	err = p.addSorted(ctx, store.Column(found, func(d dated) record.Key { return d.key }))
	p.after = positionAt(periods[len(periods)-1])
	return len(p.rows) == p.limit, err
}

// positionAt is followed, in the order of activity, by the rows that were last active before a time.
func positionAt(t time.Time) Position {
	return Position{Place: store.Place{Time: t, Seq: math.MinInt64}}
}

// newest is page for the order of activity. A window goes by the start of a row, which is near its activity for all but a few.
func (s *Store) newest(ctx context.Context, q *chosen, o order, after Position, limit int) ([]Summary, error) {
	if q.Started == store.AllTime {
		return s.page(ctx, q, o, after, limit)
	}
	far := &paging{Store: s, order: o, q: q, after: after, limit: limit}
	few, err := far.sortIfFew(ctx, []source{lingeringInWindow}, 10*firstWalk)
	if err != nil {
		return nil, err
	}
	if end := q.Started.Until.Add(lingering); few && end.Before(after.Time) {
		after = positionAt(end)
	}
	near := *q
	if start := q.Started.Since.Add(-lingering); few && start.After(q.ActiveSince) {
		near.args = maps.Clone(q.args)
		near.args["active_since"] = start
	}
	rows, err := s.page(ctx, &near, o, after, limit)
	rows = append(rows, far.rows...)
	slices.SortFunc(rows, func(a, b Summary) int { return b.Active.Compare(a.Active) })
	rows = slices.CompactFunc(rows, func(a, b Summary) bool { return a.Key() == b.Key() })
	return rows[:min(len(rows), limit)], err
}
