package store

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
)

// delta is what the rows of one batch add to a session or a workflow.
type delta struct {
	key record.Key
	id  string

	events, errors, tasksCreated, tasksEnded int64

	// The witnesses. The last three are nil until there is such an event.
	earliest, latest, lastActive, lastHeard, lastArrived *eventRow
	lastEnded, namesParent, namesRole                    *eventRow
}

func (row *eventRow) started() Place  { return Place{row.began, row.seq} }
func (row *eventRow) happened() Place { return Place{row.Time, row.seq} }
func (row *eventRow) heard() Place    { return Place{row.Received, row.seq} }

func (row *eventRow) beganText() string {
	if row.began.Equal(row.Time) {
		return row.TimeText
	}
	return row.began.UTC().Truncate(time.Microsecond).Format(time.RFC3339Nano)
}

// active counts no event as later than its arrival.
func (row *eventRow) active() Place {
	if row.Time.After(row.Received) {
		return row.heard()
	}
	return row.happened()
}

// add takes rows in any order.
func (d *delta) add(row *eventRow) {
	if d.events == 0 {
		d.earliest, d.latest, d.lastActive, d.lastHeard, d.lastArrived = row, row, row, row, row
	}
	d.events++
	if row.started().Compare(d.earliest.started()) < 0 {
		d.earliest = row
	}
	if row.happened().Compare(d.latest.happened()) > 0 {
		d.latest = row
	}
	if row.active().Compare(d.lastActive.active()) > 0 {
		d.lastActive = row
	}
	if row.heard().Compare(d.lastHeard.heard()) > 0 {
		d.lastHeard = row
	}
	if row.seq > d.lastArrived.seq {
		d.lastArrived = row
	}
	if row.hasParent && (d.namesParent == nil || row.seq < d.namesParent.seq) {
		d.namesParent = row
	}
	if row.hasRole && (d.namesRole == nil || row.seq < d.namesRole.seq) {
		d.namesRole = row
	}
	if row.Type == aep.TaskFailed || row.Type == aep.ErrorRaised {
		d.errors++
	}
	if row.Type == aep.TaskCreated {
		d.tasksCreated++
	}
	if row.Type == aep.TaskCompleted || row.Type == aep.TaskFailed {
		d.tasksEnded++
		if d.lastEnded == nil || row.happened().Compare(d.lastEnded.happened()) > 0 {
			d.lastEnded = row
		}
	}
}

// ended stands in with any row while no task has ended; tasks_ended tells.
func (d *delta) ended() *eventRow { return cmp.Or(d.lastEnded, d.earliest) }

// column says where a summary's column gets its value, and how that merges with
// the stored one. In merge, %[1]s is the column, t the stored row and excluded the delta.
type column struct {
	name, sqlType, merge string
	values               func([]*delta) any
}

func newColumn[T any](name, sqlType, merge string, value func(*delta) T) column {
	return column{name, sqlType, merge, func(deltas []*delta) any { return Column(deltas, value) }}
}

func replacedIf(condition string) string {
	return "CASE WHEN " + condition + " THEN excluded.%[1]s ELSE t.%[1]s END"
}

const (
	fixed    = ""
	summed   = "t.%[1]s + excluded.%[1]s"
	greatest = "greatest(t.%[1]s, excluded.%[1]s)"
	firstSet = "coalesce(t.%[1]s, excluded.%[1]s)"
)

var (
	ofEarliest   = replacedIf("(excluded.started_at, excluded.started_seq) < (t.started_at, t.started_seq)")
	ofLatest     = replacedIf("(excluded.updated_at, excluded.updated_seq) > (t.updated_at, t.updated_seq)")
	ofLastActive = replacedIf("(excluded.active_at, excluded.active_seq) > (t.active_at, t.active_seq)")
	ofLastHeard  = replacedIf("(excluded.heard_at, excluded.heard_seq) > (t.heard_at, t.heard_seq)")
	ofLastEnded  = replacedIf("excluded.tasks_ended > 0 AND (t.tasks_ended = 0 OR (excluded.ended_at, excluded.ended_seq) > (t.ended_at, t.ended_seq))")
)

