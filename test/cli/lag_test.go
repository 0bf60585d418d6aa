package cli

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

// startHoldable starts a server of the test's own. After hold it accepts events and stores none, until release.
func startHoldable(t *testing.T) (target rig.Target, hold func() (release func())) {
	databaseURL, _, stop, err := rig.StartRelayParts(t.Context())
	require.NoError(t, err)
	t.Cleanup(stop)
	own, err := rig.StartDev(t.Context(), "", "DATABASE_URL="+databaseURL)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, own.Kill()) })
	return own.Target, func() func() {
		db, err := pgx.Connect(t.Context(), databaseURL)
		require.NoError(t, err)
		_, err = db.Exec(t.Context(), `BEGIN; LOCK TABLE positions IN EXCLUSIVE MODE`)
		require.NoError(t, err)
		return func() { require.NoError(t, db.Close(t.Context())) }
	}
}

func TestAServerThatIsBehindGivesNoArchiveAndMarksOtherAnswers(t *testing.T) {
	t.Parallel()
	const behind = "behind in storing events"
	target, hold := startHoldable(t)
	s := newShell(t, target).withKey().with("AUDIT_SIGNING_SECRET=a secret")
	dashboard, tools := s.with("AEP_API_KEY="+target.DashboardToken), s.mcp()
	s.ok(emitArgs("ses")...)
	s.ok("export", "ses")
	release := hold()
	s.ok(emitArgs("ses")...)
	s.ok(emitArgs("new")...)

	require.NoError(t, os.Mkdir(filepath.Join(s.dir, "out"), 0o700))
	var exports []background
	for _, reader := range []shell{s, dashboard} {
		for _, args := range [][]string{{"export", "ses", "--out", "out/a"}, {"audit", "export", "ses", "--out", "out/b"}, {"export", "bulk", "--dir", "out"}} {
			exports = append(exports, s.background(reader.command(append(args, "--timeout", "5")...)))
		}
	}
	listed := s.exits(0, "sessions")
	assert.Len(t, lines(listed.stdout), 1)
	assert.Contains(t, listed.stderr, behind)
	assert.Contains(t, s.exits(1, "conversation", "new").stderr, behind)
	assert.Regexp(t, `(?s)</untrusted-data.*`+behind, toolText(t, tools, "read_session", apitest.Object{"session_id": "ses"}))
	assert.Regexp(t, `(?s)not found.*`+behind, toolText(t, tools, "get_run", apitest.Object{"trace_id": "new"}))
	for _, export := range exports {
		require.Error(t, export.Wait(), export.Args)
		export.await(export.stderr, "has not stored yet")
	}
	for _, pattern := range []string{"out/[ab]", "out/*/*"} {
		written, err := filepath.Glob(filepath.Join(s.dir, pattern))
		require.NoError(t, err)
		assert.Empty(t, written)
	}

	// The session is unknown at first, which is no reason to stop asking.
	patient := s.background(s.command("audit", "export", "new", "--out", "new.json", "--timeout", "0"))
	time.Sleep(3 * time.Second) // the server has answered once by then
	release()
	require.NoError(t, patient.Wait())
	assert.Contains(t, s.ok("audit", "verify", "new.json"), "Valid: 1 event")
	assert.Empty(t, s.exits(0, "sessions").stderr)
	assert.NotContains(t, toolText(t, tools, "list_runs", nil), behind)
}
