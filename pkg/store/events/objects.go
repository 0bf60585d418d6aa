package events

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

const (
	// objectCalls are made at a time. Each mostly waits.
	objectCalls = 8
	// objectTimeout stays well under the time after which a writer that holds locks is taken to be stuck.
	objectTimeout = 5 * time.Second
	// ObjectGrace is how long an object outlives its block, for the reads that began before, also on a replica.
	ObjectGrace = 10 * time.Second
)

// eachObject makes a call for each of n objects, and returns the first error.
func eachObject(ctx context.Context, n int, call func(ctx context.Context, i int) error) error {
	ctx, cancel := context.WithTimeout(ctx, objectTimeout)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	for i := range n {
		group.Go(func() error { return call(ctx, i) })
	}
	return group.Wait()
}

var errNoBucket = errors.New("BLOCKS_S3_BUCKET is not set, but blocks have been moved there")

func (s *Store) download(ctx context.Context, blocks []Block, visit func(Block, []byte) error) error {
	objects := s.db.Objects()
	if objects == nil && len(blocks) > 0 {
		return fmt.Errorf("%w: %w", ErrObjectStore, errNoBucket)
	}
	for some := range slices.Chunk(blocks, objectCalls) {
		data := make([][]byte, len(some))
		if err := eachObject(ctx, len(some), func(ctx context.Context, i int) (err error) {
			name := objects.Name(some[i].ID)
			data[i], err = objects.Get(ctx, name)
			if err != nil {
				return fmt.Errorf("%w: %s: %w", ErrObjectStore, objects.Location(name), err)
			}
			return nil
		}); err != nil {
			return err
		}
		for i, b := range some {
			if err := visit(b, data[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// MoveToObjects moves a few of a shard's blocks that are old enough, and reports whether there may be more.
//
// Postgres gives a block up only once the upload has succeeded, so nothing is lost. The row is locked
// meanwhile, so the block cannot be deleted before its object is there to be deleted too.
func (s *Store) MoveToObjects(ctx context.Context, shard store.Shard) (more bool, err error) {
	objects := s.db.Objects()
	if objects == nil {
		return false, nil
	}
	type local struct {
		id   int64
		data []byte
	}
	err = s.db.Write(ctx, func(tx store.Tx) error {
		blocks, err := store.ReadAll(ctx, tx, store.Survey, `
			SELECT id, data FROM blocks WHERE data IS NOT NULL AND id > 0 AND last_received <= $3 AND `+store.InShard+`
			ORDER BY last_received LIMIT $4 FOR UPDATE SKIP LOCKED`,
			shard.Args(time.Now().Add(-objects.After), objectCalls), func(b *local) []any { return []any{&b.id, &b.data} })
		if err != nil || len(blocks) == 0 {
			return err
		}
		if err := eachObject(ctx, len(blocks), func(ctx context.Context, i int) error {
			return objects.Put(ctx, objects.Name(blocks[i].id), func(w io.Writer) error {
				_, err := w.Write(blocks[i].data)
				return err
			})
		}); err != nil {
			return err
		}
		more = len(blocks) == objectCalls
		_, err = tx.Exec(ctx, `UPDATE blocks SET data = NULL, loose = false WHERE id = ANY ($1)`, store.Column(blocks, func(b local) int64 { return b.id }))
		return err
	})
	return more, err
}

// DeleteObjects deletes a few of a shard's objects whose blocks have been gone for a while, and reports whether there may be more.
func (s *Store) DeleteObjects(ctx context.Context, shard store.Shard, grace time.Duration) (more bool, err error) {
	ids, err := store.ReadAll(ctx, s.db, store.Survey, `
		SELECT id FROM stale_objects WHERE since <= now() - $3::interval AND `+store.InShard+` ORDER BY id LIMIT $4`,
		shard.Args(grace, objectCalls), store.Only[int64])
	if err != nil || len(ids) == 0 {
		return false, err
	}
	objects := s.db.Objects()
	if objects == nil {
		return false, errNoBucket
	}
	if err := eachObject(ctx, len(ids), func(ctx context.Context, i int) error { return objects.Delete(ctx, objects.Name(ids[i])) }); err != nil {
		return false, err
	}
	_, err = s.db.Pool().Exec(ctx, `DELETE FROM stale_objects WHERE id = ANY ($1)`, ids)
	return len(ids) == objectCalls, err
}

// AnyStaleObject reports whether an object remains of the blocks that a tenant had lost by a time of Postgres's clock.
func (s *Store) AnyStaleObject(ctx context.Context, tenant string, by time.Time) (found bool, err error) {
	err = s.db.Pool().QueryRow(ctx, `SELECT EXISTS (SELECT FROM stale_objects WHERE tenant = $1 AND since <= $2)`, tenant, by).Scan(&found)
	return found, err
}
