package settings

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/embedded/embeddedtest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// A column that Reseal missed would become unreadable when the previous key is dropped.
func TestResealKnowsEverySecret(t *testing.T) {
	s, err := store.Open(embeddedtest.Postgres(t))
	require.NoError(t, err)
	defer s.Close()
	require.NoError(t, s.Migrate(t.Context()))

	rows, _ := s.Pool().Query(t.Context(), `
		SELECT table_name || '.' || column_name FROM information_schema.columns
		WHERE table_schema = current_schema() AND data_type = 'bytea' AND column_name ~ 'secret'`)
	inSchema, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(t, err)
	var listed []string
	for _, c := range sealedColumns {
		listed = append(listed, c.table+"."+c.column)
	}
	require.ElementsMatch(t, inSchema, listed, "add the column to sealedColumns")
}
