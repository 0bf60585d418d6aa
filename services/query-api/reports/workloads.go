package reports

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/reports"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

// runsJSON describes runs of a workload, or of one of its nodes.
type runsJSON struct {
	Runs     int64           `json:"runs"`
	Failures int64           `json:"failures"`
	Latency  *rollup.Latency `json:"latency_ms"`
	Usage    *usage.Report   `json:"usage,omitzero"`
}

func (s routes) newRunsJSON(counts rollup.Counts, tally usage.Tally) runsJSON {
	return runsJSON{counts[rollup.Count], counts[rollup.Failures], counts.Latency(), s.Prices.Report(tally)}
}

type workloadJSON struct {
	TenantID   string  `json:"tenant_id"`
	LogicID    string  `json:"logic_id"`
	WorkloadID *string `json:"workload_id"`
	Name       *string `json:"name"`
	Version    *string `json:"version"`
}

type deploymentJSON struct {
	workloadJSON
	DeploymentID *string `json:"deployment_id"`
	LastRunHour  string  `json:"last_run_hour"`
	runsJSON
}

type workloadNodeJSON struct {
	Name   string  `json:"name"`
	Role   *string `json:"role"`
	SpecID *string `json:"nodespec_id"`
	runsJSON
}

type workloadEdgeJSON struct {
	Source string `json:"source"`
	Target string `json:"target"`
}

type deploymentKey struct{ tenant, logicID, deploymentID string }

// deployment sums the runs of one Logic ID in one deployment.
type deployment struct {
	deploymentKey
	id, name, version string
	last              rollup.Hour
	counts            rollup.Counts
	// usage is by the name of the node, and "" is outside any.
	usage map[string]usage.Tally
}

func (d *deployment) total() (total usage.Tally) {
	for _, tally := range d.usage {
		total.Add(tally...)
	}
	return total
}

func (d *deployment) workload() workloadJSON {
	return workloadJSON{d.tenant, d.logicID, api.OrNull(d.id), api.OrNull(d.name), api.OrNull(d.version)}
}

func (s routes) newDeploymentsJSON(deployments []*deployment) (list []deploymentJSON) {
	for _, d := range deployments {
		list = append(list, deploymentJSON{d.workload(), api.OrNull(d.deploymentID), eventjson.Timestamp(d.last.Time()), s.newRunsJSON(d.counts, d.total())})
	}
	return list
}

// deployments returns those that a query's window and labels choose, the last to run first.
func (s routes) deployments(ctx context.Context, q reports.Query) ([]*deployment, error) {
	found := map[deploymentKey]*deployment{}
	q.Series = digest.WorkloadRuns
	if err := s.Reports.EachCell(ctx, q, func(tenant string, cell rollup.Cell) rollup.Counts {
		l := cell.Labels
		key := deploymentKey{tenant, l[0], l[1]}
		if found[key] == nil {
			found[key] = &deployment{deploymentKey: key, last: cell.Hour, counts: rollup.Counts{}, usage: map[string]usage.Tally{}}
		}
		d := found[key]
		d.id, d.name, d.version, d.last = max(d.id, l[2]), max(d.name, l[3]), max(d.version, l[4]), max(d.last, cell.Hour)
		return d.counts
	}); err != nil {
		return nil, err
	}
	q.Series = digest.WorkloadUsage
	sums, err := s.Reports.Sums(ctx, q)
	for group, counts := range sums {
		l := group.Labels
		if d := found[deploymentKey{group.Tenant, l[0], l[1]}]; d != nil {
			tally := d.usage[l[2]]
			tally.Add(s.Prices.Coarsen(counts.Usage(l[3], l[4])))
			d.usage[l[2]] = tally
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b *deployment) int {
		return cmp.Or(cmp.Compare(b.last, a.last), cmp.Compare(a.name, b.name), cmp.Compare(a.version, b.version),
			cmp.Compare(a.logicID, b.logicID), cmp.Compare(a.deploymentID, b.deploymentID), cmp.Compare(a.tenant, b.tenant))
	}), err
}

