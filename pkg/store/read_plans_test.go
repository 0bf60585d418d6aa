package store_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/storetest"
)

// Postgres counts the rows that it looks at. One read that went through a table,
// or through a whole tenant, would take the count past the bound by itself.
func TestReadsStayOnTheirIndexesWhateverTheStatistics(t *testing.T) {
	const crowd = 4000
	for _, analysed := range []string{"never", "while tiny", "when large"} {
		t.Run("analysed "+analysed, func(t *testing.T) {
			db := storetest.New(t)
			conn := db.Connect()
			analyse := func(when string) {
				if when == analysed {
					_, err := conn.Exec(t.Context(), `ANALYZE`)
					require.NoError(t, err)
				}
			}
			for _, table := range []string{"events", "sessions", "workflows", "workflow_sessions"} {
				_, err := conn.Exec(t.Context(), `ALTER TABLE `+table+` SET (autovacuum_enabled = off)`)
				require.NoError(t, err)
			}
			db.Add(storetest.Event{Session: "root"}, storetest.Event{Session: "child", Parent: "root"}, storetest.Event{Tenant: "small"})
			analyse("while tiny")
			reader := storetest.Open(t, db.URL+"&pool_max_conns=1")
			readEveryWay(t, reader)

			events := make([]storetest.Event, crowd)
			for i := range events {
				events[i] = storetest.Event{Session: fmt.Sprint("s", i), Trace: fmt.Sprint("t", i), Parent: "other", Time: storetest.Noon.Add(time.Hour)}
			}
			db.Add(events...)
			analyse("when large")
			readEveryWay(t, reader)

			// A connection hands in its counts as it ends.
			reader.Close()
			db.Close()
			require.Eventually(t, func() bool {
				var others int
				return conn.QueryRow(t.Context(), `
					SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`,
				).Scan(&others) == nil && others == 0
			}, time.Minute, 5*time.Millisecond)
			var looked int
			require.NoError(t, conn.QueryRow(t.Context(), `
				SELECT (SELECT sum(seq_tup_read) FROM pg_stat_user_tables) + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes)`).Scan(&looked))
			assert.Greater(t, looked, 50)
			assert.Less(t, looked, crowd/4)
		})
	}
}

func readEveryWay(t *testing.T, st *store.Store) {
	ctx := t.Context()
	for _, tenant := range []string{storetest.Tenant, "small", record.AllTenants} {
		listing := store.Listing{Tenant: tenant, Started: store.AllTime, Limit: 2}
		sessions, err := st.Sessions(ctx, listing, "")
		require.NoError(t, err)
		listing.After = &sessions[0].Active
		_, err = st.Sessions(ctx, listing, "")
		require.NoError(t, err)
		_, err = st.Workflows(ctx, listing)
		require.NoError(t, err)
	}
	root, err := st.Session(ctx, record.AllTenants, "root")
	require.NoError(t, err)
	below, err := st.Descendants(ctx, root)
	require.NoError(t, err)
	require.Len(t, below, 1)
	_, err = st.Session(ctx, storetest.Tenant, "missing")
	require.ErrorIs(t, err, store.ErrNotFound)
	for _, err := range st.Events(ctx, store.Timeline{Tenant: root.Tenant, SessionID: root.ID, Type: aep.TaskUpdated}) {
		require.NoError(t, err)
	}

	workflow, err := st.Workflow(ctx, storetest.Tenant, "t")
	require.NoError(t, err)
	members, err := st.Members(ctx, workflow)
	require.NoError(t, err)
	outline, err := st.Outline(ctx, workflow, members)
	require.NoError(t, err)
	require.Len(t, outline, 2)
	require.NoError(t, st.EachEvent(ctx, outline, func(int, []byte) error { return nil }))

	_, err = st.SubagentDepth(ctx, "small")
	require.NoError(t, err)
}
