package api

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
)

const (
	// freeBytes is what a read may hold outside the budget: a full page of any list.
	// So ordinary reads never wait.
	freeBytes = 512 << 10
	// budgetWait is how long a read waits for room, well within a client's usual 30 s.
	budgetWait = 10 * time.Second
)

var errNoRoom = httpapi.Unavailable("The server is short of memory for large reads. Try again shortly.", nil)

// readBudget bounds the memory of all reads in progress.
//
// What a read will need is seldom known beforehand, so it is metered as it goes.
// One that finds no room cannot wait there: it holds bytes and a connection that
// others need in order to finish. It stops, waits holding nothing, and starts
// again with a larger reservation.
type readBudget struct {
	bytes *httpapi.Budget
	// tenantLimit is the most that a tenant's reads grow to. Five eighths leaves a
	// quarter to other tenants, beside the eighth that a Budget keeps for small shares.
	tenantLimit int

	mu       sync.Mutex
	byTenant map[string]int
}

func newReadBudget(bytes int) *readBudget {
	return &readBudget{bytes: httpapi.NewBudget(bytes), tenantLimit: bytes / 8 * 5, byTenant: map[string]int{}}
}

// run calls work with a context that has a meter, and again if it failed for
// want of room. So work must be safe to repeat until it calls commit.
func (b *readBudget) run(ctx context.Context, tenant string, work func(context.Context, *reservation) error) error {
	wait := budgetWait
	for lacked := 0; ; {
		r := &reservation{budget: b, tenant: tenant, share: b.bytes.Open()}
		if lacked > 0 {
			// Half as much again bounds the repeated work to twice the whole.
			began := time.Now()
			if err := r.admit(min(lacked+lacked/2, b.tenantLimit), wait); err != nil {
				return errNoRoom
			}
			wait -= time.Since(began)
		}
		err := r.use(ctx, work)
		lacked = r.lacked
		switch {
		case err == nil || lacked == 0 || r.committed || ctx.Err() != nil:
			return err
		case lacked > b.tenantLimit:
			return httpapi.BadRequest(fmt.Sprintf(
				"This read needs more than %d MiB of memory. Ask for less, such as a shorter window, or raise MAX_READ_BYTES on the server.", b.tenantLimit>>20))
		}
	}
}

// add changes what a tenant holds, and returns the new amount.
func (b *readBudget) add(tenant string, bytes int) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	held := b.byTenant[tenant] + bytes
	b.byTenant[tenant] = held
	if held == 0 {
		delete(b.byTenant, tenant)
	}
	return held
}

// reservation is what one attempt at a read has of the budget.
type reservation struct {
	budget *readBudget
	tenant string
	share  *httpapi.Share
	bytes  int
	// lacked is the total for which there was no room, if any.
	lacked    int
	committed bool
}

func (r *reservation) use(ctx context.Context, work func(context.Context, *reservation) error) error {
	defer func() {
		r.share.Release()
		r.budget.add(r.tenant, -r.bytes)
	}()
	return work(memory.WithMeter(ctx, memory.NewMeter(r.reserve)), r)
}

// commit says that the work cannot start again. It then gets all that it asks
// for, and leaves less for the next.
func (r *reservation) commit() { r.committed = true }

func (r *reservation) admit(bytes int, wait time.Duration) error {
	share, err := r.budget.bytes.Admit(r.tenant, bytes, wait)
	if err == nil {
		r.share, r.bytes = share, bytes
		r.budget.add(r.tenant, bytes)
	}
	return err
}

// reserve never waits.
func (r *reservation) reserve(total int) (reserved int, err error) {
	if total <= max(r.bytes, freeBytes) {
		return max(r.bytes, freeBytes), nil
	}
	if fits := r.grow(total); !fits && !r.committed {
		r.lacked = total
		return 0, errNoRoom
	}
	return total, nil
}

// grow takes a little more than total, so that the next rows need no lock.
func (r *reservation) grow(total int) (fits bool) {
	more := total + freeBytes - r.bytes
	if r.bytes == 0 && !r.committed {
		return total <= r.budget.tenantLimit && r.admit(more, 0) == nil
	}
	r.bytes += more
	withinLimit := r.budget.add(r.tenant, more) <= r.budget.tenantLimit
	return r.share.Take(more) == nil && withinLimit
}
