package embedded

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

// servePostgres prints the URL, and a line for a Ctrl-C, which it outlives as a draining aep does.
func servePostgres(ctx context.Context, dir *Dir) error {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	go func() { fmt.Println(<-interrupts) }()
	server, err := StartPostgres(ctx, dir, quiet)
	if err == nil {
		fmt.Println(server.URL)
	}
	return err
}

func startTestPostgres(t testing.TB, dir *Dir) *Postgres {
	t.Helper()
	server, err := StartPostgres(t.Context(), dir, quiet)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Close()) })
	return server
}

// trySQL runs statements and returns the first value of the last, if any.
func trySQL(ctx context.Context, url, sql string) (string, error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return "", err
	}
	defer func() { _ = conn.Close(ctx) }()
	results, err := conn.PgConn().Exec(ctx, sql).ReadAll()
	if err != nil || len(results[len(results)-1].Rows) == 0 {
		return "", err
	}
	return string(results[len(results)-1].Rows[0][0]), nil
}

func runSQL(t *testing.T, url, sql string) string {
	t.Helper()
	value, err := trySQL(t.Context(), url, sql)
	require.NoError(t, err)
	return value
}

const (
	createRow = "CREATE TABLE kept AS SELECT 'row' AS value"
	selectRow = "SELECT value FROM kept"
)

func serverPID(t *testing.T, path string) int {
	t.Helper()
	pid, err := strconv.Atoi((&Postgres{home: filepath.Join(path, postgresDirName)}).pidFileLine(1))
	require.NoError(t, err)
	return pid
}

func socketDir(t *testing.T, url string) string {
	t.Helper()
	config, err := pgx.ParseConfig(url)
	require.NoError(t, err)
	return config.Host
}

// requireNothingLeft waits until every process that inherited the lock and the socket are gone.
func requireNothingLeft(t *testing.T, path, url string) {
	t.Helper()
	socket := socketDir(t, url)
	require.Eventually(t, func() bool {
		lock, err := tryLock(filepath.Join(path, postgresDirName))
		if err != nil {
			return false
		}
		_ = lock.Close()
		_, err = os.Stat(socket)
		return os.IsNotExist(err)
	}, patience, tick)
	require.NoFileExists(t, filepath.Join(path, postgresDirName, "data", "postmaster.pid"))
}

func replace[T any](t *testing.T, variable *T, value T) {
	before := *variable
	*variable = value
	t.Cleanup(func() { *variable = before })
}

func TestPostgresIsPrivateDurableAndDiscreet(t *testing.T) {
	t.Parallel()
	// Below a private directory, and far too long for a socket.
	home := t.TempDir()
	require.NoError(t, os.Chmod(home, 0o700))
	dir := openTestDir(t, filepath.Join(home, strings.Repeat("it's a long näme, ", 10), "data"))
	var logged bytes.Buffer
	server, err := StartPostgres(t.Context(), dir, slog.New(slog.NewTextHandler(&logged, &slog.HandlerOptions{Level: slog.LevelDebug})))
	require.NoError(t, err)
	defer func() { _ = server.Close() }()

	for sql, want := range map[string]string{
		"SHOW is_superuser":       "off",
		"SHOW listen_addresses":   "",
		"SHOW fsync":              "on",
		"SHOW synchronous_commit": "on",
		"SHOW server_encoding":    "UTF8",
		"SELECT datcollate FROM pg_database WHERE datname = current_database()": "C",
	} {
		require.Equal(t, want, runSQL(t, server.URL, sql), sql)
	}
	requireMode(t, 0o700, socketDir(t, server.URL))

	runSQL(t, server.URL, createRow+"; CREATE UNIQUE INDEX ON kept (value)")
	for _, sql := range []string{"SELECT 'confidential'::int", "INSERT INTO kept VALUES ('confidential'), ('confidential')"} {
		_, err := trySQL(t.Context(), server.URL, sql)
		require.Error(t, err)
	}

	neighbour := startTestPostgres(t, openTestDir(t, t.TempDir()))
	runSQL(t, neighbour.URL, createRow)

	require.NoError(t, server.Close())
	requireNothingLeft(t, dir.Path, server.URL)
	require.Contains(t, logged.String(), "ready to accept connections")
	require.NotContains(t, logged.String(), "confidential")
	require.Equal(t, "row", runSQL(t, startTestPostgres(t, dir).URL, selectRow))
}

