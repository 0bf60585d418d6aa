package aep

import (
	"context"
	"iter"
)

// User sums up the runs that were made for one user.
type User struct {
	ID         string `json:"user_id"`
	TenantID   string `json:"tenant_id"`
	Runs       int64  `json:"runs"`
	FailedRuns int64  `json:"failed_runs"`
	ErrorCount int64  `json:"error_count"`
	Tokens     int64  `json:"total_tokens"`
	// CostUSD is nil if no call has a price.
	CostUSD   *float64 `json:"cost_usd"`
	FirstSeen string   `json:"first_seen"`
	LastSeen  string   `json:"last_seen"`
	// Scores are those of the latest 200 of these runs, and of their conversations.
	Scores []ScoreSum `json:"scores"`
}

// The orders that only users have. SortFailures goes by failed runs.
const (
	SortRuns     Sort = "runs"
	SortFailures Sort = "failures"
)

// UserSorts lists all the orders of users.
var UserSorts = []Sort{SortTime, SortRuns, SortFailures, SortErrors, SortCost, SortTokens}

// Users lists the users of the chosen runs, most recently active first unless the filter has a Sort.
func (c *Client) Users(ctx context.Context, filter ListFilter) iter.Seq2[User, error] {
	return pages[User](ctx, c, "users", get("/users", filter.query()))
}
