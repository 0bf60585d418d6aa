package api

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// heldWork numbers its calls, and ends one for each value that it is sent.
type heldWork struct {
	coalescer coalescer
	calls     int
	proceed   chan struct{}
}

func newHeldWork() *heldWork {
	return &heldWork{coalescer: coalescer{next: map[workKey]*round{}}, proceed: make(chan struct{})}
}

// ask returns once the caller waits. It yields the number of the call that answered, or the error.
func (w *heldWork) ask(ctx context.Context, tenant string) <-chan any {
	answer := make(chan any, 1)
	go func() {
		value, err := w.coalescer.do(ctx, workKey{tenant, "/same"}, func(ctx context.Context) (any, error) {
			w.calls++
			call := w.calls
			select {
			case <-w.proceed:
				return call, nil
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		})
		if err != nil {
			value = err
		}
		answer <- value
	}()
	synctest.Wait()
	return answer
}

func TestCallersShareOnlyWorkThatBeginsAfterThemAndIsTheirTenants(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, ctx := newHeldWork(), t.Context()
		first, second, third, other := w.ask(ctx, "a"), w.ask(ctx, "a"), w.ask(ctx, "a"), w.ask(ctx, "b")
		require.Equal(t, 2, w.calls)
		close(w.proceed)
		assert.Equal(t, []any{1, 3, 3, 2}, []any{<-first, <-second, <-third, <-other})
		synctest.Wait()
		assert.Empty(t, w.coalescer.next)
	})
}

func TestWorkEndsOnlyWhenItsLastCallerLeaves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newHeldWork()
		impatient, leave := context.WithCancel(t.Context())
		alone, leader, follower := w.ask(impatient, "a"), w.ask(impatient, "a"), w.ask(t.Context(), "a")
		leave()
		assert.Equal(t, []any{context.Canceled, context.Canceled}, []any{<-alone, <-leader})
		synctest.Wait()
		w.proceed <- struct{}{}
		assert.Equal(t, 2, <-follower)
	})
}

func TestAPanicInSharedWorkIsItsCallersError(t *testing.T) {
	_, err := newHeldWork().coalescer.do(t.Context(), workKey{}, func(context.Context) (any, error) { panic("broken") })
	assert.ErrorContains(t, err, "broken")
}
