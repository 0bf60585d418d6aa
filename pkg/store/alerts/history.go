package alerts

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/groups"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

const (
	keptHistory = 30 * day
	// maxNotices is how many a history or a preview shows.
	maxNotices = 100
)

// entry is a row of a rule's history. One without a notice only keeps its occasion from being told.
type entry struct {
	occasion string
	notice   *aep.Notice
	// quiet keeps it from the webhooks.
	quiet bool
}

func queueHistory(batch *pgx.Batch, alertID string, entries []entry) {
	batch.Queue(`
		INSERT INTO alert_notices (alert_id, occasion, notice) SELECT $1, nullif(o, ''), nullif(n, 'null') FROM unnest($2::text[], $3::text[]) u (o, n)
		ON CONFLICT DO NOTHING`,
		alertID, store.Column(entries, func(e entry) string { return e.occasion }), store.Column(entries, func(e entry) string { return encode(e.notice) }))
}

// History returns the latest things that a rule has told, newest first.
func (s *Store) History(ctx context.Context, of aep.Alert) ([]*aep.Notice, error) {
	texts, err := store.ReadAll(ctx, s.primary, store.Lookup, `
		SELECT notice FROM alert_notices WHERE alert_id = $1 AND notice IS NOT NULL ORDER BY seq DESC LIMIT $2`, []any{of.ID, maxNotices}, store.Only[string])
	if err != nil {
		return nil, err
	}
	notices := make([]*aep.Notice, len(texts))
	for i, text := range texts {
		if err := json.Unmarshal([]byte(text), &notices[i]); err != nil {
			return nil, err
		}
	}
	return notices, s.Complete(ctx, of.Tenant, notices)
}

// Complete adds to the messages of stored notices what their groups of failures say, unless those are gone. It passes over nil.
func (s *Store) Complete(ctx context.Context, tenant string, notices []*aep.Notice) (err error) {
	byKind := map[aep.FailureKind]map[string]aep.FailureGroup{}
	for _, n := range notices {
		if n == nil || n.FailureID == "" {
			continue
		}
		kind := groups.KindOf(n.FailureID)
		if byKind[kind] == nil {
			byKind[kind], err = s.failures.ByID(ctx, tenant, kind)
			if err != nil {
				return err
			}
		}
		if g, ok := byKind[kind][n.FailureID]; ok {
			n.Message = withGroup(n.Message, g)
		}
		if n.More > 0 {
			n.Message += fmt.Sprintf(" (and %d more, which get no message of their own)", n.More)
		}
	}
	return nil
}

// TrimHistory deletes up to limit notices that are past their time, and returns how many.
func (s *Store) TrimHistory(ctx context.Context, limit int) (int, error) {
	tag, err := s.primary.Pool().Exec(ctx, `
		DELETE FROM alert_notices WHERE ctid = ANY (ARRAY(
			SELECT ctid FROM alert_notices WHERE made_at < $1 ORDER BY made_at LIMIT $2 FOR UPDATE SKIP LOCKED))`, time.Now().Add(-keptHistory), limit)
	return int(tag.RowsAffected()), err
}
