package server

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/embedded"
)

// cluster runs the embedded Postgres's programs with settings of its own, since that one cannot be replicated.
type cluster struct {
	t *testing.T
	// home has a directory for each server, with its data and its socket.
	home, program string
	// owner is nil unless the test runs as root.
	owner *syscall.Credential
}

// standby is a streaming replica.
type standby struct {
	t     *testing.T
	admin *pgx.Conn
	stop  func()
}

// replicate moves a rig that has no pods yet to a primary with a replica, which DATABASE_READ_URL names.
func (r *rig) replicate() standby {
	t, c := r.t, newCluster(r.t)
	// A copy can follow only a server that last ran with enough in its log.
	c.start("primary")()
	c.copy(filepath.Join(c.home, "primary"), "replica")
	require.NoError(t, os.WriteFile(filepath.Join(c.home, "replica", "standby.signal"), nil, 0o644))
	c.start("primary")
	s := standby{t: t, stop: c.start("replica", "-c", "primary_conninfo=user=postgres host="+filepath.Join(c.home, "primary"))}

	var err error
	s.admin, err = pgx.Connect(t.Context(), c.url("replica", "postgres"))
	require.NoError(t, err)
	r.db.Close()
	r.db, err = pgxpool.New(t.Context(), c.url("primary", "aep"))
	require.NoError(t, err)
	r.env["DATABASE_READ_URL"] = c.url("replica", "aep")
	return s
}

func (s standby) pause() {
	eventually(s.t, "the replica is paused", func() (paused bool) {
		require.NoError(s.t, s.admin.QueryRow(s.t.Context(), `SELECT pg_get_wal_replay_pause_state() = 'paused' FROM pg_wal_replay_pause()`).Scan(&paused))
		return paused
	})
}

func (s standby) resume() {
	_, err := s.admin.Exec(s.t.Context(), `SELECT pg_wal_replay_resume()`)
	require.NoError(s.t, err)
}

func newCluster(t *testing.T) *cluster {
	path := t.TempDir()
	dir, err := embedded.OpenDir(path)
	require.NoError(t, err)
	defer dir.Close()
	seed, err := embedded.StartPostgres(t.Context(), dir, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	defer seed.Close()
	admin, err := pgx.Connect(t.Context(), seed.AdminURL)
	require.NoError(t, err)
	c := &cluster{t: t}
	require.NoError(t, admin.QueryRow(t.Context(), `SELECT setting || '/postgres' FROM pg_config WHERE name = 'BINDIR'`).Scan(&c.program))
	require.NoError(t, errors.Join(admin.Close(t.Context()), seed.Close()))

	// A socket's path must be short, and another account must be able to reach it.
	c.home, err = os.MkdirTemp("/tmp", "aep-replica-")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(c.home)) })
	require.NoError(t, os.Chmod(c.home, 0o711))
	data, _ := filepath.Glob(filepath.Join(path, "*", "data"))
	require.Len(t, data, 1)
	c.copy(data[0], "primary")
	if os.Geteuid() == 0 {
		info, err := os.Stat(data[0])
		require.NoError(t, err)
		owner := info.Sys().(*syscall.Stat_t)
		c.owner = &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}
	}
	return c
}

func (c *cluster) copy(from, server string) {
	output, err := exec.Command("cp", "-pR", from, filepath.Join(c.home, server)).CombinedOutput()
	require.NoError(c.t, err, string(output))
}

func (c *cluster) url(server, user string) string {
	return fmt.Sprintf("postgres://%s@/aep?port=5432&sslmode=disable&host=%s", user, filepath.Join(c.home, server))
}

func (c *cluster) start(server string, options ...string) (stop func()) {
	dir := filepath.Join(c.home, server)
	cmd := exec.Command(c.program, append([]string{"-D", dir, "-k", dir, "-p", "5432", "-h", "", "-F"}, options...)...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = "/", []string{"LC_ALL=C"}, &syscall.SysProcAttr{Credential: c.owner}
	require.NoError(c.t, cmd.Start())
	stop = sync.OnceFunc(func() {
		_ = cmd.Process.Signal(syscall.SIGINT)
		assert.NoError(c.t, cmd.Wait())
	})
	c.t.Cleanup(stop)
	eventually(c.t, "the "+server+" is up", func() bool {
		conn, err := pgx.Connect(c.t.Context(), c.url(server, "postgres"))
		return err == nil && conn.Close(c.t.Context()) == nil
	})
	return stop
}
