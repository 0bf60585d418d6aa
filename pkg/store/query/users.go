package query

import (
	"context"
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// userSorts has the measures that the index of users can give, each with the order that goes by it, if any.
var userSorts = map[string]aep.Sort{
	"count": aep.SortRuns, "failed_count": aep.SortFailures, "error_count": aep.SortErrors, "total_tokens": aep.SortTokens, "cost_usd": aep.SortCost,
	"failure_rate": "",
}

// readFirst reads at least the groups within the limit, and one more. The top users come from
// their index, since there may be more users than a query can hold.
func (r *reading) readFirst(ctx context.Context) error {
	sort := userSorts[r.measures[r.order.measure].name]
	indexed := !slices.ContainsFunc(r.measures, func(m measure) bool {
		_, has := userSorts[m.name]
		return !has
	})
	byUser := r.of == workflows && len(r.fields) == 1 && r.fields[0].name == userField && len(r.only) == 0 && r.buckets.none()
	if !byUser || !indexed || !r.order.highest || sort == "" {
		return r.of.read(r, ctx)
	}
	tenants, err := store.TenantsInView(ctx, r.db, r.tenant)
	if err != nil {
		return err
	}
	if len(tenants) > 1 { // whose users of one name are one group
		return r.of.read(r, ctx)
	}
	users, err := r.summaries.TopUsers(ctx, summaries.Choice{Tenant: r.tenant, Filter: r.filter, Started: r.window}, sort, nil, r.limit+1)
	for _, u := range users {
		g := &Group{Keys: []string{u.ID}, Count: u.Runs, Failed: u.FailedRuns, Errors: u.Errors}
		if u.Tokens > 0 || u.Cost > 0 {
			g.Usage = usage.Tally{{Calls: 1, Tokens: usage.Tokens{Input: u.Tokens}, NanoUSD: u.Cost, HasCost: u.Cost > 0}}
		}
		if g.Usage != nil || r.needs != needUsage {
			r.sums.groups = append(r.sums.groups, g)
		}
	}
	return err
}
