package scores

import (
	"context"
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// KeysOfRuns returns those of the scores of some runs and of their conversations, which pruning the runs may delete.
func (s *Store) KeysOfRuns(ctx context.Context, runs []record.Key) ([]record.Key, error) {
	return store.ReadAll(ctx, s.db, store.Survey, `
		SELECT key FROM scores WHERE trace_key = ANY ($1)
		UNION ALL
		SELECT key FROM (SELECT DISTINCT tenant, conversation FROM summaries WHERE trace_key = ANY ($1)) c,
			LATERAL (SELECT key FROM scores WHERE tenant = c.tenant AND conversation = c.conversation OFFSET 0) s`,
		[]any{runs}, store.Only[record.Key])
}

// EachOf visits the scores that have some keys. No connection is held during a visit.
func (s *Store) EachOf(ctx context.Context, keys []record.Key, visit func(*aep.Score) error) error {
	for some := range slices.Chunk(keys, pageSize) {
		rows, err := store.ReadAll(ctx, s.db, store.Survey, `SELECT `+columns+` FROM scores WHERE key = ANY ($1)`, []any{some}, (*row).fields)
		if err != nil {
			return err
		}
		for _, r := range rows {
			scored := r.scored()
			if err := visit(&scored.Score.Score); err != nil {
				return err
			}
		}
	}
	return nil
}
