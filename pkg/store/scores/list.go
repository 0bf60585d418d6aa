package scores

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/filter"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
)

// Choice chooses scores.
type Choice struct {
	// Tenant may be record.AllTenants.
	Tenant string
	// Filter chooses runs, and so their scores and those of their conversations.
	Filter filter.Filter
	// Window goes by the score's time. Zero is any time.
	Window store.Window
	// Name is the score's. It and TraceID let everything through while they are empty.
	Name, TraceID string
}

// Scored is a score with its run.
type Scored struct {
	record.Score
	// Run is nil if it has not come. For a conversation's score it is the conversation's latest chosen run.
	Run *summaries.Summary
}

const (
	// pageSize scores are read at a time, and then their runs.
	pageSize = 500
	// If a filter has fewer runs than fewRuns, the scores are found from those. Otherwise its runs are soon met among the newest scores.
	fewRuns = 5000
)

const (
	columns = `tenant, project, id, trace_id, step_id, coalesce(conversation, ''), name, value, is_boolean, coalesce(category, ''),
		comment, time, received_at, author, author_kind`
	onPage = `(time, tie) < (@time, @tie) AND time >= @since AND @name IN ('', name) ORDER BY time DESC, tie DESC LIMIT @limit`

	ofTenants = `SELECT ` + columns + ` FROM unnest(@tenants::text[]) t, LATERAL (SELECT * FROM scores WHERE tenant = t AND ` + onPage + `) s
		ORDER BY time DESC, tie DESC LIMIT @limit`
	ofSubjects = `SELECT ` + columns + ` FROM (
			SELECT * FROM scores WHERE trace_key = ANY (@runs)
			UNION ALL
			SELECT s.* FROM (
				SELECT tenant, conversation FROM summaries WHERE trace_key = ANY (@runs) AND @with_conversations
				UNION SELECT unnest(@tenants::text[]), @conversation::text
			) c, LATERAL (SELECT * FROM scores WHERE tenant = c.tenant AND conversation = c.conversation OFFSET 0) s
			OFFSET 0
		) s WHERE tenant = ANY (@tenants) AND ` + onPage
)

// row is a score as it is read.
type row struct {
	record.Score
	number    *float64
	isBoolean bool
}

func (r *row) fields() []any {
	return []any{
		&r.TenantID, &r.Project, &r.ID, &r.TraceID, &r.StepID, &r.ConversationID, &r.Name, &r.number, &r.isBoolean, &r.Category,
		&r.Comment, &r.Time, &r.Received, &r.Author, &r.AuthorKind,
	}
}

func (r row) scored() Scored {
	switch {
	case r.number == nil:
		r.Value, r.Category = r.Category, ""
	case r.isBoolean:
		r.Value = *r.number != 0
	default:
		r.Value = *r.number
	}
	return Scored{Score: r.Score}
}

// Each visits the chosen scores, newest first. Each is valid during the call, in which no connection is held.
func (s *Store) Each(ctx context.Context, c Choice, visit func(*Scored) error) error {
	return s.walk(ctx, c, nil, pageSize, visit)
}

var errEnough = errors.New("the page is full")

