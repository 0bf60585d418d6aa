// Package redis owns the connection to Redis. Nothing in Redis is needed to
// keep an event safe, so when it fails, calls fail at once until it is back.
package redis

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"sync/atomic"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/aep-pipeline/aep-pipeline/pkg/config"
)

const (
	// Timeout bounds one exchange, and so what a frozen Redis can add to a request.
	Timeout = time.Second
	// probeInterval is how often Redis is asked whether it is back.
	probeInterval = 100 * time.Millisecond
)

// ErrDown is returned without trying, while Redis is known not to answer.
var ErrDown = errors.New("redis is not answering")

// The library's one logger is global, and repeats what Exchange reports.
func init() { logging.Disable() }

// Pipeline queues the commands of one Exchange.
type Pipeline = goredis.Pipeliner

// Conn is a client for a single Redis, a Sentinel set or a Cluster.
type Conn struct {
	goredis.UniversalClient
	log     *slog.Logger
	down    atomic.Bool
	refusal atomic.Pointer[RefusalError]
}

// Open prepares a client. It works while Redis is down.
func Open(cfg config.Redis, log *slog.Logger) (*Conn, error) {
	client, err := newClient(cfg)
	if _, quotesPassword := errors.AsType[*url.Error](err); quotesPassword {
		err = errors.New("it is not a URL")
	}
	if err != nil {
		return nil, fmt.Errorf("REDIS_URL must be like redis://user:password@host:6379/0: %w", err)
	}
	return &Conn{UniversalClient: client, log: log}, nil
}

// Retries are off, since a pipeline sent twice counts twice. The Cluster client
// still resends after a broken connection: only giving up redirects would stop
// it. So nothing that an event's safety depends on may assume that a command ran once.
func newClient(cfg config.Redis) (goredis.UniversalClient, error) {
	trust := func(c *tls.Config) {
		if c != nil {
			c.RootCAs = cfg.RootCAs
		}
	}
	switch cfg.Mode {
	case "cluster":
		o, err := goredis.ParseClusterURL(cfg.URL)
		if err != nil {
			return nil, err
		}
		trust(o.TLSConfig)
		o.MaxRetries, o.ContextTimeoutEnabled = -1, true
		return newClusterClient(o), nil
	case "sentinel":
		o, err := goredis.ParseFailoverURL(cfg.URL)
		if err != nil {
			return nil, err
		}
		if o.MasterName == "" {
			return nil, errors.New("with Sentinel it needs ?master_name=")
		}
		trust(o.TLSConfig)
		o.MaxRetries, o.ContextTimeoutEnabled = -1, true
		return goredis.NewFailoverClient(o), nil
	default:
		o, err := goredis.ParseURL(cfg.URL)
		if err != nil {
			return nil, err
		}
		trust(o.TLSConfig)
		o.MaxRetries, o.ContextTimeoutEnabled, o.Dialer = -1, true, cfg.Dial
		return goredis.NewClient(o), nil
	}
}

// Exchange sends the commands that queue adds, in one round trip. A missing
// key is no error. queue is not called while Redis is down.
func (c *Conn) Exchange(queue func(context.Context, Pipeline)) error {
	if c.down.Load() {
		return ErrDown
	}
	ctx, cancel := context.WithTimeout(context.Background(), Timeout)
	defer cancel()
	pipe := c.Pipeline()
	queue(ctx, pipe)
	commands, err := pipe.Exec(ctx)
	if errors.Is(err, goredis.Nil) {
		err = firstFailure(commands)
	}
	switch {
	case goredis.IsPermissionError(err):
		c.NoteRefusal(err) // Redis is up, and what it allows should go on working
	case err != nil:
		c.markDown(err)
	}
	return err
}

func (c *Conn) markDown(cause error) {
	if wasDown := c.down.Swap(true); !wasDown {
		c.log.Warn("Redis failed; going on without it", "error", cause)
		go c.awaitReturn()
	}
}

func firstFailure(commands []goredis.Cmder) error {
	for _, command := range commands {
		if err := command.Err(); err != nil && !errors.Is(err, goredis.Nil) {
			return err
		}
	}
	return nil
}

// Database is the number of the database in use. Channels, unlike keys, are
// shared by all databases of a server, so their names must carry it.
func (c *Conn) Database() int {
	if client, ok := c.UniversalClient.(*goredis.Client); ok {
		return client.Options().DB
	}
	return 0 // a Cluster has no other
}

// Check returns nil if Redis answers.
func (c *Conn) Check(ctx context.Context) error {
	if cluster, ok := c.UniversalClient.(*goredis.ClusterClient); ok {
		return checkCluster(ctx, cluster)
	}
	return c.Ping(ctx).Err()
}

func (c *Conn) awaitReturn() {
	for {
		ctx, cancel := context.WithTimeout(context.Background(), Timeout)
		err := c.Check(ctx)
		cancel()
		switch {
		case errors.Is(err, goredis.ErrClosed):
			return
		case err == nil:
			c.log.Info("Redis is back")
			c.down.Store(false)
			return
		}
		time.Sleep(probeInterval)
	}
}
