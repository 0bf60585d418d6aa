package store

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
)

// Digest returns the digest of a workflow as it is now, which is empty if there
// is none. Only the fields that are stored with it can be relied on.
func (s *Store) Digest(ctx context.Context, tenant, id string) (*digest.Digest, error) {
	found := &digest.Digest{}
	err := s.eachDigest(ctx, tenant, []string{id}, func(d *digest.Digest) { found = d })
	return found, err
}

// DigestOfMembers is Digest for the events of only some of a workflow's sessions.
// Spans relate to each other within a session, so it says the same of those.
func (s *Store) DigestOfMembers(ctx context.Context, w Workflow, members []Session) (*digest.Digest, error) {
	outline, err := s.Outline(ctx, w, members)
	if err != nil {
		return nil, err
	}
	d := &digest.Digest{}
	return d, s.eachSliceOf(ctx, outline, d.AddForOneRead)
}

// SessionUsage sums what a session has used in all its workflows.
func (s *Store) SessionUsage(ctx context.Context, tenant, id string) (total usage.Tally, err error) {
	free := memory.MeterOf(ctx).Mark()
	for after := ""; ; free() {
		traces, err := ReadAll(ctx, s, Lookup, `
			SELECT trace_id FROM workflow_sessions WHERE (tenant, trace_id, session_id) = ($1, $2, $2) AND $3 = ''
			UNION ALL (
				SELECT trace_id FROM workflow_sessions
				WHERE session_id BETWEEN $2 AND $2 AND tenant = $1 AND trace_id > $3 AND session_id <> trace_id
				ORDER BY session_id, tenant, trace_id LIMIT $4
			)`,
			[]any{tenant, id, after, roundWorkflows}, func(trace *string) []any { return []any{trace} })
		if err == nil {
			err = s.eachDigest(ctx, tenant, traces, func(d *digest.Digest) { total.Add(d.SessionUsage(id)...) })
		}
		if err != nil || len(traces) < roundWorkflows {
			return total, err
		}
		after = traces[len(traces)-1]
	}
}

// decodedPerByte is about how much larger a digest is in memory than as JSON, with the JSON.
const decodedPerByte = 4

// eachDigest takes the stored digests that are fresh, and makes the others without storing them.
func (s *Store) eachDigest(ctx context.Context, tenant string, ids []string, visit func(*digest.Digest)) error {
	keys := make([]record.Key, len(ids))
	for i, id := range ids {
		keys[i] = record.TraceKey(tenant, id)
	}
	meter := memory.MeterOf(ctx)
	var stale []*digested
	var place int
	var stored pgtype.DriverBytes
	err := s.read(ctx, Lookup, `
		SELECT place - 1, (SELECT digest FROM digests WHERE key = wanted AND (SELECT true FROM stale_digests WHERE key = wanted) IS NULL)
		FROM unnest($1::uuid[]) WITH ORDINALITY w (wanted, place)`, []any{keys},
		func(rows pgx.Rows) error {
			_, err := pgx.ForEachRow(rows, []any{&place, &stored}, func() error {
				defer meter.Mark()()
				if err := meter.Charge(decodedPerByte * len(stored)); err != nil {
					return err
				}
				if d := new(digest.Digest); json.Unmarshal(stored, d) == nil {
					visit(d)
				} else {
					stale = append(stale, &digested{tenant: tenant, id: ids[place], events: 1})
				}
				return nil
			})
			return err
		})
	if err != nil || len(stale) == 0 {
		return err
	}
	if err := s.makeDigests(ctx, stale, (*digest.Digest).AddForOneRead); err != nil {
		return err
	}
	for _, w := range stale {
		if w.digest != nil {
			visit(w.digest)
		}
	}
	return nil
}

// TaggedWorkflows is Workflows for those whose stored digests have a tag.
func (s *Store) TaggedWorkflows(ctx context.Context, l Listing, tag digest.Tag) ([]Workflow, error) {
	var args arguments
	after := cmp.Or(l.After, &Place{Time: AllTime.Until})
	// Across tenants, all that have the tag are sorted.
	sql := fmt.Sprintf(`
		SELECT w.*, t.active_at, t.seq FROM (
			SELECT active_at, seq, tenant AS owner, id AS trace FROM workflow_tags
			WHERE tag = %[1]s AND %[2]s AND (active_at, seq) < (%[3]s, %[4]s) ORDER BY active_at DESC, seq DESC
		) t, LATERAL (
			`+selectWorkflows+` WHERE tenant = owner AND started_at >= %[5]s AND started_at < %[6]s
			AND %[7]s IN ('', source) AND %[8]s IN ('', `+StatusColumn+`) AND `+byIndexOn("id", "trace")+`
		) w ORDER BY t.active_at DESC, t.seq DESC LIMIT %[9]s`,
		args.add(tagKey(tag)), args.ofTenant(l.Tenant), args.add(after.Time), args.add(after.Seq),
		args.add(l.Started.Since), args.add(l.Started.Until), args.add(l.Source), args.add(string(l.Status)), args.add(l.Limit))
	return ReadAll(ctx, s, Lookup, sql, args, func(w *Workflow) []any { return append(w.fields(), &w.Active.Time, &w.Active.Seq) })
}

