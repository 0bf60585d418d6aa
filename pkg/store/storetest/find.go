package storetest

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/store/block"
)

// Column is what Find saw in one column that has any value.
type Column struct {
	Name string // table.column
	// Binary is set for bytea, in which a text can hide.
	Binary, HasText bool
}

// Find looks for a text in every column of every table, including those that
// later versions add. It looks inside blocks too.
func Find(t testing.TB, conn *pgx.Conn, text string) (columns []Column) {
	t.Helper()

	rows, _ := conn.Query(t.Context(), `
		SELECT c.relname, a.attname, a.atttypid = 'bytea'::regtype
		FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
		WHERE c.relnamespace = current_schema()::regnamespace AND c.relkind IN ('r', 'm') AND a.attnum > 0 AND NOT a.attisdropped
		ORDER BY 1, 2`)
	listed, err := pgx.CollectRows(rows, pgx.RowToStructByPos[struct {
		Table, Name string
		Binary      bool
	}])
	require.NoError(t, err)

	for _, c := range listed {
		value := pgx.Identifier{c.Name}.Sanitize()
		if !c.Binary {
			value = fmt.Sprintf("convert_to(%s::text, 'UTF8')", value)
		}
		rows, _ := conn.Query(t.Context(), fmt.Sprintf("SELECT %[1]s FROM %[2]s WHERE %[1]s IS NOT NULL", value, pgx.Identifier{c.Table}.Sanitize()))
		values, err := pgx.CollectRows(rows, pgx.RowTo[[]byte])
		require.NoError(t, err)
		column := Column{Name: c.Table + "." + c.Name, Binary: c.Binary}
		for _, stored := range values {
			column.HasText = column.HasText || bytes.Contains(stored, []byte(text)) || inBlock(stored, text)
		}
		if len(values) > 0 {
			columns = append(columns, column)
		}
	}
	return columns
}

// Holding names the columns in which Find sees a text.
func Holding(t testing.TB, conn *pgx.Conn, text string) (names []string) {
	t.Helper()
	for _, column := range Find(t, conn, text) {
		if column.HasText {
			names = append(names, column.Name)
		}
	}
	return names
}

func inBlock(data []byte, text string) (found bool) {
	_ = block.Decode(data, func(events []block.Event) error { // a value in another form fails
		found = slices.ContainsFunc(events, func(e block.Event) bool { return bytes.Contains(e.JSON, []byte(text)) })
		return nil
	})
	return found
}