var workflowColumns = []column{
	newColumn("key", "uuid", fixed, func(d *delta) record.Key { return d.key }),
	newColumn("id", "text", fixed, func(d *delta) string { return d.id }),
	newColumn("tenant", "text", fixed, func(d *delta) string { return d.earliest.Tenant }),
	newColumn("event_count", "bigint", summed, func(d *delta) int64 { return d.events }),
	newColumn("error_count", "bigint", summed, func(d *delta) int64 { return d.errors }),
	newColumn("tasks_created", "bigint", summed, func(d *delta) int64 { return d.tasksCreated }),
	newColumn("tasks_ended", "bigint", summed, func(d *delta) int64 { return d.tasksEnded }),
	newColumn("source", "text", ofEarliest, func(d *delta) string { return d.earliest.Source }),
	newColumn("started_at", "timestamptz", ofEarliest, func(d *delta) time.Time { return d.earliest.began }),
	newColumn("started_seq", "bigint", ofEarliest, func(d *delta) int64 { return d.earliest.seq }),
	newColumn("started_text", "text", ofEarliest, func(d *delta) string { return d.earliest.beganText() }),
	newColumn("updated_at", "timestamptz", ofLatest, func(d *delta) time.Time { return d.latest.Time }),
	newColumn("updated_seq", "bigint", ofLatest, func(d *delta) int64 { return d.latest.seq }),
	newColumn("updated_text", "text", ofLatest, func(d *delta) string { return d.latest.TimeText }),
	newColumn("ended_at", "timestamptz", ofLastEnded, func(d *delta) time.Time { return d.ended().Time }),
	newColumn("ended_seq", "bigint", ofLastEnded, func(d *delta) int64 { return d.ended().seq }),
	newColumn("ended_failed", "boolean", ofLastEnded, func(d *delta) bool { return d.ended().Type == aep.TaskFailed }),
	newColumn("active_at", "timestamptz", greatest, func(d *delta) time.Time { return d.lastActive.active().Time }),
	newColumn("active_seq", "bigint", ofLastActive, func(d *delta) int64 { return d.lastActive.seq }),
	newColumn("heard_at", "timestamptz", greatest, func(d *delta) time.Time { return d.lastHeard.Received }),
	newColumn("heard_seq", "bigint", ofLastHeard, func(d *delta) int64 { return d.lastHeard.seq }),
	newColumn("seq", "bigint", greatest, func(d *delta) int64 { return d.lastArrived.seq }),
}

var sessionColumns = slices.Concat(workflowColumns, []column{
	newColumn("trace_id", "text", ofEarliest, func(d *delta) string { return d.earliest.TraceID }),
	newColumn("role", "text", firstSet, func(d *delta) *string {
		if d.namesRole == nil {
			return nil
		}
		return (*string)(&d.namesRole.Role)
	}),
	newColumn("role_seq", "bigint", firstSet, func(d *delta) *int64 { return seqOf(d.namesRole) }),
	newColumn("parent_id", "text", firstSet, func(d *delta) *string {
		if d.namesParent == nil {
			return nil
		}
		return &d.namesParent.ParentSessionID
	}),
	newColumn("parent_seq", "bigint", firstSet, func(d *delta) *int64 { return seqOf(d.namesParent) }),
})

func seqOf(row *eventRow) *int64 {
	if row == nil {
		return nil
	}
	return &row.seq
}

// summaryTable merges deltas into sessions or into workflows.
type summaryTable struct {
	name    string
	columns []column
	// These take arguments: to add deltas, to subtract their counts, and to stand for the rows.
	upsert, lower, replace string
	events                 string
	owner                  func(*eventRow) (record.Key, string)
}

var (
	sessionTable = newSummaryTable(totalSessions, sessionColumns, "coalesce(parent_seq, 0), trace_id", sessionEvents,
		func(row *eventRow) (record.Key, string) { return row.session, row.SessionID })
	workflowTable = newSummaryTable(totalWorkflows, workflowColumns, "0::bigint, id", workflowEvents,
		func(row *eventRow) (record.Key, string) { return row.trace, row.TraceID })
)

