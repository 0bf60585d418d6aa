package embedded

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"
)

const (
	// redisSaveEvery is how much of the counters and rejections a crash can lose.
	redisSaveEvery = 2 * time.Second

	// Moving miniredis's clock walks all its keys, so it moves in steps.
	redisClockStep = 20 * time.Millisecond
)

// Redis is an in-process Redis. Dedupe entries, of which there is one per event,
// live in a capped table of our own (see dedupeTable); miniredis serves the rest.
type Redis struct {
	// URL can be reached only through Dial.
	URL string
	// Dial is for go-redis's Options.Dialer.
	Dial func(ctx context.Context, network, addr string) (net.Conn, error)

	mini     *miniredis.Miniredis
	commands *server.Server
	dedupe   *dedupeTable
	clock    atomic.Int64 // miniredis's time, in Unix milliseconds
	snapshot redisSnapshot
	close    func() error
}

// StartRedis starts Redis with the keys without a TTL that dir holds.
func StartRedis(dir *Dir, log *slog.Logger) (*Redis, error) {
	log = log.With("part", "redis")
	mini := miniredis.NewMiniRedis()
	// Dialling is how miniredis starts without opening a port.
	first, err := mini.Dial()
	if err != nil {
		return nil, fmt.Errorf("start embedded Redis: %w", err)
	}
	_ = first.Close()

	listener := newPipeListener()
	r := &Redis{
		URL:      "redis://" + listener.Addr().String(),
		Dial:     listener.dial,
		mini:     mini,
		commands: mini.Server(),
		dedupe:   newDedupeTable(),
		snapshot: redisSnapshot{path: dir.join("redis.gob"), mini: mini},
	}
	r.clock.Store(time.Now().UnixMilli())
	if err := r.snapshot.load(); err != nil {
		// What it holds is best effort, so this is no reason to stay down.
		log.Warn("embedded Redis starts empty", "error", err)
	}

	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { r.snapshot.saveUntil(ctx, log) })
	running.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() { r.serve(ctx, conn) })
		}
	})
	r.close = sync.OnceValue(func() error {
		_ = listener.Close()
		stop()
		mini.Close()
		running.Wait()
		return r.snapshot.save()
	})
	return r, nil
}

// Close saves the keys without a TTL and stops Redis. It may be called again.
func (r *Redis) Close() error { return r.close() }

// advanceClock expires miniredis's keys up to now. It follows the wall clock,
// which keeps running while a laptop sleeps.
func (r *Redis) advanceClock(now int64) {
	last := r.clock.Load()
	passed := time.Duration(now-last) * time.Millisecond
	if passed.Abs() < redisClockStep {
		return
	}
	if moved := r.clock.CompareAndSwap(last, now); moved && passed > 0 {
		r.mini.FastForward(passed)
	}
}
