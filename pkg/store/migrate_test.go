package store_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/embedded/embeddedtest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/storetest"
)

func TestManyProcessesMayMigrateAtOnce(t *testing.T) {
	url := embeddedtest.Postgres(t)
	var pods errgroup.Group
	for range 6 {
		pods.Go(func() error {
			st, err := store.Open(url)
			if err != nil {
				return err
			}
			defer st.Close()
			return st.Migrate(t.Context())
		})
	}
	require.NoError(t, pods.Wait())
}

func TestMigrateRefusesALaterSchema(t *testing.T) {
	db := storetest.New(t)
	db.Exec(`INSERT INTO aep_schema_versions (version_id, is_applied) VALUES (9999, true)`)
	require.ErrorIs(t, db.Migrate(t.Context()), store.ErrSchemaTooNew)
}

func TestTheViewShowsRunsAsTheirListDoes(t *testing.T) {
	db := storetest.New(t)
	db.Add(
		storetest.Event{Type: aep.TaskCreated, Payload: `{"task":"plan"}`},
		storetest.Event{Session: "helper", Type: aep.ToolResult, Payload: `{"model":"m","usage":{"input_tokens":7}}`},
		storetest.Event{Type: aep.TaskFailed, Time: storetest.Noon.Add(time.Second), Payload: `{"error":"no \u0000 seats"}`},
	)
	var row string
	require.NoError(t, db.Pool().QueryRow(t.Context(), `
		SELECT string_agg(concat_ws('|', trace_id, status, duration_ms::int, event_count, error_count, failure, tokens), ',') FROM runs`).Scan(&row))
	require.Equal(t, "t|failed|1000|3|1|no \uFFFD seats|7", row)
}
