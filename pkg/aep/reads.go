package aep

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// ListFilter selects sessions or workflows. Zero fields select everything.
type ListFilter struct {
	Source string
	// Role is for sessions only.
	Role   Role
	Status Status
	// Runs chooses workflows, or the sessions that have events in them.
	Runs Filter
	// Sort is for workflows and users.
	Sort Sort
	// Since and Until bound the start. Until is exclusive.
	Since, Until time.Time
	// PageSize is how many are fetched at a time, not a limit: for that, leave the loop.
	PageSize int
}

func (f ListFilter) query() url.Values {
	return f.Runs.AddTo(queryOf("source", f.Source, "role", string(f.Role), "status", string(f.Status), "sort", string(f.Sort),
		"since", bound(f.Since), "until", bound(f.Until), "limit", pageSize(f.PageSize, 200)))
}

// Sort is the order of a list. The highest or latest come first.
type Sort string

// The orders of workflows. By time is the default.
const (
	SortTime     Sort = "time"
	SortDuration Sort = "duration"
	SortCost     Sort = "cost"
	SortTokens   Sort = "tokens"
	SortErrors   Sort = "errors"
)

// WorkflowSorts lists them.
var WorkflowSorts = []Sort{SortTime, SortDuration, SortCost, SortTokens, SortErrors}

// EventFilter selects a session's events. Zero fields select everything.
type EventFilter struct {
	Type Type
	Role Role
	// Search finds text in the id, type, causation id and payload, ignoring case.
	Search string
	// PageSize is how many are fetched at a time, not a limit: for that, leave the loop.
	PageSize int
}

func (f EventFilter) query(more ...string) url.Values {
	return queryOf(append(more, "type", string(f.Type), "role", string(f.Role), "q", f.Search)...)
}

// Window is a span of time. Until is exclusive, and a zero end is open.
type Window struct{ Since, Until time.Time }

// Query gives the window as the parameters since and until, for Client.Do.
func (w Window) Query() url.Values { return queryOf("since", bound(w.Since), "until", bound(w.Until)) }

// Covered is the time that some figures really cover: the whole hours of UTC around the window that was asked for. An open end is nil.
type Covered struct {
	Since *time.Time `json:"since"`
	Until *time.Time `json:"until"`
}

// Format is the form of an export.
type Format string

// The forms of an export.
const (
	FormatJSON Format = "json"
	FormatCSV  Format = "csv"
)

// Sessions lists sessions, most recently active first. Like every iterator of
// this package, it ends after an error.
func (c *Client) Sessions(ctx context.Context, filter ListFilter) iter.Seq2[Session, error] {
	return pages[Session](ctx, c, "sessions", get("/sessions", filter.query()))
}

// Session returns one session's summary.
func (c *Client) Session(ctx context.Context, id string) (Session, error) {
	return getJSON[Session](ctx, c, getByID("/sessions/", id, "", url.Values{}))
}

// Events lists a session's events by time. An unknown session has none.
func (c *Client) Events(ctx context.Context, sessionID string, filter EventFilter) iter.Seq2[StoredEvent, error] {
	query := filter.query("limit", pageSize(filter.PageSize, 500))
	return pages[StoredEvent](ctx, c, "events", getByID("/sessions/", sessionID, "/events", query))
}

// Tree returns a session and its descendants.
func (c *Client) Tree(ctx context.Context, sessionID string) (Node, error) {
	return getJSON[Node](ctx, c, getByID("/sessions/", sessionID, "/tree", url.Values{}))
}

// Export streams a session's events as a file. The caller closes it. A download
// that breaks off gives an error from Read, never an early io.EOF.
func (c *Client) Export(ctx context.Context, sessionID string, format Format, filter EventFilter) (io.ReadCloser, error) {
	return c.download(ctx, getByID("/sessions/", sessionID, "/export", filter.query("format", string(format))))
}

// ExportTenant is Export for all of a tenant's events whose time is in a window,
// one a line, as they are stored.
func (c *Client) ExportTenant(ctx context.Context, window Window) (io.ReadCloser, error) {
	return c.ExportRuns(ctx, Filter{}, window)
}

// ExportRuns is ExportTenant for the events of some runs.
func (c *Client) ExportRuns(ctx context.Context, runs Filter, window Window) (io.ReadCloser, error) {
	return c.download(ctx, get("/export", runs.AddTo(window.Query())))
}

// Workflows lists workflows, most recently active first unless the filter has a Sort.
func (c *Client) Workflows(ctx context.Context, filter ListFilter) iter.Seq2[Workflow, error] {
	return pages[Workflow](ctx, c, "workflows", get("/workflows", filter.query()))
}

// Graph returns a trace's events, joined from cause to effect.
func (c *Client) Graph(ctx context.Context, traceID string) (Graph, error) {
	return getJSON[Graph](ctx, c, getByID("/workflows/", traceID, "/graph", url.Values{}))
}

// Metrics counts events, sessions and workflows.
func (c *Client) Metrics(ctx context.Context, window Window) (Metrics, error) {
	return getJSON[Metrics](ctx, c, get("/metrics", window.Query()))
}

// Rejections returns up to limit refused events, newest first; 100 if limit is 0.
func (c *Client) Rejections(ctx context.Context, limit int) ([]Rejection, error) {
	reply, err := getJSON[struct {
		Rejections []Rejection `json:"rejections"`
	}](ctx, c, get("/rejections", queryOf("limit", pageSize(limit, 100))))
	return reply.Rejections, err
}

// Health asks once, without retries. A server that reports a failed check
// gives a Health that is not OK, and no error.
func (c *Client) Health(ctx context.Context) (Health, error) {
	health, err := getJSON[Health](ctx, c, request{method: http.MethodGet, path: "/health", once: true})
	if refusal, ok := errors.AsType[*APIError](err); ok && json.Unmarshal(refusal.Body, &health) == nil && health.Checks != nil {
		return health, nil
	}
	return health, err
}

func get(path string, query url.Values) request {
	return request{method: http.MethodGet, path: path, query: query}
}

// getByID moves an id to the query if a proxy would rewrite it in a path.
func getByID(prefix, id, suffix string, query url.Values) request {
	if id == "" {
		return request{invalid: errors.New("the id is empty")}
	}
	if id == "." || id == ".." || strings.ContainsAny(id, `/\`) {
		query.Set("id", id)
		id = "-"
	}
	return get(prefix+url.PathEscape(id)+suffix, query)
}

// queryOf takes names and values in turn, and leaves out the empty values.
func queryOf(pairs ...string) url.Values {
	query := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	return query
}

func bound(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}

// pageSize keeps to the most that the server accepts as a limit.
func pageSize(size, unset int) string { return strconv.Itoa(min(cmp.Or(size, unset), 1000)) }

func pages[T any](ctx context.Context, c *Client, member string, first request) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for cursor := ""; ; {
			items, next, err := page[T](ctx, c, member, first, cursor)
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			cursor = next
			if cursor == "" {
				return
			}
		}
	}
}

func page[T any](ctx context.Context, c *Client, member string, r request, cursor string) (items []T, next string, err error) {
	query := queryOf("cursor", cursor)
	maps.Copy(query, r.query)
	r.query = query
	reply, err := getJSON[struct {
		Next    string                    `json:"next_cursor"`
		Members map[string]jsontext.Value `json:",embed"`
	}](ctx, c, r)
	if err == nil {
		err = strangeReply(json.Unmarshal(reply.Members[member], &items, readOptions))
	}
	return items, reply.Next, err
}