// RollupQuery chooses cells of one series.
type RollupQuery struct {
	// Tenant may be record.AllTenants.
	Tenant, Series string
	// Window is widened to whole hours.
	Window Window
	// Labels that are not "" must match.
	Labels rollup.Labels
}

// EachCell calls into for each stored cell that a query chooses, and adds the
// cell's counts to those that it returns, unless they are nil.
func (s *Store) EachCell(ctx context.Context, q RollupQuery, into func(tenant string, cell rollup.Cell) rollup.Counts) error {
	meter := memory.MeterOf(ctx)
	return s.eachStoredCell(ctx, q, func(tenant string, cell rollup.Cell, counts []byte) error {
		sum := into(tenant, cell)
		if sum == nil {
			return nil
		}
		return addCharged(meter, sum, len(sum) == 0, cell.Labels, counts)
	})
}

// groupBytes is about what a report takes for each group besides its counts and
// labels: an entry in each of the maps that regroup and rank it.
const groupBytes = 500

type groupSum interface {
	AddEncoded([]byte) error
	Bytes() int
}

// addCharged adds stored counts to a group's sum, and charges what that takes.
func addCharged(meter *memory.Meter, sum groupSum, isNew bool, labels rollup.Labels, counts []byte) error {
	before := sum.Bytes()
	if err := sum.AddEncoded(counts); err != nil {
		return err
	}
	if !isNew {
		return meter.Charge(sum.Bytes() - before)
	}
	bytes := groupBytes + sum.Bytes()
	for _, label := range labels {
		bytes += len(label)
	}
	return meter.Charge(bytes)
}

func (s *Store) eachStoredCell(ctx context.Context, q RollupQuery, visit func(tenant string, cell rollup.Cell, counts []byte) error) error {
	var args arguments
	sql := fmt.Sprintf(`
		SELECT tenant, hour, labels[1], labels[2], labels[3], labels[4], labels[5], counts FROM rollups
		WHERE series = %s AND %s AND hour BETWEEN %s AND %s`, args.add(q.Series), args.ofTenant(q.Tenant),
		args.add(int64(rollup.HourOf(q.Window.Since))), args.add(int64(rollup.HourOf(q.Window.Until.Add(-time.Microsecond)))))
	conditions := []string{sql}
	for i, label := range q.Labels {
		if label != "" {
			conditions = append(conditions, fmt.Sprintf("labels[%d] = %s", i+1, args.add(label)))
		}
	}
	sql = strings.Join(conditions, " AND ")
	var tenant string
	var counts pgtype.DriverBytes
	cell := rollup.Cell{Series: q.Series}
	l := &cell.Labels
	return s.read(ctx, survey, sql, args, func(rows pgx.Rows) error {
		_, err := pgx.ForEachRow(rows, []any{&tenant, (*int64)(&cell.Hour), &l[0], &l[1], &l[2], &l[3], &l[4], &counts}, func() error {
			return visit(tenant, cell, counts)
		})
		return err
	})
}

// Group is the cells of a series that differ only in their hour.
type Group struct {
	Tenant string
	Labels rollup.Labels
}

// Sums adds up the cells that a query chooses, over its window.
func (s *Store) Sums(ctx context.Context, q RollupQuery) (map[Group]rollup.Counts, error) {
	sums, meter := map[Group]*rollup.Sum{}, memory.MeterOf(ctx)
	err := s.eachStoredCell(ctx, q, func(tenant string, cell rollup.Cell, counts []byte) error {
		group := Group{tenant, cell.Labels}
		sum, known := sums[group]
		if !known {
			sum = &rollup.Sum{}
			sums[group] = sum
		}
		return addCharged(meter, sum, !known, cell.Labels, counts)
	})
	if err != nil {
		return nil, err
	}
	totals := make(map[Group]rollup.Counts, len(sums))
	for group, sum := range sums {
		totals[group] = sum.Counts()
	}
	return totals, nil
}
