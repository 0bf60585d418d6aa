package store_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/storetest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// Postgres counts the rows that it looks at. One read that went through a table,
// or through a whole tenant, would take the count past the bound by itself.
func TestReadsAndWritesStayOnTheirIndexesWhateverTheStatistics(t *testing.T) {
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
			for _, table := range []string{"blocks", "summaries", "members"} {
				_, err := conn.Exec(t.Context(), `ALTER TABLE `+table+` SET (autovacuum_enabled = off)`)
				require.NoError(t, err)
			}
			db.Add(storetest.Event{Session: "root"}, storetest.Event{Session: "child", Parent: "root"}, storetest.Event{Tenant: "small"})
			analyse("while tiny")
			reader := storetest.Open(t, db.URL+"&pool_max_conns=1")
			readEveryWay(t, reader)

			sent := make([]storetest.Event, crowd)
			for i := range sent {
				sent[i] = storetest.Event{Session: fmt.Sprint("s", i), Trace: fmt.Sprint("t", i), Parent: "other", Time: storetest.Noon.Add(time.Hour)}
			}
			db.Add(sent...)
			analyse("when large")
			db.Add(storetest.Event{Session: "s1", Trace: "t2"}, storetest.Event{Session: "new", Trace: "new"})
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
	ctx, rows := t.Context(), summaries.New(st)
	for _, tenant := range []string{storetest.Tenant, "small", record.AllTenants} {
		for _, kind := range []summaries.Kind{summaries.Session, summaries.Run} {
			listing := summaries.Listing{Kind: kind, Choice: summaries.Choice{Tenant: tenant}, Limit: 2}
			page, err := rows.List(ctx, listing)
			require.NoError(t, err)
			listing.After = new(listing.Position(&page[0]))
			_, err = rows.List(ctx, listing)
			require.NoError(t, err)
			listing.Filter.Status = run.Waiting
			_, err = rows.List(ctx, listing)
			require.NoError(t, err)
		}
	}
	root, err := rows.Get(ctx, summaries.Ref{Kind: summaries.Session, Tenant: record.AllTenants, ID: "root"})
	require.NoError(t, err)
	below, err := rows.Descendants(ctx, root)
	require.NoError(t, err)
	require.Len(t, below, 1)
	_, err = rows.Get(ctx, summaries.Ref{Kind: summaries.Session, Tenant: storetest.Tenant, ID: "missing"})
	require.ErrorIs(t, err, store.ErrNotFound)
	workflow, err := rows.Get(ctx, summaries.Ref{Kind: summaries.Run, Tenant: storetest.Tenant, ID: "t"})
	require.NoError(t, err)
	members, err := rows.Members(ctx, workflow, "", 9)
	require.NoError(t, err)
	require.Len(t, members.Sessions, 2)
	read, err := events.New(st).Reading(ctx, workflow, nil)
	require.NoError(t, err)
	require.Len(t, read.Entries, 2)
	_, err = rows.SubagentDepth(ctx, "small")
	require.NoError(t, err)
}
