package explain

import (
	"cmp"
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/tree"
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

// stretch is a step's time on the path.
type stretch struct {
	step, depth   int
	from, to, own int64
}

func (r *steps) addCriticalPath(x *Explanation) {
	whole := stretch{step: len(r.steps), depth: -1, from: r.steps[0].from, to: r.steps[0].to}
	for _, s := range r.steps {
		whole.from, whole.to = min(whole.from, s.from), max(whole.to, s.to)
	}
	path := r.walkBack(whole)
	x.DurationMS, x.CriticalPath.IdleMS = milliseconds(whole.to-whole.from), milliseconds(path[0].own)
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
	x.CriticalPath.OmittedMS = milliseconds(omitted)
	slices.Sort(shown)
	for _, i := range shown {
		on, s := path[i], r.steps[path[i].step]
		if s.end == tree.None {
			s.to = on.to
		}
		step := PathStep{r.event(on.step), timestamp(s.from), milliseconds(s.to - s.from), milliseconds(on.own), on.depth}
		if s.end != tree.None {
			step.Error = r.Events[s.end].Error
		}
		x.CriticalPath.Steps = append(x.CriticalPath.Steps, step)
	}
}

// walkBack takes, within each stretch, the step that ended last, then the one that
// ended last before that began, and so on. It returns whole, and then those steps.
func (r *steps) walkBack(whole stretch) (path []stretch) {
	// A step reaches to the last thing within it, which may outlast it.
	reach, within := make([]int64, len(r.steps)), make([][]int, len(r.steps)+1)
	for i, s := range r.steps {
		reach[i] = s.to
	}
	for _, i := range slices.Backward(r.downward) {
		container := r.containers[i]
		if container == tree.None {
			container = whole.step
		} else {
			reach[container] = max(reach[container], reach[i])
		}
		if r.steps[i].kind != "" {
			within[container] = append(within[container], i)
		}
	}
	for stack := []stretch{whole}; len(stack) > 0; {
		at := stack[len(stack)-1]
		stack, at.own = stack[:len(stack)-1], at.to-at.from
		slices.SortFunc(within[at.step], func(a, b int) int {
			return cmp.Or(cmp.Compare(reach[b], reach[a]), cmp.Compare(r.steps[a].from, r.steps[b].from), a-b)
		})
		before := at.to
		for _, i := range within[at.step] {
			from, to := max(r.steps[i].from, at.from), min(reach[i], before)
			if from < to && reach[i] <= before+maxOverlap {
				stack = append(stack, stretch{step: i, depth: at.depth + 1, from: from, to: to})
				at.own, before = at.own-(to-from), from
			}
		}
		path = append(path, at)
	}
	return path
}
