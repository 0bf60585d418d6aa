package events

import (
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
)

// terms are hashes of the types, sources, tools and labels of events.
type terms map[uint64]struct{}

func (t terms) add(e *facts.Event) {
	for field, text := range [...]string{string(e.Type), e.Source, e.Tool} {
		if text != "" {
			t[xxhash.Sum64String(text)+uint64(field)] = struct{}{}
		}
	}
	for _, label := range e.Labels {
		t[label] = struct{}{}
	}
}

// With 2 bytes and 4 bits for each term, one absent term in 400 seems to be there.
const filterBytesPerTerm, bitsPerTerm = 2, 4

// filter returns a Bloom filter of the terms, of any length.
func (t terms) filter() []byte {
	filter := make([]byte, filterBytesPerTerm*max(len(t), 8))
	t.eachBit(len(filter), func(at int, bit byte) bool {
		filter[at] |= bit
		return true
	})
	return filter
}

// mayBeIn is false if a filter surely lacks one of the terms.
func (t terms) mayBeIn(filter []byte) bool {
	return t.eachBit(len(filter), func(at int, bit byte) bool { return filter[at]&bit != 0 })
}

func (t terms) eachBit(filterBytes int, visit func(at int, bit byte) bool) bool {
	for term := range t {
		for n := range bitsPerTerm {
			position := bits.RotateLeft64(term, 16*n) % uint64(8*filterBytes)
			if !visit(int(position/8), 1<<(position%8)) {
				return false
			}
		}
	}
	return true
}
