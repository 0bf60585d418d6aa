package digest

import (
	"github.com/cespare/xxhash/v2"

	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
)

// Terms is a Bloom filter of the types, sources, tools and labels of events.
// With 40 of them in it, one absent term in 700 seems to be there.
type Terms [256]byte

// Add takes in an event's terms.
func (t *Terms) Add(e *facts.Event) {
	for field, text := range [...]string{string(e.Type), e.Source, e.Tool} {
		if text != "" {
			t.set(xxhash.Sum64String(text) + uint64(field))
		}
	}
	for _, label := range e.Labels {
		t.set(label)
	}
}

func (t *Terms) set(hash uint64) {
	for _, bit := range [...]uint64{hash, hash >> 32} {
		t[bit/8%uint64(len(t))] |= 1 << (bit % 8)
	}
}

func (d *Digest) addTerms(t *run.Run) {
	for i := range t.Entries {
		d.Terms.Add(t.Entries[i].Event)
	}
}
