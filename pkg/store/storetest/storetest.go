// Package storetest hands tests a real store of their own, and fills it the way
// the consumer does. The package's TestMain must call embeddedtest.Main.
package storetest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/stretchr/testify/assert"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/embedded/embeddedtest"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/outbox"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/reports"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/upkeep"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/writer"
)

// Tenant is the tenant of events that name none.
const Tenant = "acme"

// Noon is the time of events that have none.
var Noon = time.Date(2026, 6, 5, 12, 0, 0, 0, time.UTC)

// Event describes an event. Add fills in what is required and left out: the
// session "s", the trace "t", and the ids e1, e2 and so on.
type Event struct {
	Tenant, ID, Session, Trace      string
	Parent, Cause, Source           string
	Type                            aep.Type
	Role                            aep.Role
	Time, Received                  time.Time
	Schema, Project, IdempotencyKey string
	// Payload is JSON, and is stored as it is.
	Payload string
}

// DB is a store on an empty, migrated database.
type DB struct {
	*store.Store
	Settings  *settings.Store
	Outbox    *outbox.Outbox
	Writer    *writer.Writer
	URL       string
	Partition record.Partition
	// Stored is the partition's position: the number of events added.
	Stored int64
	t      testing.TB
}

// New returns a store that is removed when the test ends.
func New(t testing.TB) *DB {
	t.Helper()
	db := &DB{URL: embeddedtest.Postgres(t), Partition: record.Partition{Topic: uuid.New()}, t: t}
	db.Store = Open(t, db.URL)
	db.Settings, db.Outbox, db.Writer = settings.New(db.Store), outbox.New(db.Store), writer.New(db.Store)
	require.NoError(t, db.Migrate(t.Context()))
	_, err := db.OpenPosition(t.Context(), db.Partition)
	require.NoError(t, err)
	return db
}

// Open opens a store that is closed when the test ends.
func Open(t testing.TB, url string) *store.Store {
	t.Helper()
	st, err := store.Open(url)
	require.NoError(t, err)
	t.Cleanup(st.Close)
	return st
}

// Add stores events in the order given, and returns the JSON of each.
func (db *DB) Add(events ...Event) (stored []string) {
	db.t.Helper()
	for chunk := range slices.Chunk(events, 5000) {
		batch := writer.Batch{Partition: db.Partition, From: db.Stored}
		for _, event := range chunk {
			db.Stored++
			r := db.Record(event)
			batch.Records, stored = append(batch.Records, r), append(stored, string(r.JSON))
		}
		batch.To = db.Stored
		_, err := db.Writer.Append(db.t.Context(), batch)
		require.NoError(db.t, err)
	}
	return stored
}

// Batch returns records as the next batch of a partition. Any number of goroutines may call it.
func (db *DB) Batch(partition int32, records ...*record.Record) writer.Batch {
	p := record.Partition{Topic: db.Partition.Topic, Number: partition}
	next, err := db.OpenPosition(db.t.Context(), p)
	assert.NoError(db.t, err)
	return writer.Batch{Partition: p, From: next.Offset, To: next.Offset + int64(len(records)), Records: records}
}

// Count returns the one number that a query gives.
func (db *DB) Count(query string) (n int) {
	db.t.Helper()
	require.NoError(db.t, db.Pool().QueryRow(db.t.Context(), query).Scan(&n))
	return n
}

// Exec runs statements, as an operator would.
func (db *DB) Exec(sql string, args ...any) {
	db.t.Helper()
	_, err := db.Pool().Exec(db.t.Context(), sql, args...)
	require.NoError(db.t, err)
}

// AddWebhook gives Tenant the enabled webhook "wh", which has no target.
func (db *DB) AddWebhook(types ...string) settings.Webhook {
	db.t.Helper()
	hook, err := db.Settings.CreateWebhook(db.t.Context(), settings.Webhook{ID: "wh", Tenant: Tenant, EventTypes: types, Enabled: true, SealedSecret: []byte{1}})
	require.NoError(db.t, err)
	return hook
}

// Summary returns that of a session or a run of Tenant.
func (db *DB) Summary(kind summaries.Kind, id string) *summaries.Summary {
	db.t.Helper()
	s, err := summaries.New(db.Store).Get(db.t.Context(), summaries.Ref{Kind: kind, Tenant: Tenant, ID: id})
	require.NoError(db.t, err)
	return s
}

// Finish takes steps until there is no more to do.
func (db *DB) Finish(step func(context.Context) (more bool, err error)) {
	db.t.Helper()
	for more := true; more; {
		var err error
		more, err = step(db.t.Context())
		require.NoError(db.t, err)
	}
}

// Tidy does now all that the consumer's upkeep would do in time.
func (db *DB) Tidy() {
	db.t.Helper()
	u := upkeep.New(db.Writer)
	db.Finish(func(ctx context.Context) (bool, error) { return u.Compact(ctx, store.Everything, true) })
	db.Finish(func(ctx context.Context) (bool, error) { return u.Reread(ctx, store.Everything, store.AllTime.Until) })
	db.Finish(reports.New(db.Store).Fold)
}

// SettleBy gives the silent sessions and runs the status that they have at a time, and queues their alerts.
func (db *DB) SettleBy(t time.Time) {
	db.t.Helper()
	db.Finish(func(ctx context.Context) (bool, error) { return db.Writer.Settle(ctx, t) })
}

// Record returns an event as the log would hold it.
func (db *DB) Record(e Event) *record.Record {
	raw, err := aep.Event{
		SpecVersion: aep.SpecVersion, ID: cmp.Or(e.ID, fmt.Sprint("e", db.Stored)),
		Time: cmp.Or(e.Time, Noon).Format(time.RFC3339Nano), Source: cmp.Or(e.Source, "agent://test"),
		Type: cmp.Or(e.Type, aep.TaskUpdated), SessionID: cmp.Or(e.Session, "s"), TraceID: cmp.Or(e.Trace, "t"),
		ParentSessionID: e.Parent, Role: e.Role, CausationID: e.Cause, Schema: e.Schema,
		IdempotencyKey: e.IdempotencyKey, Payload: jsontext.Value(cmp.Or(e.Payload, "{}")),
	}.MarshalJSON()
	require.NoError(db.t, err)
	parsed, err := aep.Parse(raw)
	require.NoError(db.t, err)
	return &record.Record{
		Header: parsed.Header, JSON: parsed.JSON,
		Tenant: cmp.Or(e.Tenant, Tenant), Project: cmp.Or(e.Project, settings.DefaultProject), Received: cmp.Or(e.Received, time.Now()).Truncate(time.Microsecond),
	}
}

// Connect opens a plain connection, as an operator would.
func (db *DB) Connect() *pgx.Conn {
	db.t.Helper()
	conn, err := pgx.Connect(db.t.Context(), db.URL)
	require.NoError(db.t, err)
	db.t.Cleanup(func() { _ = conn.Close(db.t.Context()) })
	return conn
}

// Reading reads events that have ids as one run, without the store. They must be in order of arrival.
func (db *DB) Reading(events []Event) *run.Run {
	var reader facts.Reader
	read := make([]*facts.Event, len(events))
	for i, event := range events {
		r := db.Record(event)
		read[i] = new(reader.Read(r.JSON, r.Time, int64(i)))
	}
	return run.Read(read)
}
