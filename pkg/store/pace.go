package store

import (
	"context"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/work/retry"
)

// Step runs one step of background work, and is the one way in which such work gives way: if events
// were stored meanwhile, it then rests for as long as the step took. So a job has all the time
// while the store is idle, and half of it otherwise, which is enough to outrun any ingest.
func (s *Store) Step(ctx context.Context, step func() (more bool, err error)) (more bool, err error) {
	before, start := s.StoredRecords(ctx), time.Now()
	more, err = step()
	worked := time.Since(start)
	if err != nil || !more || s.StoredRecords(ctx) == before {
		return more, err
	}
	return true, retry.Sleep(ctx, worked)
}

// StoredRecords counts all that have been taken from the log. It is 0 after an error, which the work will meet too.
func (s *Store) StoredRecords(ctx context.Context) (n int64) {
	ctx, cancel := context.WithTimeout(ctx, ReadTimeout)
	defer cancel()
	_ = s.pool.QueryRow(ctx, `SELECT coalesce(sum(next_offset), 0)::bigint FROM positions`).Scan(&n)
	return n
}
