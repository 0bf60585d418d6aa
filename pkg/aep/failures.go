package aep

import (
	"cmp"
	"context"
	"iter"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// FailureKind says what a FailureGroup has.
type FailureKind string

// The kinds. A loop is three or more calls to one tool with the same arguments, and a block is a policy's.
const (
	KindError FailureKind = "error"
	KindLoop  FailureKind = "loop"
	KindBlock FailureKind = "block"
)

// FailureKinds lists them.
var FailureKinds = []FailureKind{KindError, KindLoop, KindBlock}

// FailureState says what has been done about a FailureGroup.
type FailureState string

// The states. A resolved group that happens again is FailureReturned, which counts as open too. FailureAny is only for lists.
const (
	FailureOpen     FailureState = "open"
	FailureReturned FailureState = "returned"
	FailureResolved FailureState = "resolved"
	FailureIgnored  FailureState = "ignored"
	FailureAny      FailureState = "all"
)

// FailureStates lists those that a list can be asked for.
var FailureStates = []FailureState{FailureOpen, FailureReturned, FailureResolved, FailureIgnored, FailureAny}

// FailureSort says which groups come first.
type FailureSort string

// The orders, each highest or latest first.
const (
	ByCount     FailureSort = "count"
	ByUsers     FailureSort = "users"
	ByLastSeen  FailureSort = "last_seen"
	ByFirstSeen FailureSort = "first_seen"
)

// FailureSorts lists them.
var FailureSorts = []FailureSort{ByCount, ByUsers, ByLastSeen, ByFirstSeen}

// Masked stands in a group's message for a part that varies.
const Masked = "<*>"

// FailureGroup is the failures of one agent's step whose errors differ only in numbers, ids, dates, paths or quoted values.
type FailureGroup struct {
	// ID chooses the group's runs, as Filter.Failure.
	ID     string      `json:"id"`
	Tenant string      `json:"tenant_id"`
	Kind   FailureKind `json:"kind"`
	Agent  string      `json:"agent"`
	Step   string      `json:"step"`
	// Type is the exception's class, or the policy that blocked. Like Step and Message, it may be empty.
	Type    string `json:"type"`
	Message string `json:"message"`

	// These are of the window and the filter. FailedRuns are those that failed by it.
	Count      int64 `json:"count"`
	Runs       int64 `json:"runs"`
	Users      int64 `json:"users"`
	Recovered  int64 `json:"recovered"`
	FailedRuns int64 `json:"failed_runs"`
	Trend      Trend `json:"trend"`
	// Releases has the five with the most.
	Releases []ReleaseCount   `json:"releases"`
	Examples []FailureExample `json:"examples"`
	// Covered is zero if no window was given.
	Covered Covered `json:"covered,omitzero"`

	// The rest are of all that is stored. BeganIn is the release of the first, if that had one.
	FirstSeen time.Time    `json:"first_seen"`
	LastSeen  time.Time    `json:"last_seen"`
	BeganIn   string       `json:"began_in,omitempty"`
	State     FailureState `json:"state"`
	// MarkedAt and MarkedBy say who resolved or ignored it.
	MarkedAt   time.Time `json:"marked_at,omitzero"`
	MarkedBy   string    `json:"marked_by,omitempty"`
	ReturnedAt time.Time `json:"returned_at,omitzero"`
	ReturnedIn string    `json:"returned_in,omitempty"`
}

// Title says in one line what the group is.
func (g FailureGroup) Title() string {
	switch {
	case g.Kind == KindLoop:
		return "Called again and again with the same arguments"
	case g.Type == "" || strings.Contains(g.Message, g.Type):
		return cmp.Or(g.Message, "No message")
	case g.Message == "":
		return g.Type
	}
	return g.Type + ": " + g.Message
}

// Trend is counts over equal spans of time, oldest first.
type Trend struct {
	Start       time.Time `json:"start"`
	StepSeconds int64     `json:"step_seconds"`
	Counts      []int64   `json:"counts"`
}

// ReleaseCount is how many of a group were in one release.
type ReleaseCount struct {
	Release string `json:"release"`
	Count   int64  `json:"count"`
}

// FailureExample is a run that has one of a group.
type FailureExample struct {
	TraceID   string    `json:"trace_id"`
	StartedAt time.Time `json:"started_at"`
	Status    Status    `json:"status"`
	Input     string    `json:"input,omitempty"`
	UserID    string    `json:"user_id,omitempty"`
	Release   string    `json:"release,omitempty"`
	// EventID and Error, which is not masked, are given only for a group that is asked for by its id.
	EventID string `json:"event_id,omitempty"`
	Error   string `json:"error,omitempty"`
}

// FailureQuery chooses groups. The zero value is the open errors of all time, the most frequent first.
type FailureQuery struct {
	Filter
	// Since and Until are widened to whole hours.
	Since, Until time.Time
	Kind         FailureKind
	State        FailureState
	// BeganIn is a release.
	BeganIn string
	Sort    FailureSort
	// PageSize is how many are fetched at a time, not a limit: for that, leave the loop.
	PageSize int
}

// Query gives the parameters of GET /failures.
func (q FailureQuery) Query() url.Values {
	return q.AddTo(queryOf("since", bound(q.Since), "until", bound(q.Until), "kind", string(q.Kind), "state", string(q.State),
		"began_in", q.BeganIn, "sort", string(q.Sort), "limit", pageSize(q.PageSize, 20)))
}

// Failures yields groups of failures.
func (c *Client) Failures(ctx context.Context, q FailureQuery) iter.Seq2[FailureGroup, error] {
	return pages[FailureGroup](ctx, c, "failures", get("/failures", q.Query()))
}

// Failure returns one group, with more examples. Of the query, only the filter and the window apply.
func (c *Client) Failure(ctx context.Context, id string, q FailureQuery) (FailureGroup, error) {
	return getJSON[FailureGroup](ctx, c, getByID("/failures/", id, "", q.AddTo(Window{q.Since, q.Until}.Query())))
}

// MarkFailure resolves, ignores or reopens a group, and returns it without examples. The key needs both scopes.
func (c *Client) MarkFailure(ctx context.Context, id string, state FailureState) (group FailureGroup, err error) {
	err = c.Do(ctx, http.MethodPatch, "/failures/"+url.PathEscape(id), nil, map[string]FailureState{"state": state}, &group)
	return group, err
}