func TestPostgresComesBackAfterEachKill(t *testing.T) {
	t.Parallel()
	path := t.TempDir()

	// In the middle of initdb.
	parent := spawn(t, "postgres", path)
	require.Eventually(t, func() bool {
		_, err := os.Stat(filepath.Join(path, postgresDirName, "draft", "global", "pg_control"))
		return err == nil
	}, pinnedTimeout, tick)
	parent.kill()
	parent = spawn(t, "postgres", path)
	url := parent.line(t)
	runSQL(t, url, createRow)

	// The server alone.
	require.NoError(t, syscall.Kill(serverPID(t, path), syscall.SIGKILL))
	require.Eventually(t, func() bool { _, err := trySQL(t.Context(), url, selectRow); return err == nil }, patience, tick)

	// A Ctrl-C must not reach the server at all.
	pid := serverPID(t, path)
	require.NoError(t, syscall.Kill(-parent.Process.Pid, syscall.SIGINT))
	require.Equal(t, "interrupt", parent.line(t))
	require.Equal(t, "row", runSQL(t, url, selectRow))
	require.Equal(t, pid, serverPID(t, path))

	// The parent alone.
	parent.kill()
	requireNothingLeft(t, path, url)

	// The parent and the watchdog, which leaves the server running.
	parent = spawn(t, "postgres", path)
	url = parent.line(t)
	defer func() { _ = os.RemoveAll(socketDir(t, url)) }()
	watchdog, err := syscall.Getpgid(serverPID(t, path))
	require.NoError(t, err)
	require.NoError(t, syscall.Kill(watchdog, syscall.SIGKILL))
	parent.kill()
	dir := openTestDir(t, path)
	server := startTestPostgres(t, dir)
	require.Equal(t, "row", runSQL(t, server.URL, selectRow))

	// Everything, and by the next start a live process has the server's id.
	stale, err := os.ReadFile(server.pidFile())
	require.NoError(t, err)
	require.NoError(t, server.Close())
	_, rest, _ := strings.Cut(string(stale), "\n")
	require.NoError(t, os.WriteFile(server.pidFile(), fmt.Appendf(nil, "%d\n%s", spawn(t, "hold", t.TempDir()).Process.Pid, rest), 0o600))
	require.Equal(t, "row", runSQL(t, startTestPostgres(t, dir).URL, selectRow))
}

func TestPostgresRunsForAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	_, err := findPostgres(t.Context(), "", true, quiet)
	require.NoError(t, err)
	home, err := os.MkdirTemp("/tmp", "aep test ")
	require.NoError(t, err)
	defer func() { require.NoError(t, os.RemoveAll(home)) }()
	account, err := postgresAccount(home)
	require.NoError(t, err)

	path := filepath.Join(home, strings.Repeat("it's a long näme, ", 10), "data")
	parent := spawn(t, "postgres", path, func(cmd *exec.Cmd) {
		if account != nil { // We are root, and lend it our download.
			require.NoError(t, os.Chown(home, int(account.Uid), int(account.Gid)))
			cache, _ := pinnedCache()
			cmd.Path, cmd.Dir, cmd.SysProcAttr.Credential = "/proc/self/exe", "/", account
			cmd.Env = append(cmd.Env, "HOME="+home, "XDG_CACHE_HOME="+cache)
		}
	})
	url := parent.line(t)
	runSQL(t, url, createRow)
	parent.kill()
	requireNothingLeft(t, path, url)
}

func TestPostgresFallsBackToAnInstalledBuildAndStaysWithItsMajor(t *testing.T) {
	build, err := findPostgres(t.Context(), "", true, quiet)
	require.NoError(t, err)
	tampered := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("not the jar")) }))
	defer tampered.Close()
	cache, onPath := t.TempDir(), t.TempDir()
	t.Setenv("AEP_POSTGRES_MIRROR", tampered.URL)
	replace(t, &pinnedCache, func() (string, error) { return cache, nil })
	replace(t, &postgresInstalls, nil)
	t.Setenv("PATH", onPath)
	dir := openTestDir(t, t.TempDir())

	_, err = StartPostgres(t.Context(), dir, quiet)
	require.ErrorContains(t, err, "not the pinned")
	require.ErrorContains(t, err, "install Postgres 15 or later")

	postgresInstalls = []string{build.bin}
	server := startTestPostgres(t, dir)
	runSQL(t, server.URL, createRow)
	require.NoError(t, server.Close())

	for _, program := range []string{"initdb", "postgres"} {
		require.NoError(t, os.WriteFile(filepath.Join(onPath, program), []byte("#!/bin/sh\necho 'postgres (PostgreSQL) 99.1'\n"), 0o700))
	}
	server = startTestPostgres(t, dir)
	require.Equal(t, "row", runSQL(t, server.URL, selectRow))
	require.NoError(t, server.Close())

	postgresInstalls = nil
	_, err = StartPostgres(t.Context(), dir, quiet)
	require.ErrorContains(t, err, fmt.Sprintf("made by Postgres %d, which is not installed", build.major))
}

func BenchmarkPostgresWarmStartAndStop(b *testing.B) {
	dir := openTestDir(b, b.TempDir())
	require.NoError(b, startTestPostgres(b, dir).Close())
	for b.Loop() {
		require.NoError(b, startTestPostgres(b, dir).Close())
	}
}
