package httpapi_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
)

const kib, mib = 1 << 10, 1 << 20

func statusOf(err error) int {
	if refusal, ok := errors.AsType[*httpapi.Error](err); ok {
		return refusal.Status
	}
	return 0
}

func admit(t *testing.T, b *httpapi.Budget, tenant string, bytes int) *httpapi.Share {
	share, err := b.Admit(tenant, bytes, 0)
	require.NoError(t, err)
	return share
}

// queue starts a request that waits a minute, and returns once it is admitted or waiting.
func queue(b *httpapi.Budget, tenant string, bytes int) chan error {
	answer := make(chan error, 1)
	go func() {
		_, err := b.Admit(tenant, bytes, time.Minute)
		answer <- err
	}()
	synctest.Wait()
	return answer
}

func TestOneTenantLeavesRoomForOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := httpapi.NewBudget(64 * mib)
		for range 100 {
			queue(b, "greedy", mib)
		}
		assert.EqualValues(t, 32*mib, b.Used())
		admit(t, b, "other", 20*mib)
		admit(t, b, "greedy", kib)

		b.RefuseWaiting(io.ErrClosedPipe)
	})
}

func TestAWaitEndsWithRoomOrWithARefusal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := httpapi.NewBudget(64 * mib)
		first := admit(t, b, "a", 42*mib)
		second, third := queue(b, "a", 42*mib), queue(b, "a", 42*mib)
		assert.Empty(t, second)
		first.Release()
		require.NoError(t, <-second)
		assert.Equal(t, http.StatusServiceUnavailable, statusOf(<-third))

		fourth := queue(b, "a", 42*mib)
		b.RefuseWaiting(io.ErrClosedPipe)
		require.ErrorIs(t, <-fourth, io.ErrClosedPipe)
		assert.EqualValues(t, 42*mib, b.Used())
	})
}

func TestABusyTenantDoesNotStarveALargeRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := httpapi.NewBudget(64 * mib)
		leaving := admit(t, b, "busy", 15*mib)
		admit(t, b, "busy", 5*mib)
		large, busy := queue(b, "patient", 42*mib), queue(b, "busy", 10*mib)
		assert.Empty(t, busy, "it fits, but must not pass")
		require.NoError(t, <-queue(b, "newcomer", mib))
		leaving.Release()
		require.NoError(t, <-large)
		<-busy
	})
}

// connection is a client whose body a test sends, and which a deadline in the past cuts off.
type connection struct {
	http.ResponseWriter
	*io.PipeWriter
}

func (c connection) Write(data []byte) (int, error) { return c.ResponseWriter.Write(data) }

func (c connection) SetReadDeadline(deadline time.Time) error {
	if deadline.Before(time.Now()) {
		return c.CloseWithError(os.ErrDeadlineExceeded)
	}
	return nil
}

// upload sends a first part at once, and then one each second for 20 s.
func upload(b *httpapi.Budget, first, each int) chan error {
	body, sender := io.Pipe()
	c, _ := gin.CreateTestContext(connection{httptest.NewRecorder(), sender})
	c.Request = httptest.NewRequest(http.MethodPost, "/", body)
	go func() {
		_, _ = sender.Write(make([]byte, first))
		for range 20 {
			time.Sleep(time.Second)
			_, _ = sender.Write(make([]byte, each))
		}
		_ = sender.Close()
	}()
	answer := make(chan error, 1)
	go func() {
		_, release, err := b.ReadBody(c, 32*mib)
		if err == nil {
			release()
		}
		answer <- err
	}()
	return answer
}

func TestOnlyUploadsThatStallGiveWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := httpapi.NewBudget(64 * mib)
		steady, trickling := upload(b, 1, 10*kib), upload(b, 7*mib, 10*kib)
		time.Sleep(15 * time.Second)
		greedy := b.Open()
		assert.Equal(t, http.StatusServiceUnavailable, statusOf(greedy.Take(64*mib)))
		greedy.Release()

		assert.Equal(t, http.StatusServiceUnavailable, statusOf(<-trickling))
		require.NoError(t, <-steady)
		time.Sleep(time.Second)
		assert.Zero(t, b.Used())
	})
}
