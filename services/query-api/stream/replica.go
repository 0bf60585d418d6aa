package stream

import (
	"context"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/retry"
)

const (
	// replicaWait is how long a stream is held back for a replica, which is usually behind by milliseconds.
	replicaWait                            = 500 * time.Millisecond
	firstReplicaPause, longestReplicaPause = 2 * time.Millisecond, time.Second
)

// replicaWatch keeps gaps true where reads go to a replica. Batches are numbered and published by the
// primary. After connected or a gap, a client fetches what was stored before, which a replica may still lack.
type replicaWatch struct {
	// replica is nil if reads go to the primary.
	primary, replica *store.Store
	tenant           string

	// caughtUp is closed when a replica that was behind at the last await no longer is. The client must then fetch again.
	caughtUp chan struct{}
	cancel   context.CancelFunc
}

// await gives the replica a moment to have all that is stored now, and sets caughtUp if it does not.
func (w *replicaWatch) await(ctx context.Context) {
	if w.replica == nil {
		return
	}
	patience := replicaWait
	if w.caughtUp != nil { // it is known to be far behind
		patience = 0
	}
	w.stop()
	ctx, w.cancel = context.WithCancel(ctx)
	caughtUp := make(chan struct{})
	go func() {
		if w.poll(ctx) == nil {
			close(caughtUp)
		}
	}()
	select {
	case <-caughtUp:
	case <-time.After(patience):
		w.caughtUp = caughtUp
	}
}

func (w *replicaWatch) stop() {
	if w.cancel != nil {
		w.cancel()
	}
	w.caughtUp, w.cancel = nil, nil
}

// poll fails only if ctx ends.
func (w *replicaWatch) poll(ctx context.Context) error {
	var wanted map[store.Series]int64
	for pause := firstReplicaPause; ; pause = min(2*pause, longestReplicaPause) {
		stored, primaryErr := w.numbers(ctx, w.primary)
		if primaryErr == nil && wanted == nil {
			wanted = stored
		}
		replayed, err := w.numbers(ctx, w.replica)
		behind := primaryErr != nil || err != nil
		for series, number := range wanted {
			behind = behind || replayed[series] < min(number, stored[series]) // the primary may have gone back
		}
		if !behind {
			return nil
		}
		if err := retry.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

func (w *replicaWatch) numbers(ctx context.Context, db *store.Store) (map[store.Series]int64, error) {
	ctx, cancel := context.WithTimeout(ctx, store.ReadTimeout)
	defer cancel()
	return db.BatchNumbers(ctx, w.tenant)
}
