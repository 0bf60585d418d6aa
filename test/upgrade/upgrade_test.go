//go:build upgrade

// Package upgrade tests that today's build opens all that the last release stored, and goes on from there.
//
// The release's schema is fixed, so a test may use its tables to bring about a state. Today's build is
// judged only through the API and the commands, so that these tests hold however it stores things.
// The one exception is testMigration, which has to see how far the work in the background has come.
package upgrade

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

// stored has a test for each kind of thing that the release stores. They share one upgrade, side by side.
var stored = map[string]func(*testing.T, *upgrade){
	"events":             testEvents,
	"resends":            testResends,
	"backlog":            testBacklog,
	"dead letters":       testDeadLetters,
	"rejections":         testRejections,
	"runs":               testRuns,
	"cursors":            testCursors,
	"keys":               testKeys,
	"projects":           testProjects,
	"redaction":          testRedaction,
	"retention":          testRetention,
	"finished erasure":   testFinishedErasure,
	"unfinished erasure": testUnfinishedErasure,
	"webhooks":           testWebhooks,
	"stall watch":        testStallWatch,
	"relay":              testRelay,
	"archives":           testArchives,
	"audit bundles":      testAuditBundles,
}

func TestDataDirectory(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]func(*rig.Process) error{"stopped": (*rig.Process).Stop, "killed": (*rig.Process).Kill} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			release := startDev(t, releaseBinary(t), dir)
			runUpgrade(t, release, embeddedDatabase(t, dir), stop, func() *server {
				today := startDev(t, todaysBinary(t), dir)
				assert.Equal(t, release.printedKey(t), today.printedKey(t))
				today.Client(t, release.printedKey(t)).Read("/whoami")
				return today
			})
		})
	}
}

func TestCluster(t *testing.T) {
	t.Parallel()
	backends, err := rig.StartBackends(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, backends.Stop()) })

	t.Run("stopped", func(t *testing.T) {
		t.Parallel()
		// Redis forgets each event at once, so that it is the store that must know a resend.
		env := append(backends.Env(), "DEDUPE_TTL=1s")
		release := startCluster(t, releaseBinary(t), env)
		runUpgrade(t, release, backends.Postgres.Address, (*rig.Process).Stop, func() *server {
			return startCluster(t, todaysBinary(t), env)
		})
	})
	t.Run("rolling", func(t *testing.T) {
		t.Parallel()
		testRollingUpgrade(t, backends)
	})
	t.Run("migration", func(t *testing.T) {
		t.Parallel()
		testMigration(t, backends)
	})
}

// embeddedDatabase is the URL of the Postgres that the release runs in a data directory.
func embeddedDatabase(t *testing.T, dir string) string {
	pidFile, err := os.ReadFile(filepath.Join(dir, "postgres", "data", "postmaster.pid"))
	require.NoError(t, err)
	const socketLine = 4
	return "postgres://aep@/aep?port=5432&host=" + url.QueryEscape(strings.Split(string(pidFile), "\n")[socketLine])
}
