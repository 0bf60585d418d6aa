package store_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/packing"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/packing/packingtest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/storetest"
)

func TestTheViewShowsEachEventOnceWithItsNames(t *testing.T) {
	type row struct{ Tenant, Project, Session, Trace, Type, JSON string }
	db := storetest.New(t)
	var want []row
	for i, eventType := range aep.Types {
		e := storetest.Event{Tenant: fmt.Sprint("tenant", i%2), Session: fmt.Sprint("s", i%3), Trace: fmt.Sprint("t", i/6), Type: eventType}
		want = append(want, row{e.Tenant, "default", e.Session, e.Trace, string(eventType), db.Add(e)[0]})
	}
	rows, _ := db.Connect().Query(t.Context(), `
		SELECT tenant, project, session_id, trace_id, type, json_text FROM readable_events
		WHERE time = $1 AND received_at > $2 ORDER BY seq`, storetest.Noon, time.Now().Add(-time.Hour))
	got, err := pgx.CollectRows(rows, pgx.RowToStructByPos[row])
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

func TestTheViewDecodesWhatPostgresWouldRefuse(t *testing.T) {
	db := storetest.New(t)
	conn := db.Connect()
	for sent, want := range map[string]string{
		`"plain 中\u6587"`:            "plain 中文",
		`"a\u0000b\u0000\u0000"`:     "a\uFFFDb\uFFFD\uFFFD",
		`"\\u0000"`:                  `\u0000`,
		`"\\\u0000\\U"`:              "\\\uFFFD\\U",
		`"half \ud83d"`:              "half \uFFFD",
		`"\uDE00\uD83D"`:             "\uFFFD\uFFFD",
		`"\ud83d\ud83d\ude00\ude00"`: "\uFFFD😀\uFFFD",
		`"\\ud83d\ude00"`:            "\\ud83d\uFFFD",
		`9007199254740993`:           "9007199254740993",
		`1e999999`:                   "1e999999",
	} {
		stored := db.Add(storetest.Event{Session: sent, Payload: `{"k\u0000":1,"v":` + sent + `}`})
		var got, exact string
		require.NoError(t, conn.QueryRow(t.Context(),
			`SELECT event -> 'payload' ->> 'v', json_text FROM readable_events WHERE session_id = $1`, sent).Scan(&got, &exact), sent)
		assert.Equal(t, want, got)
		assert.Equal(t, stored[0], exact)
		assert.Contains(t, exact, sent)
	}
}

func TestSQLUnpacksWhatGoPacks(t *testing.T) {
	conn := storetest.New(t).Connect()
	for _, text := range packingtest.Texts()[1:] {
		var got string
		require.NoError(t, conn.QueryRow(t.Context(), `SELECT unpack_event($1)`, packing.Pack(nil, []byte(text))).Scan(&got))
		require.Equal(t, text, got)
	}
}
