package store

import (
	"errors"
	"fmt"
	"path"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/s3"
)

// Objects is the S3-compatible store that older blocks move to.
type Objects struct {
	*s3.Bucket
	prefix string
	// After is how long after its last event arrived a block is moved.
	After time.Duration
}

// Name is that of a block's object. It is the same each time, so an upload that is repeated leaves nothing behind.
func (o *Objects) Name(block int64) string { return path.Join(o.prefix, fmt.Sprintf("%016x", block)) }

// UseObjects gives the store its bucket, if the settings name one. It does not connect, and must come before any other use.
func (s *Store) UseObjects(c config.Blocks) error {
	if c.Bucket == "" {
		return nil
	}
	bucket, err := s3.Open(c.Bucket, c.Region, c.Endpoint)
	if errors.Is(err, s3.ErrEndpoint) {
		return fmt.Errorf("BLOCKS_S3_ENDPOINT %w", err)
	}
	if err != nil {
		return fmt.Errorf("BLOCKS_S3_BUCKET is set, but %w", err)
	}
	s.objects = &Objects{bucket, c.Prefix, c.After}
	return nil
}

// Objects is nil while all blocks stay in Postgres.
func (s *Store) Objects() *Objects { return s.objects }
