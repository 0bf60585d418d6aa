package live

import (
	"context"
	"maps"
	"sync"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/aep-pipeline/aep-pipeline/pkg/redis"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/retry"
)

const (
	checkInterval = time.Second
	checkTimeout  = 3 * time.Second
	pingInterval  = time.Second
	// silenceLimit is several pings: a connection that quiet is dead or frozen.
	silenceLimit   = 4 * time.Second
	reconnectPause = 250 * time.Millisecond
)

// feed is a pod's subscription in Redis for one tenant, or for all of them.
type feed struct {
	hub    *Hub
	tenant string
	stop   context.CancelFunc
	users  int // guarded by the hub

	started  chan struct{}
	startErr error

	mu          sync.Mutex
	subscribers map[*Subscription]bool
	down        bool
	// seen has the last batch of each series that subscribers know of, whether
	// by its message or by a gap.
	seen map[store.Series]int64
}

func startFeed(h *Hub, tenant string) *feed {
	ctx, stop := context.WithCancel(context.Background())
	f := &feed{hub: h, tenant: tenant, stop: stop, started: make(chan struct{}), subscribers: map[*Subscription]bool{}}
	go f.run(ctx)
	return f
}

func (f *feed) run(ctx context.Context) {
	// The subscription comes before the numbers, so that no batch falls between.
	pubsub := f.subscribe(ctx)
	f.seen, f.startErr = f.storedNumbers(ctx)
	if f.startErr != nil {
		f.hub.retire(f)
		f.stop()
	}
	close(f.started)
	go f.checkNumbers(ctx)

	for {
		if pubsub != nil {
			f.listen(ctx, pubsub)
			f.setDown(true)
		}
		if err := retry.Sleep(ctx, reconnectPause); err != nil {
			return
		}
		pubsub = f.subscribe(ctx)
	}
}

// subscribe returns nil unless Redis has confirmed the subscription.
func (f *feed) subscribe(ctx context.Context) *goredis.PubSub {
	ctx, cancel := context.WithTimeout(ctx, redis.Timeout)
	defer cancel()
	conn := f.hub.redis
	pubsub := conn.Subscribe(ctx, channel(conn, f.tenant))
	if _, err := pubsub.ReceiveTimeout(ctx, redis.Timeout); err != nil {
		conn.NoteRefusal(err)
		f.setDown(true)
		_ = pubsub.Close()
		return nil
	}
	watch(ctx, conn, f.tenant)
	f.setDown(false)
	return pubsub
}

// listen returns at the first fault. The library would reconnect by itself, and
// say nothing of what was lost meanwhile.
func (f *feed) listen(ctx context.Context, pubsub *goredis.PubSub) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		_ = retry.Every(ctx, pingInterval, func() error {
			watch(ctx, f.hub.redis, f.tenant)
			return pubsub.Ping(ctx)
		})
		_ = pubsub.Close()
	}()
	for {
		received, err := pubsub.ReceiveTimeout(ctx, silenceLimit)
		if err != nil {
			return
		}
		if published, ok := received.(*goredis.Message); ok {
			// A batch that cannot be read counts as missed.
			if m, err := decode(f.tenant, []byte(published.Payload)); err == nil {
				f.deliver(m)
			}
		}
	}
}

func (f *feed) deliver(m *Message) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(m.Records) > 0 {
		if m.Number > f.seen[m.Series]+1 {
			f.reportLocked(GapMissedBatch)
		}
		f.seen[m.Series] = m.Number
	}
	for s := range f.subscribers {
		s.push(m)
	}
}

// checkNumbers catches what no later message would show: a last batch that was stored
// and never published, and a database that went back in time.
func (f *feed) checkNumbers(ctx context.Context) {
	var due map[store.Series]int64 // stored an interval ago, so their messages have had time
	_ = retry.Every(ctx, checkInterval, func() error {
		f.mu.Lock()
		seenBefore := maps.Clone(f.seen)
		f.mu.Unlock()
		stored, err := f.storedNumbers(ctx)
		if err != nil {
			return nil //nolint:nilerr // nothing is stored meanwhile, and the next check covers it
		}

		f.mu.Lock()
		defer f.mu.Unlock()
		missed := false
		for series, number := range due {
			missed = missed || f.seen[series] < min(number, stored[series])
		}
		for series, number := range seenBefore {
			missed = missed || stored[series] < number
		}
		if missed {
			f.catchUpLocked(stored, seenBefore)
			f.reportLocked(GapMissedBatch)
		}
		due = stored
		return nil
	})
}

// catchUpLocked takes the stored numbers as seen, since the gap covers them,
// except where a message has come since they were read.
func (f *feed) catchUpLocked(stored, seenBefore map[store.Series]int64) {
	seen := maps.Clone(stored)
	for series, number := range f.seen {
		if number != seenBefore[series] {
			seen[series] = max(number, stored[series])
		}
	}
	f.seen = seen
}

func (f *feed) storedNumbers(ctx context.Context) (map[store.Series]int64, error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	numbers, err := f.hub.store.BatchNumbers(ctx, f.tenant)
	if err != nil {
		return map[store.Series]int64{}, err
	}
	return numbers, nil
}

func (f *feed) setDown(down bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if down == f.down {
		return
	}
	f.down = down
	if down {
		f.reportLocked(GapFeedDown)
	} else {
		f.reportLocked(GapFeedRestored)
	}
}

func (f *feed) reportLocked(gap Gap) {
	if f.down {
		gap = GapFeedDown
	}
	for s := range f.subscribers {
		s.report(gap)
	}
}

func (f *feed) add(s *Subscription) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.subscribers[s] = true
	if f.down {
		s.report(GapFeedDown)
	}
}

func (f *feed) remove(s *Subscription) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.subscribers, s)
}
