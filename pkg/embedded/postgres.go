package embedded

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	postgresRole     = "aep"
	postgresDatabase = "aep"
	postgresPort     = "5432" // It only names the socket.

	postgresPollEvery    = 5 * time.Millisecond
	postgresRestartAfter = time.Second
)

// postgresSettings go on the command line, so an upgrade of aep brings its own.
// fsync and synchronous_commit keep their default, on.
var postgresSettings = []string{
	"listen_addresses=",
	"port=" + postgresPort,
	"timezone=UTC",

	// shared_buffers keeps its default of 128 MB. A block is written once, and the system caches what is read again.
	"work_mem=16MB",

	// Nothing replicates, and after each checkpoint every index page touched is
	// logged whole again, so checkpoints should be rare.
	"wal_level=minimal",
	"max_wal_senders=0",
	"max_wal_size=4GB",
	"wal_buffers=8MB", // a full round of a consumer

	// Queries are short lookups on an SSD: compiling or forking costs more than it saves.
	"jit=off",
	"max_parallel_workers_per_gather=0",
	"random_page_cost=1.1",

	// Summary tables are small and rewritten many times a second.
	"autovacuum_naptime=10s",
	// Each time, ANALYZE reads 300 rows for each unit of this. Our plans hardly depend on it.
	"default_statistics_target=10",

	// ERROR lines, details and statements can all quote a row. This setting ranks
	// LOG above ERROR, so it drops the errors, which the client gets anyway.
	"log_min_messages=log",
	"log_min_error_statement=panic",
	"log_error_verbosity=terse",
	"log_line_prefix=",
}

// Postgres is a real server in a child process. If it dies it is started again
// at the same URL.
type Postgres struct {
	// URL names a database whose owner is not a superuser.
	URL string
	// AdminURL connects as the superuser.
	AdminURL string

	home     string // holds the cluster in data/
	build    postgresBuild
	children *children
	log      *slog.Logger
	close    func() error
}

// StartPostgres starts the cluster in dir, first making it if need be, and
// returns once it takes connections. ctx bounds only the start.
func StartPostgres(ctx context.Context, dir *Dir, log *slog.Logger) (*Postgres, error) {
	p := &Postgres{home: dir.join(postgresDirName), log: log.With("part", "postgres")}
	server, err := p.start(ctx)
	if err != nil {
		if p.children != nil {
			p.children.close()
		}
		return nil, fmt.Errorf("start embedded Postgres: %w", err)
	}

	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan error, 1)
	go func() { stopped <- p.supervise(running, server) }()
	p.close = sync.OnceValue(func() error {
		stop()
		defer p.children.close()
		return <-stopped
	})
	return p, nil
}

// Close ends open connections and stops the server. It may be called again.
func (p *Postgres) Close() error { return p.close() }

// CreateDatabase makes an empty database with the same owner as URL's, unless it
// exists, and returns its URL.
func (p *Postgres) CreateDatabase(ctx context.Context, name string) (string, error) {
	err := p.ensure(ctx, "SELECT FROM pg_database WHERE datname = $1", name,
		"CREATE DATABASE "+pgx.Identifier{name}.Sanitize()+" OWNER "+postgresRole+" TEMPLATE template0")
	if err != nil {
		return "", fmt.Errorf("create database %s: %w", name, err)
	}
	return p.url(postgresRole, name), nil
}

func (p *Postgres) start(ctx context.Context) (*child, error) {
	if err := os.MkdirAll(p.home, 0o700); err != nil {
		return nil, err
	}
	var err error
	p.children, err = newChildren(p.home, p.log)
	if err != nil {
		return nil, err
	}
	p.AdminURL = p.url("postgres", "postgres")

	major, err := os.ReadFile(filepath.Join(p.home, "data", "PG_VERSION"))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = p.initialise(ctx)
	case err == nil:
		_, missing := os.Stat(p.installedFlagFile())
		p.build, err = findPostgres(ctx, strings.TrimSpace(string(major)), missing != nil, p.log)
	}
	if err != nil {
		return nil, err
	}

	server, err := p.launch(ctx)
	if err != nil {
		return nil, err
	}
	err = p.ensure(ctx, "SELECT FROM pg_roles WHERE rolname = $1", postgresRole, "CREATE ROLE "+postgresRole+" LOGIN")
	if err == nil {
		p.URL, err = p.CreateDatabase(ctx, postgresDatabase)
	}
	if err != nil {
		_ = server.stop()
		return nil, err
	}
	return server, nil
}

// installedFlagFile exists if an installed Postgres made the cluster. That one may
// have compressed rows with lz4, which the pinned build cannot read.
func (p *Postgres) installedFlagFile() string {
	return filepath.Join(p.home, "data", "aep_made_by_installed_build")
}

