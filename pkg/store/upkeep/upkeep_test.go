package upkeep_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/storetest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/upkeep"
)

func TestATrickleEndsInFewBlocksAndIsRewrittenFewTimes(t *testing.T) {
	const sent = 100
	db, rewritten := storetest.New(t), 0
	for i := range sent {
		db.Add(storetest.Event{Session: fmt.Sprint(i % 7), Trace: fmt.Sprint(i % 7)})
		before, err := db.Now(t.Context())
		require.NoError(t, err)
		db.Tidy()
		rewritten += db.Count(fmt.Sprintf(`SELECT coalesce(sum(event_count), 0) FROM blocks WHERE created_at > '%s'`, before.Format(time.RFC3339Nano)))
	}
	assert.Less(t, db.Count(`SELECT count(*) FROM blocks`), 7)
	assert.Less(t, rewritten, 10*sent)
	db.RequireRecount()
}

func TestCompactionWaitsForMoreAndKeepsProjectsAndShardsApart(t *testing.T) {
	db := storetest.New(t)
	for range 3 {
		db.Add(storetest.Event{}, storetest.Event{Project: "other"}, storetest.Event{Tenant: "other"})
	}
	blocksAfter := func(shard store.Shard, created string) int {
		_, err := db.Pool().Exec(t.Context(), `UPDATE blocks SET created_at = now() + $1::interval`, created)
		require.NoError(t, err)
		_, err = upkeep.New(db.Writer).Compact(t.Context(), shard, false)
		require.NoError(t, err)
		return db.Count(`SELECT count(*) FROM blocks`)
	}
	assert.Equal(t, 9, blocksAfter(store.Everything, "1 hour"))
	assert.Equal(t, 9, blocksAfter(store.Shard{Lots: 2}, "-1 hour"))
	assert.Equal(t, 3, blocksAfter(store.Everything, "-1 hour"))
	db.RequireRecount()
}

func TestOneRunThatCannotBeReadHoldsUpNoOther(t *testing.T) {
	db := storetest.New(t)
	for _, id := range []string{"a", "bad", "z"} {
		db.Add(storetest.Event{Session: id, Trace: id})
	}
	_, err := db.Pool().Exec(t.Context(), `UPDATE summaries SET stale = true, reread_at = '2000-01-01', share = CASE trace_id WHEN 'bad' THEN '\xff'::bytea END`)
	require.NoError(t, err)
	var failures []error
	for u, more := upkeep.New(db.Writer), true; more; {
		more, err = u.Reread(t.Context(), store.Everything, time.Now())
		if err != nil {
			failures = append(failures, err)
		}
	}
	require.Len(t, failures, 2, "with the others, and then alone")
	require.ErrorContains(t, failures[1], `"bad"`)
	assert.Equal(t, 1, db.Count(`SELECT count(*) FROM summaries WHERE stale`))
}