func newSummaryTable(name string, columns []column, parentAndTrace, events string, owner func(*eventRow) (record.Key, string)) summaryTable {
	var names, arrays, merges, lowerings, replacements []string
	for i, c := range columns {
		names = append(names, c.name)
		arrays = append(arrays, fmt.Sprintf("$%d::%s[]", i+1, c.sqlType))
		if c.merge != fixed {
			merges = append(merges, fmt.Sprintf("%[1]s = "+c.merge, c.name))
			replacements = append(replacements, fmt.Sprintf("%[1]s = u.%[1]s", c.name))
		}
		if c.merge == summed {
			lowerings = append(lowerings, fmt.Sprintf("%[1]s = t.%[1]s - u.%[1]s", c.name))
		}
	}
	update := func(assignments []string) string {
		return fmt.Sprintf(`UPDATE %s t SET %s FROM unnest(%s) u (%s) WHERE t.id = u.id AND t.key = u.key`,
			name, strings.Join(assignments, ", "), strings.Join(arrays, ", "), strings.Join(names, ", "))
	}
	return summaryTable{name: name, columns: columns, owner: owner, events: events, lower: update(lowerings), replace: update(replacements), upsert: fmt.Sprintf(`
		INSERT INTO %s AS t (%s) SELECT * FROM unnest(%s) ORDER BY 1
		ON CONFLICT (id, tenant) DO UPDATE SET %s
		RETURNING key, event_count, started_seq, %s`,
		name, strings.Join(names, ", "), strings.Join(arrays, ", "), strings.Join(merges, ", "), parentAndTrace)}
}

func (t summaryTable) deltas(rows []*eventRow) (deltas []*delta, byKey map[record.Key]*delta) {
	byKey = map[record.Key]*delta{}
	for _, row := range rows {
		key, id := t.owner(row)
		d := byKey[key]
		if d == nil {
			d = &delta{key: key, id: id}
			byKey[key], deltas = d, append(deltas, d)
		}
		d.add(row)
	}
	return deltas, byKey
}

func (t summaryTable) arguments(deltas []*delta) []any {
	return Column(t.columns, func(c column) any { return c.values(deltas) })
}

// queue merges the rows in. Once the batch has been sent, counts also has the
// summaries that were new and the sessions that gained a parent, and known has
// the trace of each summary whose earliest event was stored before.
func (t summaryTable) queue(batch *pgx.Batch, rows []*eventRow, counts counts) (known map[record.Key]string) {
	deltas, byKey := t.deltas(rows)
	known = make(map[record.Key]string, len(deltas))
	batch.Queue(t.upsert, t.arguments(deltas)...).Query(func(result pgx.Rows) error {
		var key record.Key
		var events, startedSeq, parentSeq int64
		var trace string
		_, err := pgx.ForEachRow(result, []any{&key, &events, &startedSeq, &parentSeq, &trace}, func() error {
			d := byKey[key]
			if events == d.events {
				counts.addSummaries(t.name, d, 1)
			}
			if d.namesParent != nil && parentSeq == d.namesParent.seq {
				counts.addSummaries(totalSubagentSessions, d, 1)
			}
			if startedSeq != d.earliest.seq {
				known[key] = trace
			}
			return nil
		})
		return err
	})
	return known
}

// queueMemberships leaves out each session's known trace, which it is a member of already.
func queueMemberships(batch *pgx.Batch, rows []*eventRow, known map[record.Key]string) {
	var tenants, traces, sessions []string
	seen := map[[2]record.Key]bool{}
	for _, row := range rows {
		if pair := [2]record.Key{row.trace, row.session}; known[row.session] != row.TraceID && !seen[pair] {
			seen[pair] = true
			tenants, traces, sessions = append(tenants, row.Tenant), append(traces, row.TraceID), append(sessions, row.SessionID)
		}
	}
	if len(tenants) == 0 {
		return
	}
	batch.Queue(`
		INSERT INTO workflow_sessions (tenant, trace_id, session_id)
		SELECT * FROM unnest($1::text[], $2::text[], $3::text[]) ORDER BY 1, 2, 3
		ON CONFLICT DO NOTHING`, tenants, traces, sessions)
}