// List returns up to limit of the chosen scores, newest first, from after a place if that is not nil.
func (s *Store) List(ctx context.Context, c Choice, after *store.Place, limit int) (page []Scored, err error) {
	step := limit
	if !c.Filter.IsZero() {
		step = max(limit, pageSize)
	}
	err = s.walk(ctx, c, after, step, func(found *Scored) error {
		page = append(page, *found)
		if len(page) == limit {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return page, err
}

func (s *Store) walk(ctx context.Context, c Choice, after *store.Place, step int, visit func(*Scored) error) error {
	c.Window = cmp.Or(c.Window, store.AllTime)
	sql, args, err := s.plan(ctx, c)
	if err != nil {
		return err
	}
	from := store.Before(c.Window.Until)
	if after != nil && after.Compare(from) < 0 {
		from = *after
	}
	for {
		free := memory.MeterOf(ctx).Mark()
		args["time"], args["tie"], args["limit"] = from.Time, from.Seq, step
		rows, err := store.ReadAll(ctx, s.db, store.Survey, sql, []any{args}, (*row).fields)
		if err != nil || len(rows) == 0 {
			return err
		}
		page := store.Column(rows, row.scored)
		if err := s.findRuns(ctx, c, page); err != nil {
			return err
		}
		for i := range page {
			if !c.keeps(&page[i]) {
				continue
			}
			if err := visit(&page[i]); err != nil {
				return err
			}
		}
		if len(page) < step {
			return nil
		}
		from = PlaceOf(&page[step-1].Score)
		free()
	}
}

// keeps takes a score without a run only if the filter needs none to decide.
func (c Choice) keeps(s *Scored) bool {
	rest := c.Filter
	if rest.Conversation == s.ConversationID {
		rest.Conversation = ""
	}
	return s.Run != nil || rest.IsZero()
}

// plan returns the statement for a page of scores, among which are all the chosen ones.
func (s *Store) plan(ctx context.Context, c Choice) (sql string, args pgx.NamedArgs, err error) {
	tenants, err := s.tenantsInView(ctx, c.Tenant)
	if err != nil {
		return "", nil, err
	}
	args = pgx.NamedArgs{"tenants": tenants, "since": c.Window.Since, "name": c.Name, "with_conversations": false, "conversation": ""}
	if c.TraceID != "" {
		args["runs"] = store.Column(tenants, func(tenant string) record.Key { return record.TraceKey(tenant, c.TraceID) })
		return ofSubjects, args, nil
	}
	runs, few, err := summaries.New(s.db).Candidates(ctx, summaries.Choice{Tenant: c.Tenant, Filter: c.Filter}, fewRuns)
	if err != nil || !few {
		return ofTenants, args, err
	}
	args["runs"], args["with_conversations"], args["conversation"] = runs, true, c.Filter.Conversation
	return ofSubjects, args, nil
}

// tenantsInView is store.TenantsInView for tenants that have scores, with events or without.
func (s *Store) tenantsInView(ctx context.Context, tenant string) ([]string, error) {
	if tenant != record.AllTenants {
		return []string{tenant}, nil
	}
	return store.ReadAll(ctx, s.db, store.Lookup, `
		WITH RECURSIVE found (tenant) AS (
			SELECT min(tenant) FROM scores
			UNION ALL
			SELECT (SELECT min(tenant) FROM scores WHERE tenant > found.tenant) FROM found WHERE tenant IS NOT NULL
		)
		SELECT tenant FROM found WHERE tenant IS NOT NULL`, nil, store.Only[string])
}

// findRuns gives each score its run, if that is chosen.
func (s *Store) findRuns(ctx context.Context, c Choice, page []Scored) error {
	var keys []record.Key
	conversations := map[record.Key]*Scored{}
	for i := range page {
		if page[i].TraceID != "" {
			keys = append(keys, page[i].Subject())
		} else {
			conversations[page[i].Subject()] = &page[i]
		}
	}
	found := map[record.Key]*summaries.Summary{}
	choice := summaries.Choice{Tenant: c.Tenant, Filter: c.Filter}
	// The latest run of a conversation nearly always decides. Each round goes further back for those that have none yet.
	for from, count := 0, 1; ; from, count = from+count, 4*count {
		more, err := s.runsOf(ctx, slices.Collect(maps.Values(conversations)), from, count)
		keys = append(keys, more...)
		if err != nil {
			return err
		}
		if len(keys) == 0 {
			break
		}
		runs, err := summaries.New(s.db).Among(ctx, choice, keys)
		if err != nil {
			return err
		}
		slices.SortFunc(runs, func(a, b summaries.Summary) int { return b.Active.Compare(a.Active) })
		for i := range runs {
			found[runs[i].TraceKey] = &runs[i]
			conversation := record.ConversationKey(runs[i].Tenant, runs[i].Reading.Conversation)
			if conversations[conversation] != nil && slices.Contains(more, runs[i].TraceKey) {
				found[conversation] = &runs[i]
				delete(conversations, conversation)
			}
		}
		keys = nil
	}
	for i := range page {
		page[i].Run = found[page[i].Subject()]
	}
	return nil
}

// runsOf returns the keys of count runs of each score's conversation, after the latest skip.
func (s *Store) runsOf(ctx context.Context, of []*Scored, skip, count int) ([]record.Key, error) {
	if len(of) == 0 {
		return nil, nil
	}
	return store.ReadAll(ctx, s.db, store.Survey, `
		SELECT trace_key FROM unnest($1::text[], $2::text[]) c (t, id), LATERAL (
			SELECT trace_key FROM summaries WHERE tenant = t AND conversation = c.id AND conversation <> '' AND kind >= 2
			ORDER BY active_at DESC OFFSET $3 LIMIT $4
		) s`, []any{
		store.Column(of, func(s *Scored) string { return s.TenantID }), store.Column(of, func(s *Scored) string { return s.ConversationID }), skip, count,
	}, store.Only[record.Key])
}