func (s routes) listWorkloads(c *gin.Context, p *api.Params) error {
	q := reports.Query{Tenant: p.Tenant, Window: p.Window(), Labels: rollup.Labels{p.ID("logic_id"), p.ID("deployment_id")}}
	q.Filter = p.Filter("name", "logic_id", "deployment_id")
	name, limit := p.ID("name"), p.Limit(api.MaxPageSize, api.MaxLimit)
	upToDate, err := s.BeginReport(c, p)
	if err != nil {
		return err
	}
	deployments, err := s.deployments(c.Request.Context(), q)
	if err != nil {
		return api.StoreFailure(err)
	}
	deployments = slices.DeleteFunc(deployments, func(d *deployment) bool { return name != "" && d.name != name })
	return httpapi.JSON(c, http.StatusOK, struct {
		Workloads []deploymentJSON `json:"workloads"`
		Total     int              `json:"total"`
		UpToDate  bool             `json:"up_to_date"`
		Covered   aep.Covered      `json:"covered"`
	}{s.newDeploymentsJSON(deployments[:min(limit, len(deployments))]), len(deployments), upToDate, q.Window.Widen(time.Hour).Covered()})
}

func (s routes) getWorkload(c *gin.Context, p *api.Params) error {
	q := reports.Query{Tenant: p.Tenant, Window: p.Window(), Labels: rollup.Labels{p.PathID("logicId"), p.ID("deployment_id")}}
	q.Filter = p.Filter("deployment_id")
	upToDate, err := s.BeginReport(c, p)
	if err != nil {
		return err
	}
	deployments, err := s.deployments(c.Request.Context(), q)
	if err != nil {
		return api.StoreFailure(err)
	}
	if len(deployments) == 0 {
		return httpapi.NewError(http.StatusNotFound, "Workload not found").With("logic_id", q.Labels[0]).With("up_to_date", upToDate)
	}
	tenants, counts := map[string]bool{}, rollup.Counts{}
	var total usage.Tally
	for _, d := range deployments {
		tenants[d.tenant] = true
		counts.Add(d.counts, 1)
		total.Add(d.total()...)
	}
	if len(tenants) > 1 {
		return api.StoreFailure(&summaries.AmbiguousError{Tenants: slices.Sorted(maps.Keys(tenants))})
	}
	q.Tenant = deployments[0].tenant
	nodes, err := s.workloadNodes(c.Request.Context(), q, deployments)
	if err != nil {
		return api.StoreFailure(err)
	}
	edges, err := s.workloadEdges(c.Request.Context(), q)
	if err != nil {
		return api.StoreFailure(err)
	}
	return httpapi.JSON(c, http.StatusOK, struct {
		workloadJSON
		runsJSON
		Deployments []deploymentJSON   `json:"deployments"`
		Nodes       []workloadNodeJSON `json:"nodes"`
		Edges       []workloadEdgeJSON `json:"edges"`
		UpToDate    bool               `json:"up_to_date"`
		Covered     aep.Covered        `json:"covered"`
	}{deployments[0].workload(), s.newRunsJSON(counts, total), s.newDeploymentsJSON(deployments), nodes, edges, upToDate, q.Window.Widen(time.Hour).Covered()})
}

// workloadNodes are in order of name, which is what two versions have in common.
func (s routes) workloadNodes(ctx context.Context, q reports.Query, deployments []*deployment) (list []workloadNodeJSON, err error) {
	type node struct {
		role, id string
		counts   rollup.Counts
	}
	nodes := map[string]node{}
	q.Series = digest.WorkloadNodes
	err = s.Reports.EachCell(ctx, q, func(_ string, cell rollup.Cell) rollup.Counts {
		l := cell.Labels
		n := nodes[l[2]]
		if n.counts == nil {
			n.counts = rollup.Counts{}
		}
		nodes[l[2]] = node{max(n.role, l[3]), max(n.id, l[4]), n.counts}
		return n.counts
	})
	for _, name := range slices.Sorted(maps.Keys(nodes)) {
		var tally usage.Tally
		for _, d := range deployments {
			tally.Add(d.usage[name]...)
		}
		n := nodes[name]
		list = append(list, workloadNodeJSON{name, api.OrNull(n.role), api.OrNull(n.id), s.newRunsJSON(n.counts, tally)})
	}
	return list, err
}

func (s routes) workloadEdges(ctx context.Context, q reports.Query) ([]workloadEdgeJSON, error) {
	edges := map[workloadEdgeJSON]bool{}
	q.Series = digest.WorkloadEdges
	err := s.Reports.EachCell(ctx, q, func(_ string, cell rollup.Cell) rollup.Counts {
		edges[workloadEdgeJSON{cell.Labels[2], cell.Labels[3]}] = true
		return nil
	})
	return slices.SortedFunc(maps.Keys(edges), func(a, b workloadEdgeJSON) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Target, b.Target))
	}), err
}
