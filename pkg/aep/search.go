package aep

import (
	"context"
	"iter"
	"net/url"
	"time"
)

// SearchFilter selects events across sessions. Zero fields select everything.
type SearchFilter struct {
	// Text is found in the id, type, causation id and payload, ignoring case.
	Text         string
	Type         Type
	Source, Tool string
	// Labels are each written name=value.
	Labels       []string
	Since, Until time.Time
	// Runs are those to search in. Its Source and Tool count as the fields above.
	Runs Filter
	// PageSize is how many are fetched at a time, not a limit: for that, leave the loop.
	PageSize int
}

// Query gives the filter as the parameters of GET /search.
func (f SearchFilter) Query() url.Values {
	query := queryOf("q", f.Text, "type", string(f.Type), "source", f.Source, "tool", f.Tool,
		"since", bound(f.Since), "until", bound(f.Until), "limit", pageSize(f.PageSize, 100))
	query["label"] = f.Labels
	return f.Runs.AddTo(query)
}

// SearchResult is an event that a search found.
type SearchResult struct {
	Tenant     string      `json:"tenant_id"`
	ReceivedAt string      `json:"received_at"`
	Event      StoredEvent `json:"event"`
	// Match is the decoded text around the first hit, on one line. It is empty if no Text was asked for.
	Match   string  `json:"match"`
	MatchAt MatchAt `json:"match_at"`
}

// MatchAt says where a search found its text.
type MatchAt struct {
	// Field is the path in the event, such as payload.error.
	Field string `json:"field"`
	// Start and End mark the hit in []rune(Match).
	Start int `json:"start"`
	End   int `json:"end"`
}

// Search yields the events that pass a filter, newest arrival first. It goes on
// through all that is stored unless the loop is left or ctx ends.
func (c *Client) Search(ctx context.Context, filter SearchFilter) iter.Seq2[SearchResult, error] {
	return pages[SearchResult](ctx, c, "results", get("/search", filter.Query()))
}
