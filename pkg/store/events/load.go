package events

import (
	"context"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// Load returns all the events of some blocks with their facts, or ErrMoved.
func (s *Store) Load(ctx context.Context, blocks []Info) (loaded []*Event, err error) {
	var reader facts.Reader
	err = s.Fetch(ctx, IDs(blocks), func(b Block) error {
		for i := range b.Events {
			e := Parse(b.Tenant, b.Project, new(keep(&b.Events[i])))
			e.Read(&reader)
			loaded = append(loaded, e)
		}
		return nil
	})
	return loaded, err
}

// IDs returns those of some blocks.
func IDs(blocks []Info) []int64 { return store.Column(blocks, func(b Info) int64 { return b.ID }) }

// maxLoadBytes bounds the JSON that a step of background work holds.
const maxLoadBytes = 16 << 20

// FirstStep returns as many of the first blocks as one step should Load, given about how many events it may take. That is at least one.
func FirstStep(blocks []Info, maxEvents int) []Info {
	events, bytes := 0, 0
	for i, b := range blocks {
		if events >= maxEvents || bytes >= maxLoadBytes {
			return blocks[:i]
		}
		events, bytes = events+b.Events, bytes+b.Bytes
	}
	return blocks
}
