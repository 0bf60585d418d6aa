//go:build upgrade

package upgrade

import (
	"context"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

// upgrade is one test's part in an upgrade that it shares with others. The test fills the release,
// may call holdBack and leave it unfinished work, and then calls replace and checks today's build.
type upgrade struct {
	*installation
	// Each of these tells the others, once, that this test is ready for the next stage.
	readyToHold, readyToReplace func()
}

// installation is what the tests of one upgrade share.
type installation struct {
	release, today *server
	database       string
	// held and replaced close as those stages begin, and abandoned if they never will.
	held, replaced chan struct{}
	abandoned      <-chan struct{}
}

// runUpgrade takes every test in stored through one upgrade.
func runUpgrade(t *testing.T, release *server, database string, stop func(*rig.Process) error, startToday func() *server) {
	var tests, beforeHold, beforeReplace sync.WaitGroup
	defer tests.Wait()
	ctx, abandon := context.WithCancel(t.Context())
	defer abandon()

	shared := &installation{release: release, database: database, held: make(chan struct{}), replaced: make(chan struct{}), abandoned: ctx.Done()}
	beforeHold.Add(len(stored))
	beforeReplace.Add(len(stored))
	for name, test := range stored {
		u := &upgrade{shared, sync.OnceFunc(beforeHold.Done), sync.OnceFunc(beforeReplace.Done)}
		// Not t.Parallel, which lets only a few run at once: these wait for each other.
		tests.Go(func() {
			defer u.readyToHold()
			defer u.readyToReplace()
			t.Run(name, func(t *testing.T) { test(t, u) })
		})
	}

	beforeHold.Wait()
	locks := connect(t, database)
	// The consumer writes positions with each batch. The advisory lock is the one that all removals take.
	_, err := locks.Exec(ctx, `BEGIN; SELECT pg_advisory_xact_lock(x'61657002'::bigint); LOCK TABLE positions IN EXCLUSIVE MODE`)
	require.NoError(t, err)
	close(shared.held)

	beforeReplace.Wait()
	for _, pod := range release.Processes {
		require.NoError(t, stop(pod))
	}
	_ = locks.Close(ctx) // an embedded Postgres has hung up already
	shared.today = startToday()
	close(shared.replaced)
	tests.Wait()
}

// holdBack returns once the release can store and remove nothing more. It still takes requests, and
// leaves their work to today's build. From here on, its reads need consistency=eventual.
func (u *upgrade) holdBack(t *testing.T) {
	u.readyToHold()
	u.await(t, u.held)
}

// replace returns today's build, once that is ready on what the release left.
func (u *upgrade) replace(t *testing.T) *server {
	u.readyToHold()
	u.readyToReplace()
	u.await(t, u.replaced)
	return u.today
}

func (u *upgrade) await(t *testing.T, stage <-chan struct{}) {
	select {
	case <-stage:
	case <-u.abandoned:
		t.Fatal("the upgrade itself failed")
	}
}

// exec runs a statement on the release's schema.
func (u *upgrade) exec(t *testing.T, sql string, args ...any) {
	t.Helper()
	conn := connect(t, u.database)
	defer conn.Close(t.Context())
	_, err := conn.Exec(t.Context(), sql, args...)
	require.NoError(t, err)
}

// backdate makes all that the release has stored for a tenant arrive earlier, by a Postgres interval.
func (u *upgrade) backdate(t *testing.T, tenant, by string) {
	t.Helper()
	u.exec(t, `
		WITH e AS (UPDATE events SET received_at = received_at - $2::text::interval WHERE tenant = $1),
			s AS (UPDATE sessions SET heard_at = heard_at - $2::text::interval WHERE tenant = $1),
			w AS (UPDATE workflows SET heard_at = heard_at - $2::text::interval WHERE tenant = $1)
		UPDATE watched_sessions SET heard_at = heard_at - $2::text::interval WHERE tenant = $1`, tenant, by)
}

func connect(t *testing.T, database string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), database)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}
