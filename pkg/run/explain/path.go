package explain

import (
	"cmp"
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
)

const (
	maxPathSteps = 100
	// maxOverlap, in microseconds, lets a step still follow another. Many clocks give only milliseconds.
	maxOverlap = 1000
)

// Path is the steps that the run's end had to wait for. Their own times, with
// OmittedMS and IdleMS, add up to its duration.
type Path struct {
	// Steps are in order of their start, each before those within it.
	Steps     []PathStep `json:"steps"`
	StepCount int        `json:"step_count"`
	// OmittedMS is the own time of the steps left out, which are those with the least.
	OmittedMS float64 `json:"omitted_ms"`
	// IdleMS is the time outside of any step on the path.
	IdleMS float64 `json:"idle_ms"`
}

// PathStep is a step on the critical path, named by its first event.
type PathStep struct {
	Event
	StartedAt  string  `json:"started_at"`
	DurationMS float64 `json:"duration_ms"`
	// OwnMS is its time on the path, less that of the path's steps within it.
	OwnMS float64 `json:"own_ms"`
	Depth int     `json:"depth"`
}

// segment is a step's time on the path.
type segment struct {
	step, depth   int
	from, to, own int64
}

func (r reading) addCriticalPath(x *Explanation, totals run.Totals) {
	path := r.walkBack(segment{step: len(r.Entries), depth: -1, from: totals.From, to: totals.To})
	x.CriticalPath.IdleMS = run.Milliseconds(path[0].own)
	path = path[1:]
	x.CriticalPath.StepCount = len(path)

	order := make([]int, len(path))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(path[b].own, path[a].own), a-b) })
	shown := order[:min(len(order), maxPathSteps)]
	var omitted int64
	for _, i := range order[len(shown):] {
		omitted += path[i].own
	}
	x.CriticalPath.OmittedMS = run.Milliseconds(omitted)
	slices.Sort(shown)
	for _, i := range shown {
		on, s := path[i], r.Entries[path[i].step]
		if s.Open() {
			s.To = on.to
		}
		step := PathStep{r.event(on.step), run.Timestamp(s.From), run.Milliseconds(s.To - s.From), run.Milliseconds(on.own), on.depth}
		if end := r.Ending(on.step); end != nil {
			step.Error = end.Error
		}
		x.CriticalPath.Steps = append(x.CriticalPath.Steps, step)
	}
}

var workKinds = []string{facts.KindModel, facts.KindTool, facts.KindAgent, facts.KindTask, facts.KindHandoff}

// branch is a step as the walk sees it.
type branch struct {
	// until is the end of the last thing within it, which may outlast it.
	until int64
	// working are the steps directly within it that are of workKinds or hold one, and others the rest.
	working, others []int
}

// branches has an item for each entry, and a last one for the whole run.
func (r reading) branches() []branch {
	branches := make([]branch, len(r.Entries)+1)
	for i := range r.Entries {
		branches[i].until = r.Entries[i].To
	}
	for _, i := range slices.Backward(r.Downward) {
		s, inner, outer := &r.Entries[i], &branches[i], &branches[len(r.Entries)]
		if s.Within != run.None {
			outer = &branches[s.Within]
		}
		if s.Event.Log {
			continue
		}
		outer.until = max(outer.until, inner.until)
		switch {
		case !s.IsStep() || s.Event.Waits:
			outer.working, outer.others = append(outer.working, inner.working...), append(outer.others, inner.others...)
		case slices.Contains(workKinds, s.Kind) || len(inner.working) > 0:
			outer.working = append(outer.working, i)
		default:
			outer.others = append(outer.others, i)
		}
	}
	return branches
}

// walkBack takes, within each segment, the step that ended last, then the one that ended last
// before that began, and so on. Steps that hold no work get only the time between those that
// do, so one that merely waits hides nothing. It returns whole, and then those steps.
func (r reading) walkBack(whole segment) (path []segment) {
	branches := r.branches()
	lastFirst := func(a, b int) int {
		return cmp.Or(cmp.Compare(branches[b].until, branches[a].until), cmp.Compare(r.Entries[a].From, r.Entries[b].From), a-b)
	}
	for stack := []segment{whole}; len(stack) > 0; {
		at := stack[len(stack)-1]
		stack, at.own = stack[:len(stack)-1], at.to-at.from
		working, others := branches[at.step].working, branches[at.step].others
		slices.SortFunc(working, lastFirst)
		slices.SortFunc(others, lastFirst)

		before := at.to
		// take gives a step its time from earliest up to before. Only a step that fills a gap may have run on past that.
		take := func(i int, earliest int64, mayRunOn bool) {
			from, to := max(r.Entries[i].From, earliest), min(branches[i].until, before)
			if from < to && (mayRunOn || branches[i].until <= before+maxOverlap) {
				stack = append(stack, segment{step: i, depth: at.depth + 1, from: from, to: to})
				at.own, before = at.own-(to-from), from
			}
		}
		fillBackTo := func(earliest int64) {
			for gapEnd := before; len(others) > 0 && branches[others[0]].until > earliest; others = others[1:] {
				take(others[0], earliest, before == gapEnd)
			}
		}
		for _, i := range working {
			if until := branches[i].until; until <= before+maxOverlap && max(r.Entries[i].From, at.from) < min(until, before) {
				fillBackTo(until)
				take(i, at.from, false)
			}
		}
		fillBackTo(at.from)
		path = append(path, at)
	}
	return path
}
