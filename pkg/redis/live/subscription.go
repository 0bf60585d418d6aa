package live

import "sync"

// maxQueuedBytes is how far a subscriber may fall behind. Subscribers share the
// messages, so it bounds the memory of a whole feed, however many stall.
const maxQueuedBytes = 16 << 20

// Gap is the reason why a subscriber may have missed something.
type Gap string

// The reasons for a gap.
const (
	// GapSlowClient: the subscriber did not keep up.
	GapSlowClient Gap = "slow_client"
	// GapMissedBatch: events were stored and their message never came.
	GapMissedBatch Gap = "missed_batch"
	// GapFeedDown: the pod has no subscription in Redis.
	GapFeedDown Gap = "feed_down"
	// GapFeedRestored: it has one again.
	GapFeedRestored Gap = "feed_restored"
	// GapReconnect: the client itself was away.
	GapReconnect Gap = "reconnect"
)

// Subscription is one client's queue. Nothing that fills it ever waits for the client.
type Subscription struct {
	ready  chan struct{}
	detach func()

	mu     sync.Mutex
	queue  []*Message
	queued int
	gap    Gap
}

// Ready receives when Take may have something.
func (s *Subscription) Ready() <-chan struct{} { return s.ready }

// Take empties the queue. If gap is not "", something was missed before this call.
func (s *Subscription) Take() (messages []*Message, gap Gap) {
	s.mu.Lock()
	defer s.mu.Unlock()
	messages, gap = s.queue, s.gap
	s.queue, s.queued, s.gap = nil, 0, ""
	return messages, gap
}

// Close ends the subscription. Call it once.
func (s *Subscription) Close() { s.detach() }

func (s *Subscription) push(m *Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.queued > maxQueuedBytes {
		s.queue, s.queued, s.gap = nil, 0, GapSlowClient
	}
	s.queue, s.queued = append(s.queue, m), s.queued+m.size
	s.wake()
}

func (s *Subscription) report(gap Gap) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.gap = gap
	s.wake()
}

func (s *Subscription) wake() {
	select {
	case s.ready <- struct{}{}:
	default:
	}
}