// initialise makes the cluster under another name, so that data/ is whole or absent.
func (p *Postgres) initialise(ctx context.Context) error {
	var err error
	p.build, err = findPostgres(ctx, "", true, p.log)
	if err != nil {
		return err
	}
	lock, err := p.lockHome(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()

	draft := filepath.Join(p.home, "draft")
	if err := os.RemoveAll(draft); err != nil {
		return err
	}
	args := []string{
		"--pgdata", p.children.path("draft"), "--encoding=UTF8", "--locale=C",
		"--username=postgres", "--auth-local=trust", "--auth-host=reject", // The socket's directory is the guard.
	}
	if p.build.major >= 18 {
		// With checksums, the first read of each new page logs it a second time.
		args = append(args, "--no-data-checksums")
	}
	initdb, err := p.children.start(lock, filepath.Join(p.build.bin, "initdb"), args...)
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		_ = initdb.stop()
		return ctx.Err()
	case <-initdb.exited:
		if initdb.err != nil {
			return initdb.err
		}
	}
	if !p.build.pinned {
		if err := os.WriteFile(filepath.Join(draft, filepath.Base(p.installedFlagFile())), nil, 0o644); err != nil {
			return err
		}
	}
	return renameDurably(draft, filepath.Join(p.home, "data"))
}

// launch starts the server and waits until it takes connections.
func (p *Postgres) launch(ctx context.Context) (*child, error) {
	lock, err := p.lockHome(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = lock.Close() }()

	// With the lock held this file is stale, but Postgres would believe it if some
	// other process has the id by now, as is usual in a restarted container.
	if err := os.RemoveAll(p.pidFile()); err != nil {
		return nil, err
	}
	args := []string{"-D", p.children.path("data"), "-k", p.children.socketDir}
	for _, setting := range postgresSettings {
		args = append(args, "-c", setting)
	}
	server, err := p.children.start(lock, filepath.Join(p.build.bin, "postgres"), args...)
	if err != nil {
		return nil, err
	}
	// As pg_ctl does, watch the pid file: each early connection would cost a process.
	for !strings.HasPrefix(p.pidFileLine(8), "ready") {
		select {
		case <-server.exited:
			return nil, errors.Join(errors.New("the server stopped while starting"), server.err)
		case <-ctx.Done():
			_ = server.stop()
			return nil, ctx.Err()
		case <-time.After(postgresPollEvery):
		}
	}
	return server, nil
}

// supervise keeps a server running until ctx ends, then stops it.
func (p *Postgres) supervise(ctx context.Context, server *child) error {
	for {
		select {
		case <-ctx.Done():
			return server.stop()
		case <-server.exited:
		}
		err := server.err
		for server = nil; server == nil; server, err = p.launch(ctx) {
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(postgresRestartAfter):
			}
			p.log.Error("embedded Postgres is down; starting it again", "error", err)
		}
	}
}

// lockHome waits until no process of an earlier server or initdb is left. Each
// inherits the lock, so it is free exactly when the last has gone.
func (p *Postgres) lockHome(ctx context.Context) (*os.File, error) {
	overdue := time.After(time.Second)
	for {
		lock, err := tryLock(p.home)
		if !errors.Is(err, errLocked) {
			return lock, err
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("wait for an earlier server to stop: %w", ctx.Err())
		case <-overdue:
			// Its watchdog may have been killed along with its parent.
			p.log.Info("waiting for an earlier embedded Postgres to stop")
			var pid int
			if _, err := fmt.Sscan(p.pidFileLine(1), &pid); err == nil && pid > 1 {
				_ = syscall.Kill(pid, syscall.SIGINT)
			}
		case <-time.After(postgresPollEvery):
		}
	}
}

func (p *Postgres) pidFile() string { return filepath.Join(p.home, "data", "postmaster.pid") }

// pidFileLine returns a line of postmaster.pid, or "". Line 1 is the process id
// and line 8 the server's state.
func (p *Postgres) pidFileLine(number int) string {
	content, _ := os.ReadFile(p.pidFile())
	if lines := strings.Split(string(content), "\n"); len(lines) >= number {
		return lines[number-1]
	}
	return ""
}

// ensure runs create as the superuser unless query finds name.
func (p *Postgres) ensure(ctx context.Context, query, name, create string) error {
	conn, err := pgx.Connect(ctx, p.AdminURL)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	found, err := conn.Exec(ctx, query, name)
	if err == nil && found.RowsAffected() == 0 {
		_, err = conn.Exec(ctx, create)
	}
	return err
}

// url spells out what PGHOST, PGPORT and the like would otherwise decide.
func (p *Postgres) url(role, database string) string {
	query := url.Values{"host": {p.children.socketDir}, "port": {postgresPort}, "sslmode": {"disable"}}
	return (&url.URL{Scheme: "postgres", User: url.User(role), Path: "/" + database, RawQuery: query.Encode()}).String()
}
