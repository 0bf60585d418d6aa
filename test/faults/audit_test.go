//go:build docker

package faults

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/pkg/store/packing"
)

// findings are what is wrong with the store. All but miscounted hold event ids.
type findings struct {
	lost, twice, foreign, miscounted []string
	rows, figures                    int
}

func (f findings) String() string {
	return fmt.Sprintf("store: %d rows, %d lost, %d stored twice, %d not as sent; %d summaries and totals, %d wrong",
		f.rows, len(f.lost), len(f.twice), len(f.foreign), f.figures, len(f.miscounted))
}

// audit reads every stored event. It takes what it knows of one from its JSON, and shares only the unpacking with the store.
func (c *cluster) audit() (f findings) {
	c.t.Helper()
	copies, counted := map[eventID]int{}, newRecount()
	var tenant string
	var seq int64
	var packed []byte
	c.must(query(c.ctx, c.Backends.Postgres.Address, `SELECT tenant, seq, body FROM events`, nil, []any{&tenant, &seq, &packed}, func() {
		body, err := packing.Unpack(nil, packed)
		c.must(err)
		e := c.parseEvent(tenant, seq, body)
		if copies[e.id]++; copies[e.id] == 2 {
			f.twice = append(f.twice, e.id)
		}
		if !c.ledger.holds(tenant, e.id, body) {
			f.foreign = append(f.foreign, e.id)
		}
		counted.add(e)
		f.rows++
	}))
	f.lost = c.ledger.missingFrom(copies)

	want := counted.figures()
	f.figures = len(want)
	var name, value string
	c.must(query(c.ctx, c.Backends.Postgres.Address, storedFigures, nil, []any{&name, &value}, func() {
		if want[name] != value {
			f.miscounted = append(f.miscounted, fmt.Sprintf("%s is %q, want %q", name, value, want[name]))
		}
		delete(want, name)
	}))
	for name := range want {
		f.miscounted = append(f.miscounted, name+" is missing")
	}
	return f
}

// storedFigures spells each summary and total as recount.figures does.
const storedFigures = `
	SELECT concat_ws(' ', 'session', tenant, id), concat_ws(' ', ` + summaryColumns + `, trace_id, coalesce(parent_id, ''), role) FROM sessions
	UNION ALL SELECT concat_ws(' ', 'workflow', tenant, id), concat_ws(' ', ` + summaryColumns + `) FROM workflows
	UNION ALL SELECT concat_ws(' ', 'member', tenant, trace_id, session_id), 'yes' FROM workflow_sessions
	UNION ALL SELECT concat_ws(' ', 'total', tenant, name), sum(n)::text FROM totals GROUP BY 1
	UNION ALL SELECT concat_ws(' ', 'hour', tenant, extract(epoch FROM hour)::bigint, type), sum(n)::text FROM hourly_counts GROUP BY 1`

const summaryColumns = `event_count, error_count, tasks_created, tasks_ended, (tasks_ended > 0 AND ended_failed)::text,
	started_text, (extract(epoch FROM started_at) * 1e6)::bigint, updated_text, (extract(epoch FROM updated_at) * 1e6)::bigint, source`

type storedEvent struct {
	tenant, id, kind, source, session, trace, parent, role, timeText string
	time                                                             time.Time
	seq                                                              int64
}

func (c *cluster) parseEvent(tenant string, seq int64, body []byte) *storedEvent {
	field := func(name string) string { return gjson.GetBytes(body, name).String() }
	e := &storedEvent{
		tenant: tenant, seq: seq, id: field("id"), kind: field("type"), source: field("source"), timeText: field("time"),
		session: field("session_id"), trace: field("trace_id"), parent: field("parent_session_id"), role: field("agent_role"),
	}
	var err error
	if e.time, err = time.Parse(time.RFC3339Nano, e.timeText); err != nil {
		c.must(err)
	}
	return e
}

// after orders events by time, and then by arrival. Any event is after none.
func (e *storedEvent) after(other *storedEvent) bool {
	return other == nil || cmp.Or(e.time.Compare(other.time), cmp.Compare(e.seq, other.seq)) > 0
}

type summary struct {
	events, errors, created, ended int
	first, last, lastEnd           *storedEvent
}

func (s *summary) add(e *storedEvent) {
	s.events++
	if s.first == nil || s.first.after(e) {
		s.first = e
	}
	if e.after(s.last) {
		s.last = e
	}
	if e.kind == "task.failed" || e.kind == "error.raised" {
		s.errors++
	}
	if e.kind == "task.created" {
		s.created++
	}
	if e.kind == "task.completed" || e.kind == "task.failed" {
		if s.ended++; e.after(s.lastEnd) {
			s.lastEnd = e
		}
	}
}

func (s *summary) String() string {
	return words(s.events, s.errors, s.created, s.ended, s.ended > 0 && s.lastEnd.kind == "task.failed",
		s.first.timeText, s.first.time.UnixMicro(), s.last.timeText, s.last.time.UnixMicro(), s.first.source)
}

type recount struct {
	sessions, workflows map[string]*summary
	counters            map[string]int
}

func newRecount() *recount {
	return &recount{sessions: map[string]*summary{}, workflows: map[string]*summary{}, counters: map[string]int{}}
}

func (r *recount) add(e *storedEvent) {
	addTo := func(summaries map[string]*summary, name string) {
		if summaries[name] == nil {
			summaries[name] = &summary{}
		}
		summaries[name].add(e)
	}
	addTo(r.sessions, words("session", e.tenant, e.session))
	addTo(r.workflows, words("workflow", e.tenant, e.trace))
	r.counters[words("total", e.tenant, e.kind)]++
	r.counters[words("hour", e.tenant, e.time.Truncate(time.Hour).Unix(), e.kind)]++
}

// figures relies on the workload in one thing: all events of a session name the same trace, parent and role.
func (r *recount) figures() map[string]string {
	figures, totals := map[string]string{}, map[string]int{}
	for name, s := range r.sessions {
		e := s.first
		figures[name] = words(s, e.trace, e.parent, e.role)
		figures[words("member", e.tenant, e.trace, e.session)] = "yes"
		totals[words("total", e.tenant, "sessions")]++
		if e.parent != "" {
			totals[words("total", e.tenant, "subagent_sessions")]++
		}
	}
	for name, s := range r.workflows {
		figures[name] = s.String()
		totals[words("total", s.first.tenant, "workflows")]++
	}
	for _, counts := range []map[string]int{r.counters, totals} {
		for name, n := range counts {
			figures[name] = words(n)
		}
	}
	return figures
}

func words(values ...any) string { return strings.TrimSuffix(fmt.Sprintln(values...), "\n") }
