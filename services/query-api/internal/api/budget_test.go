package api

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
)

const mib = 1 << 20

// gather starts a read that takes so many MiB, one at a time, and then holds them
// for a while. It returns once the read waits, and yields its status.
func gather(t *testing.T, b *readBudget, tenant string, size int, hold time.Duration) <-chan int {
	status := make(chan int, 1)
	go func() {
		err := b.run(t.Context(), tenant, func(ctx context.Context, _ *reservation) error {
			for range size {
				if err := memory.MeterOf(ctx).Charge(mib); err != nil {
					return err
				}
			}
			time.Sleep(hold)
			return nil
		})
		if refusal, ok := errors.AsType[*httpapi.Error](err); ok {
			assert.Equal(t, refusal.Status == http.StatusServiceUnavailable, refusal.RetryAfter > 0)
			status <- refusal.Status
		} else if assert.NoError(t, err) {
			status <- http.StatusOK
		}
	}()
	synctest.Wait()
	return status
}

func TestReadsThatDoNotFitTogetherTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, began := newReadBudget(80*mib), time.Now()
		var reads []<-chan int
		for range 4 {
			reads = append(reads, gather(t, b, "a", 40, time.Second))
		}
		for _, read := range reads {
			assert.Equal(t, http.StatusOK, <-read)
		}
		assert.Equal(t, 4*time.Second, time.Since(began))
		assert.Zero(t, b.bytes.Used())
		assert.Empty(t, b.byTenant)
	})
}

func TestOneTenantsReadsWaitAndAreRefusedWhileAnothersGoOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, began := newReadBudget(80*mib), time.Now()
		holder := gather(t, b, "greedy", 48, time.Minute)
		waiter := gather(t, b, "greedy", 10, 0)
		require.Equal(t, http.StatusOK, <-gather(t, b, "other", 15, 0))
		require.Equal(t, http.StatusOK, <-gather(t, b, "greedy", 0, 0))
		assert.Zero(t, time.Since(began))

		assert.Equal(t, http.StatusServiceUnavailable, <-waiter)
		assert.Equal(t, budgetWait, time.Since(began))
		assert.Equal(t, http.StatusOK, <-holder)
	})
}

func TestAReadThatCanNeverFitIsNotToldToTryAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newReadBudget(80 * mib)
		assert.Equal(t, http.StatusOK, <-gather(t, b, "a", 50, 0))
		assert.Equal(t, http.StatusBadRequest, <-gather(t, b, "a", 51, 0))
		assert.Zero(t, b.bytes.Used())
	})
}
