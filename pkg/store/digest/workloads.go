package digest

import (
	"cmp"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
)

// The series of workloads. Their first two labels are the Logic ID and the
// deployment, and all that a run adds is in the hour of its start.
const (
	// WorkloadRuns goes on with the workload's id, name and version.
	WorkloadRuns = "workload.runs"
	// WorkloadNodes goes on with a node's name, role and id. Count is its activations.
	WorkloadNodes = "workload.nodes"
	// WorkloadEdges goes on with a source and a target.
	WorkloadEdges = "workload.edges"
	// WorkloadUsage goes on with a node's name, if any, and UsageLabels.
	WorkloadUsage = "workload.usage"

	// declared keeps a node in the graph that never ran.
	declared = rollup.OwnSlots
)

// WorkloadTag is on the workflows that have a run of a workload: in one
// deployment, or in any if that is "".
func WorkloadTag(logicID, deploymentID string) Tag { return Tag{"workload", logicID, deploymentID} }

// workloadRun is one run of a workload. Not every event of it says everything.
type workloadRun struct {
	facts.Workload
	start, end time.Time
	failed     bool
	nodeNames  map[string]string
}

func (r *workloadRun) note(e *facts.Event) {
	w := e.Workload
	r.ID, r.Name, r.Version = cmp.Or(r.ID, w.ID), cmp.Or(r.Name, w.Name), cmp.Or(r.Version, w.Version)
	r.LogicID, r.DeploymentID = cmp.Or(r.LogicID, w.LogicID), cmp.Or(r.DeploymentID, w.DeploymentID)
	if len(w.Nodes) > 0 {
		r.Nodes, r.Edges = w.Nodes, w.Edges
	}
	if w.Node.ID != "" && w.Node.Name != "" {
		r.nodeNames[w.Node.ID] = w.Node.Name
	}
	if e.Start().Before(r.start) {
		r.start = e.Start()
	}
	r.end, r.failed = e.Time, r.failed || e.Type == aep.TaskFailed
}

func (r *workloadRun) at(d *Digest, series, a, b, c string) rollup.Counts {
	return d.at(series, r.start, rollup.Labels{r.LogicID, r.DeploymentID, a, b, c})
}

func (d *Digest) addWorkloads(t *run.Run) {
	runs := map[string]*workloadRun{}
	runID := func(w *facts.Workload) string { return cmp.Or(w.RunID, w.LogicID) }
	for i := range t.Entries {
		if e := t.Entries[i].Event; e.Workload != nil {
			if runs[runID(e.Workload)] == nil {
				runs[runID(e.Workload)] = &workloadRun{start: e.Start(), nodeNames: map[string]string{}}
			}
			runs[runID(e.Workload)].note(e)
		}
	}
	if len(runs) == 0 {
		return
	}
	for i, w := range workloadsOf(t) {
		if w == nil || runs[runID(w)].LogicID == "" {
			continue
		}
		e, r := t.Entries[i].Event, runs[runID(w)]
		if run.IsActivation(e) && !t.RepeatsActivation(i) {
			countActivation(t, i, r.at(d, WorkloadNodes, w.Node.Name, w.Node.Role, w.Node.ID))
		}
		if t.Entries[i].Counted {
			model, costed := rollup.UsageLabels(*e.Usage)
			r.at(d, WorkloadUsage, cmp.Or(w.Node.Name, r.nodeNames[w.Node.ID]), model, costed).AddUsage(*e.Usage)
		}
	}
	for _, r := range runs {
		if r.LogicID != "" {
			d.addRun(r)
		}
	}
}

func (d *Digest) addRun(r *workloadRun) {
	d.add(WorkloadTag(r.LogicID, ""))
	d.add(WorkloadTag(r.LogicID, r.DeploymentID))
	counts := r.at(d, WorkloadRuns, r.ID, r.Name, r.Version)
	counts[rollup.Count]++
	if r.failed {
		counts[rollup.Failures]++
	}
	counts.Observe(r.end.Sub(r.start))
	for _, node := range r.Nodes {
		r.at(d, WorkloadNodes, node.Name, node.Role, node.ID)[declared]++
	}
	for _, edge := range r.Edges {
		r.at(d, WorkloadEdges, edge.Source, edge.Target, "")[rollup.Count]++
	}
}

func countActivation(t *run.Run, i int, counts rollup.Counts) {
	head := t.Entries[i].Head
	e, step := t.Entries[i].Event, &t.Entries[head]
	counts[rollup.Count]++
	if t.StepFailed(head) {
		counts[rollup.Failures]++
	}
	if e.HasDuration {
		counts.Observe(e.Duration)
	} else if head != i {
		counts.Observe(time.Duration(step.To-step.From) * time.Microsecond)
	}
}

// workloadsOf says of each event which run and node it is part of: its own, or that of the step around it.
func workloadsOf(t *run.Run) []*facts.Workload {
	workloads := make([]*facts.Workload, len(t.Entries))
	for _, i := range t.Downward {
		entry := &t.Entries[i]
		workloads[i] = entry.Event.Workload
		if workloads[i] == nil && entry.Within != run.None {
			workloads[i] = workloads[entry.Within]
		}
	}
	return workloads
}
