//go:build docker

package faults

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/block"
)

type storedEvent struct {
	tenant, id, kind, source, session, trace, parent, role, timeText string
	time                                                             time.Time
	seq, block                                                       int64
	facts                                                            facts.Event
}

// agreesWith reports whether a block's entry for the event says what its JSON does.
func (e *storedEvent) agreesWith(entry block.Event) bool {
	return e.session == entry.Session && e.trace == entry.Trace && e.kind == string(entry.Type) && e.time.Equal(entry.Time)
}

// byPlace orders events by time, and then by arrival.
func byPlace(a, b *storedEvent) int { return cmp.Or(a.time.Compare(b.time), cmp.Compare(a.seq, b.seq)) }

// recount works out, from all the events at once, what the store has summed up bit by bit.
type recount struct {
	reader              facts.Reader
	sessions, workflows map[string][]*storedEvent
	counters            map[string]int
}

func newRecount() *recount {
	return &recount{sessions: map[string][]*storedEvent{}, workflows: map[string][]*storedEvent{}, counters: map[string]int{}}
}

func (r *recount) add(blockID int64, tenant string, stored block.Event) *storedEvent {
	field := func(name string) string { return gjson.GetBytes(stored.JSON, name).String() }
	e := &storedEvent{
		tenant: tenant, seq: stored.Seq, block: blockID, id: field("id"), kind: field("type"), source: field("source"),
		session: field("session_id"), trace: field("trace_id"), parent: field("parent_session_id"), role: field("agent_role"),
		timeText: field("time"), time: gjson.GetBytes(stored.JSON, "time").Time(),
	}
	e.facts = r.reader.Read(stored.JSON, e.time, e.seq)
	e.facts.Detach()

	session, workflow := words("session", tenant, e.session), words("workflow", tenant, e.trace)
	r.sessions[session] = append(r.sessions[session], e)
	r.workflows[workflow] = append(r.workflows[workflow], e)
	r.counters[words("member", tenant, e.trace, e.session)]++
	r.count(e, e.kind)
	return e
}

func (r *recount) count(at *storedEvent, name string) {
	r.counters[words("total", at.tenant, name)]++
	r.counters[words("hour", at.tenant, at.time.Truncate(time.Hour).Unix(), name)]++
}

// figures is called once. It relies on the workload in one thing: all events of a session name the same trace, parent and role.
func (r *recount) figures() map[string]string {
	figures := map[string]string{}
	for name, events := range r.sessions {
		first, summary, blocks := sumUp(events)
		figures[name] = words(summary, first.trace, first.parent, first.role, blocks)
		r.count(first, "sessions")
		if first.parent != "" {
			r.count(first, "subagent_sessions")
		}
	}
	for name, events := range r.workflows {
		first, summary, blocks := sumUp(events)
		figures[name] = words(summary, blocks)
		r.count(first, "workflows")
	}
	for name, n := range r.counters {
		figures[name] = words(n)
	}
	return figures
}

func sumUp(events []*storedEvent) (first *storedEvent, summary string, blocks []int64) {
	var all []*facts.Event
	holding := map[int64]bool{}
	for _, e := range events {
		all = append(all, &e.facts)
		holding[e.block] = true
	}
	reading := run.Read(all).Summary()
	first, last := slices.MinFunc(events, byPlace), slices.MaxFunc(events, byPlace)
	summary = words(len(events), reading.Failures, reading.Final(), first.timeText, first.time.UnixMicro(), last.timeText, last.time.UnixMicro(), first.source)
	return first, summary, slices.Sorted(maps.Keys(holding))
}

func words(values ...any) string { return strings.TrimSuffix(fmt.Sprintln(values...), "\n") }
