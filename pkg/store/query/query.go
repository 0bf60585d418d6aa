// Package query answers an aep.Query: some measures of runs, steps, scores or blocks, by some fields and by time.
//
// Whole hours come from the rollups if those have the query's fields and can apply its filter. The rest comes from the
// rows and shares of the chosen runs, and from the events of the few that cross the edge of a bucket. All of it is added to the same sums.
package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/reports"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// Store answers queries.
type Store struct {
	db        *store.Store
	prices    *usage.Prices
	reports   *reports.Store
	summaries *summaries.Store
}

// New returns the queries of a database.
func New(db *store.Store, prices *usage.Prices) *Store {
	return &Store{db, prices, reports.New(db), summaries.New(db)}
}

// LimitError says, in sentences for the caller, that a query asks for too much.
type LimitError struct{ Message string }

func (e *LimitError) Error() string { return e.Message }

// maxTime is below the store's own limit for one statement, which would be taken for an outage.
const maxTime = 15 * time.Second

var errTooSlow = &LimitError{fmt.Sprintf("This query takes more than %.0f s. Ask for a shorter window, or choose fewer runs. Queries of any length are quick if they "+
	"filter only by environment and release, and group by name, status, agent or model, or steps by tool, in whole hours.", maxTime.Seconds())}

// Result is the first rows of an answer. Truncated says that there are more.
type Result struct {
	Rows      []Row
	Truncated bool
}

// Row is the measures of one group. Bucket is when its time begins, if the plan has buckets.
type Row struct {
	Bucket time.Time
	// Keys and Values are in the order of the plan's Fields and Measures. "" and nil stand for none.
	Keys   []string
	Values []*float64
}

// Run answers a query for a tenant, or record.AllTenants. A plan with no fields and no buckets gives one row, whatever is stored.
func (s *Store) Run(ctx context.Context, tenant string, p *Plan) (Result, error) {
	groups, err := s.groups(ctx, tenant, p, (*reading).readFirst)
	if err != nil {
		return Result{}, err
	}
	if len(groups) == 0 && len(p.fields) == 0 && p.buckets.none() {
		groups = []*Group{{}}
	}
	ranks := make([]rank, len(groups))
	for i, g := range groups {
		ranks[i] = rank{g, p.measures[p.order.measure].value(s.figuresOf(g))}
	}
	slices.SortFunc(ranks, p.order.compare)

	result := Result{Truncated: len(groups) > p.limit}
	for _, r := range ranks[:min(len(ranks), p.limit)] {
		figures := s.figuresOf(r.Group)
		values := store.Column(p.measures, func(m measure) *float64 { return m.value(figures) })
		result.Rows = append(result.Rows, Row{r.Bucket, r.Keys, values})
	}
	return result, nil
}

// Groups returns the sums that a plan's measures are made of, in no order and without its limit.
func (s *Store) Groups(ctx context.Context, tenant string, p *Plan) ([]*Group, error) {
	return s.groups(ctx, tenant, p, p.of.read)
}

func (s *Store) groups(ctx context.Context, tenant string, p *Plan, read func(*reading, context.Context) error) ([]*Group, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxTime, errTooSlow)
	defer cancel()
	r := &reading{Store: s, Plan: p, tenant: tenant, sums: newSums(ctx, p, s.prices)}
	if p.window.Empty() {
		return nil, nil
	}
	if err := read(r, ctx); err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return r.sums.groups, nil
}

// reading is one answer in the making.
type reading struct {
	*Store
	*Plan
	tenant string
	sums   *sums
}
