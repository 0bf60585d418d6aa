// Package store owns Postgres: the connections, the schema, and what the packages below it share.
//
// Events go in and out through writer alone, and are read through events. summaries has a row for each
// session and run, and reports the sums over them. upkeep and removal are the work in the background.
package store

import (
	"context"
	"errors"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
)

// ErrNotFound means that the tenant has no such thing.
var ErrNotFound = errors.New("not found")

const (
	defaultPoolSize       = 16
	defaultConnectTimeout = 3 * time.Second
)

// Store is a pool of connections to one database.
type Store struct {
	pool    *pgxpool.Pool
	objects *Objects
	// Prices give each run the cost that is stored with it. They are the built-in ones unless set before any other use.
	Prices *usage.Prices
}

// Open prepares a pool. It does not connect, so it works while Postgres is down.
func Open(url string) (*Store, error) {
	cfg, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The driver's message can quote the password.
		return nil, errors.New("DATABASE_URL must be a Postgres URL such as postgres://user:password@host:5432/database, with valid options")
	}
	if !strings.Contains(url, "pool_max_conns") {
		cfg.MaxConns = defaultPoolSize
	}
	if cfg.ConnConfig.ConnectTimeout == 0 {
		cfg.ConnConfig.ConnectTimeout = defaultConnectTimeout
	}
	cfg.ConnConfig.DialFunc = withRoomForABatch(cfg.ConnConfig.DialFunc)
	pool, err := pgxpool.NewWithConfig(context.Background(), cfg)
	if err != nil {
		return nil, err
	}
	return &Store{pool: pool, Prices: usage.BuiltInPrices()}, nil
}

// withRoomForABatch enlarges the send buffer of a Unix socket, as far as the system
// allows. TCP's grows by itself. In a small one, Postgres runs out of rows to copy
// whenever this process is busy.
func withRoomForABatch(dial pgconn.DialFunc) pgconn.DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if socket, ok := conn.(*net.UnixConn); ok {
			_ = socket.SetWriteBuffer(4 << 20)
		}
		return conn, err
	}
}

// Ping reports whether Postgres answers.
func (s *Store) Ping(ctx context.Context) error { return s.pool.Ping(ctx) }

// Close waits for queries in progress and closes the connections.
func (s *Store) Close() { s.pool.Close() }

// Pool is for the packages that each own some of the tables.
func (s *Store) Pool() *pgxpool.Pool { return s.pool }

// Now is the time by Postgres's clock.
func (s *Store) Now(ctx context.Context) (now time.Time, err error) {
	err = s.pool.QueryRow(ctx, `SELECT clock_timestamp()`).Scan(&now)
	return now, err
}
