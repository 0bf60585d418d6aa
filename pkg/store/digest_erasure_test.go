package store_test

import (
	"os"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/storetest"
)

// eraseEventsOnly leaves a digest that holds "zebra" after the session that said it is gone.
func eraseEventsOnly(t *testing.T) *storetest.DB {
	db := storetest.New(t)
	erased := activation("t", "zebra", 1)
	erased.Session = "erased"
	db.Add(erased, activation("t", "yak", 1))
	catchUp(t, db.Store, storetest.Tenant)

	erasure := record.Erasure{ID: uuid.New(), Scope: record.ScopeSession, Tenant: storetest.Tenant, Subject: "erased", Cutoff: time.Now().Add(time.Second)}
	require.NoError(t, db.AddErasure(t.Context(), erasure))
	for removal, done := db.Erased(erasure), false; !done; {
		var err error
		done, err = removal.Step(t.Context())
		require.NoError(t, err)
	}
	require.NoError(t, db.FinishErasure(t.Context(), erasure.ID))
	require.NotEmpty(t, storetest.Holding(t, db.Connect(), "zebra"))
	return db
}

func TestAnErasureWaitsForAnotherDigestersClaimAndForNoOtherWorkflow(t *testing.T) {
	db := eraseEventsOnly(t)
	db.Add(activation("t", "yak", 1), activation("unrelated", "yak", 1))
	swept, err := db.Now(t.Context())
	require.NoError(t, err)
	digest := func() []any {
		taken, clean, err := db.DigestShrunk(t.Context(), storetest.Tenant, swept)
		require.NoError(t, err)
		return []any{taken, clean}
	}

	execute(t, db, `UPDATE stale_digests SET claim = gen_random_uuid(), due_at = now() + '1 hour' WHERE id = 't'`)
	assert.Equal(t, []any{0, false}, digest())
	execute(t, db, `UPDATE stale_digests SET due_at = now() WHERE id = 't'`)
	assert.Equal(t, []any{1, true}, digest())
	assert.Empty(t, storetest.Holding(t, db.Connect(), "zebra"))
}

func TestTheUpgradeCleansUpAfterErasuresThatWereDoneTooSoon(t *testing.T) {
	db := eraseEventsOnly(t)
	execute(t, db, `
		ALTER TABLE stale_digests DROP shrunk_at;
		UPDATE stale_digests SET changed_at = now() + '1 hour', due_at = now() + '1 hour', claim = gen_random_uuid()`)
	require.Zero(t, digestDue(t, db))

	migration, err := os.ReadFile("migrations/2/20_shrunk_digests.sql")
	require.NoError(t, err)
	execute(t, db, string(migration))
	require.Equal(t, 1, digestDue(t, db))
	assert.Empty(t, storetest.Holding(t, db.Connect(), "zebra"))
	assert.Equal(t, map[string]int64{"yak": 1}, tokensByNode(t, db.Store, storetest.Tenant))
}
