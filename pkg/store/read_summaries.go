package store

import (
	"context"
	"fmt"
	"strings"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
)

// Status says how the tasks of a session or a workflow stand.
type Status string

// The statuses. A stalled one is running, but nothing has arrived for 15 minutes.
const (
	Running   Status = "running"
	Stalled   Status = "stalled"
	Completed Status = "completed"
	Failed    Status = "failed"
)

// Statuses lists the statuses.
var Statuses = []Status{Running, Stalled, Completed, Failed}

// StatusColumn is the status of a row of sessions or workflows.
const StatusColumn = `CASE
	WHEN tasks_ended > 0 AND tasks_ended >= tasks_created THEN CASE WHEN ended_failed THEN 'failed' ELSE 'completed' END
	WHEN heard_at <= now() - interval '15 minutes' THEN 'stalled'
	ELSE 'running' END`

// Summary is what sessions and workflows both say about their events.
type Summary struct {
	ID, Tenant, Source     string
	Status                 Status
	EventCount, ErrorCount int64
	// StartedText and UpdatedText are the earliest and latest time, as the sender wrote them.
	StartedText, UpdatedText string
	// Started is the place of the earliest event, and Active that of the summary in its list.
	Started, Active Place
}

const summaryColumns = `id, tenant, source, ` + StatusColumn + `, event_count, error_count,
	started_text, updated_text, started_at, started_seq, active_at, seq`

func (s *Summary) fields() []any {
	return []any{
		&s.ID, &s.Tenant, &s.Source, (*string)(&s.Status), &s.EventCount, &s.ErrorCount,
		&s.StartedText, &s.UpdatedText, &s.Started.Time, &s.Started.Seq, &s.Active.Time, &s.Active.Seq,
	}
}

// Session is the summary of a session.
type Session struct {
	Summary
	TraceID string
	// ParentID and Role are "" if no event has given one.
	ParentID string
	Role     aep.Role
}

const selectSessions = `SELECT ` + summaryColumns + `, trace_id, coalesce(parent_id, ''), coalesce(role, '') FROM sessions`

func (s *Session) fields() []any {
	return append(s.Summary.fields(), &s.TraceID, &s.ParentID, (*string)(&s.Role))
}

// Workflow is the summary of a trace.
type Workflow struct {
	Summary
	SessionCount int64
}

const selectWorkflows = `SELECT ` + summaryColumns + `,
	(SELECT count(*) FROM workflow_sessions m WHERE m.tenant = w.tenant AND m.trace_id = w.id) FROM workflows w`

func (w *Workflow) fields() []any { return append(w.Summary.fields(), &w.SessionCount) }

// Listing chooses a page of sessions or workflows, newest activity first.
type Listing struct {
	// Tenant may be record.AllTenants.
	Tenant string
	// Source and Status let everything through while they are empty.
	Source string
	Status Status
	// Started is AllTime, or when the earliest event must lie.
	Started Window
	// After is the Active place of the last item of the page before, if any.
	After *Place
	Limit int
}

// clauses is everything after FROM, with one more condition of the caller's.
func (l Listing) clauses(args *arguments, condition string) string {
	after := Place{Time: AllTime.Until}
	if l.After != nil {
		after = *l.After
	}
	where := []string{condition, fmt.Sprintf("started_at >= %s AND started_at < %s", args.add(l.Started.Since), args.add(l.Started.Until))}
	if l.Source != "" {
		where = append(where, "source = "+args.add(l.Source))
	}
	if l.Status != "" {
		where = append(where, StatusColumn+" = "+args.add(string(l.Status)))
	}
	place, order := args.add(after.Time)+", "+args.add(after.Seq), "active_at DESC, seq DESC"
	if l.Tenant == record.AllTenants {
		where = append(where, "(active_at, seq) < ("+place+")")
	} else {
		// With "tenant =", the index of all tenants would also give this order.
		where = append(where, fmt.Sprintf("tenant >= %[1]s AND (tenant, active_at, seq) < (%[1]s, %[2]s)", args.add(l.Tenant), place))
		order = "tenant DESC, " + order
	}
	return " WHERE " + strings.Join(where, " AND ") + " ORDER BY " + order + " LIMIT " + args.add(l.Limit)
}

// Sessions returns a page of the sessions that have a role, or of all if it is "".
func (s *Store) Sessions(ctx context.Context, l Listing, role aep.Role) ([]Session, error) {
	var args arguments
	condition := "true"
	if role != "" {
		condition = "role = " + args.add(string(role))
	}
	sql := selectSessions + l.clauses(&args, condition)
	return ReadAll(ctx, s, Lookup, sql, args, (*Session).fields)
}

// Workflows returns a page of workflows.
func (s *Store) Workflows(ctx context.Context, l Listing) ([]Workflow, error) {
	var args arguments
	sql := selectWorkflows + l.clauses(&args, "true")
	return ReadAll(ctx, s, Lookup, sql, args, (*Workflow).fields)
}

// AmbiguousError means that an id was looked up in record.AllTenants, and several have it.
type AmbiguousError struct {
	// Tenants are the first hundred of them.
	Tenants []string
}

func (e *AmbiguousError) Error() string { return "several tenants have this id" }

// Session returns one session, or ErrNotFound or *AmbiguousError.
func (s *Store) Session(ctx context.Context, tenant, id string) (Session, error) {
	return readOne(ctx, s, selectSessions, tenant, id, (*Session).fields)
}

// Workflow returns one workflow, or ErrNotFound or *AmbiguousError.
func (s *Store) Workflow(ctx context.Context, tenant, id string) (Workflow, error) {
	return readOne(ctx, s, selectWorkflows, tenant, id, (*Workflow).fields)
}

func (s Summary) owner() string { return s.Tenant }

func readOne[T interface{ owner() string }](ctx context.Context, s *Store, from, tenant, id string, fields func(*T) []any) (one T, err error) {
	args := arguments{id}
	sql := from + " WHERE " + args.ofTenant(tenant) + " AND " + byIndexOn("id", "$1") + ", tenant LIMIT 100"
	found, err := ReadAll(ctx, s, Lookup, sql, args, fields)
	switch {
	case err != nil:
		return one, err
	case len(found) == 0:
		return one, ErrNotFound
	case len(found) == 1:
		return found[0], nil
	}
	ambiguous := &AmbiguousError{}
	for _, item := range found {
		ambiguous.Tenants = append(ambiguous.Tenants, item.owner())
	}
	return one, ambiguous
}
