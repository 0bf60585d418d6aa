package explain_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/explain"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
)

// The ways in which senders report the same run.
const (
	nested  = "causes are starts"
	chained = "each event causes the next"
	spans   = "spans"
)

// work is a step as it really happened. Its times are in tens of milliseconds.
type work struct {
	id, kind, name, agent, session string
	arguments                      uint64
	from, to                       int
	failed, lost                   bool
	parent                         *work
	children                       []*work
}

type invention struct {
	*rand.Rand
	shape  string
	all    []*work
	taken  map[int]bool
	events []event
}

// after returns a later time that nothing else has.
func (v *invention) after(t int) int {
	for t += 1 + v.IntN(9); v.taken[t]; t++ { //nolint:revive // the loop is the search
	}
	v.taken[t] = true
	return t
}

func (v *invention) invent(parent *work, kind string, begin, depth int) *work {
	w := &work{id: fmt.Sprint("w", len(v.all)), kind: kind, name: fmt.Sprint(kind, v.IntN(2)), parent: parent, from: v.after(begin), failed: v.IntN(5) < 2}
	v.all, w.agent, w.session = append(v.all, w), parent.agent, parent.session
	if parent.kind == "handoff" {
		w.agent, w.session = parent.name, w.id
	}
	latest := w.from
	add := func(kind string, begin int) {
		child := v.invent(w, kind, begin, depth+1)
		w.children, latest = append(w.children, child), max(latest, child.to)
	}
	switch kind {
	case "tool":
		if w.arguments, w.lost = uint64(v.IntN(2)), v.shape != spans && v.IntN(8) == 0; w.lost {
			w.to, w.failed = w.from, false
			return w
		}
	case "handoff":
		add("task", w.from)
	default:
		for begin, n := w.from, v.IntN(9); n > 0; n-- {
			if v.shape == chained || v.IntN(3) > 0 {
				begin = latest
			}
			if depth < 4 && v.IntN(4) == 0 {
				add("handoff", begin)
			} else {
				add("tool", begin)
			}
		}
	}
	w.to = v.after(latest)
	return w
}

func (w *work) startID(shape string) string {
	if shape == spans {
		return w.id
	}
	return w.id + "-start"
}

func (v *invention) report() {
	types := map[string][2]aep.Type{"task": {aep.TaskCreated, aep.TaskCompleted}, "tool": {aep.ToolCalled, aep.ToolResult}, "handoff": {aep.HandoffStarted, aep.HandoffCompleted}}
	for _, w := range v.all {
		start := event{
			ID: w.startID(v.shape), Cause: w.parent.startID(v.shape), Session: w.session, Source: w.agent, Type: types[w.kind][0], Time: at(10 * w.from),
			Tool: w.name, Task: w.name, ToAgent: w.name, Arguments: w.arguments,
		}
		end := event{ID: w.id, Cause: start.ID, Session: w.session, Source: w.agent}
		if v.shape == spans {
			end = start
			end.Span, end.Kind, end.Duration = true, w.kind, time.Duration(w.to-w.from)*10*time.Millisecond
		} else {
			v.events = append(v.events, start)
		}
		if end.Type, end.Time, end.Failed = types[w.kind][1], at(10*w.to), w.failed; w.failed && w.kind == "task" {
			end.Type = aep.TaskFailed
		}
		if !w.lost {
			v.events = append(v.events, end)
		}
	}
	slices.SortFunc(v.events, func(a, b event) int { return a.Time.Compare(b.Time) })
	for i := 1; v.shape == chained && i < len(v.events); i++ {
		v.events[i].Cause = v.events[i-1].ID
	}
	v.Shuffle(len(v.events), func(a, b int) { v.events[a], v.events[b] = v.events[b], v.events[a] })
}

// ownTimes adds the critical path within w.
func (v *invention) ownTimes(w *work, path map[string]float64) {
	own := w.to - w.from
	for before := w.to; ; {
		var last *work
		for _, child := range w.children {
			if !child.lost && child.to <= before && (last == nil || child.to > last.to) {
				last = child
			}
		}
		if last == nil {
			break
		}
		v.ownTimes(last, path)
		own, before = own-(last.to-last.from), last.from
	}
	path[w.startID(v.shape)] = float64(10 * own)
}

// account is what both sides must agree on.
type account struct {
	First             string
	Chain, Unanswered []string
	Path              map[string]float64
	Loops             map[string]int
}

// naive takes the cause as given. Package run tests how that is chosen.
func (v *invention) naive(cause string) account {
	a := account{First: cause, Path: map[string]float64{}, Loops: map[string]int{}}
	v.ownTimes(v.all[0], a.Path)
	for _, w := range slices.SortedFunc(slices.Values(v.all), func(a, b *work) int { return a.from - b.from }) {
		if w.lost {
			a.Unanswered = append(a.Unanswered, w.startID(v.shape))
		}
		same := slices.DeleteFunc(slices.Clone(v.all), func(o *work) bool {
			return o.kind != facts.KindTool || o.arguments == 0 || o.session != w.session || o.name != w.name
		})
		if len(same) >= 3 {
			a.Loops[w.session+w.name] = len(same)
		}
	}
	for id := a.First; ; {
		i := slices.IndexFunc(v.events, func(e event) bool { return e.ID == id })
		if i < 0 {
			return a
		}
		a.Chain, id = slices.Insert(a.Chain, 0, id), v.events[i].Cause
	}
}

func accountOf(x *explain.Explanation) account {
	a := account{Path: map[string]float64{}, Loops: map[string]int{}}
	if x.Failure != nil {
		a.First = x.Failure.ID
		for _, link := range x.Failure.Chain {
			a.Chain = append(a.Chain, link.ID)
		}
	}
	for _, step := range x.CriticalPath.Steps {
		a.Path[step.ID] = step.OwnMS
	}
	for _, loop := range x.Loops {
		a.Loops[loop.SessionID+loop.Name] = loop.Count
	}
	for _, call := range x.Unanswered {
		a.Unanswered = append(a.Unanswered, call.ID)
	}
	return a
}

func TestExplanationsEqualANaiveAccount(t *testing.T) {
	for _, shape := range []string{nested, chained, spans} {
		var failed, looped int
		for seed := range uint64(400) {
			v := &invention{Rand: rand.New(rand.NewPCG(seed, 0)), shape: shape, taken: map[int]bool{}}
			v.invent(&work{agent: "lead", session: "root"}, "task", 0, 0)
			v.report()
			x := explain.Of(read(v.events))
			want := v.naive(accountOf(x).First)
			if x.Failure != nil && x.Failure.ChainLength > 50 || len(want.Path) > 100 {
				continue // lists that are cut have a test of their own
			}
			require.Equal(t, want, accountOf(x), "%s, seed %d", shape, seed)
			failed, looped = failed+min(1, len(want.Chain)), looped+len(want.Loops)
		}
		require.Greater(t, min(failed, looped), 20, "the runs are too tame to show anything")
	}
}
