package config

import (
	"errors"
	"strings"
	"time"
)

// Blocks says where older blocks of events are moved. With no Bucket they all stay in Postgres.
type Blocks struct {
	Bucket, Region, Endpoint, Prefix string
	// After is how long after its last event arrived a block is moved.
	After time.Duration
}

// LoadBlocks reads only those settings, for a command that is no server.
func LoadBlocks(getenv func(string) string) (Blocks, error) {
	e := &environment{getenv: getenv}
	blocks := loadBlocks(e)
	return blocks, errors.Join(e.problems...)
}

func loadBlocks(e *environment) Blocks {
	b := Blocks{
		Bucket:   e.text("BLOCKS_S3_BUCKET", ""),
		Region:   e.text("BLOCKS_S3_REGION", e.text("AWS_REGION", "")),
		Endpoint: e.text("BLOCKS_S3_ENDPOINT", ""),
		Prefix:   strings.Trim(e.text("BLOCKS_S3_PREFIX", "blocks"), "/"),
		After:    e.duration("BLOCKS_S3_AFTER", 24*time.Hour, time.Second),
	}
	if b.Bucket == "" && b.Endpoint != "" {
		e.refuse("BLOCKS_S3_BUCKET", "must be set, since BLOCKS_S3_ENDPOINT is")
	}
	return b
}
