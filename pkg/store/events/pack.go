package events

import (
	"cmp"
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/block"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// Packed is a block that is yet to be stored.
type Packed struct {
	ID     int64
	Events []*Event
	// Loose says that it is worth merging with others.
	Loose bool

	data, hashes, filter []byte
	bytes                int
}

// A block with settledEvents is left as it is even if more would fit. Merging it would rewrite too many summaries for what it saves.
const settledEvents = 500

// Pack makes blocks of events that have their facts, and are of one tenant and project. It reorders them.
func Pack(events []*Event) iter.Seq[*Packed] {
	return func(yield func(*Packed) bool) {
		if len(events) > 0 {
			pack(events, yield)
		}
	}
}

func pack(events []*Event, yield func(*Packed) bool) {
	cluster(events)
	left := 0
	for _, e := range events {
		left += len(e.JSON)
	}
	encoder := encoderFor(events, left)
	defer encoder.Close()
	for first, i := 0, 0; i < len(events); i++ {
		e := events[i]
		encoder.Add(&block.Event{Place: e.Place(), Received: e.Received, Type: e.Type, Session: e.SessionID, Trace: e.TraceID, JSON: e.JSON})
		left -= len(e.JSON)
		// A rest that is smaller than this block joins it, and is no loose one.
		if left == 0 || encoder.Full() && left >= encoder.Bytes() {
			b := &Packed{Events: events[first : i+1], bytes: encoder.Bytes()}
			b.Loose = !encoder.Full() && len(b.Events) < settledEvents && first == 0
			b.finish(encoder.Finish())
			if !yield(b) {
				return
			}
			first = i + 1
		}
	}
}

// encoderFor samples only events that are large enough to hold prompts, and so many that the sample costs little.
func encoderFor(events []*Event, bytes int) *block.Encoder {
	const largeEvent, manyBytes = 2 << 10, 1 << 20
	if bytes < max(largeEvent*len(events), manyBytes) {
		return block.NewEncoder()
	}
	return block.NewEncoderFor(slices.Values(store.Column(events, func(e *Event) []byte { return e.JSON })))
}

func (b *Packed) finish(data []byte) {
	// Two that are drawn the same fail their transaction, which is tried again.
	b.ID, b.data = 1+rand.Int64N(math.MaxInt64), data
	b.hashes = make([]byte, 0, hashBytes*len(b.Events))
	found := terms{}
	for _, e := range b.Events {
		found.add(e.Facts)
		for key := range e.EachKey {
			b.hashes = append(b.hashes, key[:hashBytes]...)
		}
	}
	b.filter = found.filter()
}

// cluster puts side by side the events that share a conversation, a session or a run, in order of time. They
// repeat each other's text, and are read together. Clusters go by arrival, which search and pruning go by.
func cluster(events []*Event) {
	slices.SortFunc(events, func(a, b *Event) int { return cmp.Compare(a.Seq, b.Seq) })
	conversations := map[string]string{}
	for _, e := range events {
		if about := e.Facts.About; about != nil && about.Conversation != "" {
			conversations[e.TraceID] = about.Conversation
		}
	}
	type clustered struct {
		number int
		time   int64
		*Event
	}
	all := make([]clustered, len(events))
	byConversation, bySession, byTrace := map[string]int{}, map[string]int{}, map[string]int{}
	for i, e := range events {
		number, known := bySession[e.SessionID]
		if !known {
			conversation := conversations[e.TraceID]
			number = cmp.Or(byTrace[e.TraceID], byConversation[conversation], i+1)
			bySession[e.SessionID], byTrace[e.TraceID] = number, number
			if conversation != "" {
				byConversation[conversation] = number
			}
		}
		all[i] = clustered{number, e.Time.UnixMicro(), e}
	}
	slices.SortFunc(all, func(a, b clustered) int {
		if a.number != b.number {
			return a.number - b.number
		}
		return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.Seq, b.Seq))
	})
	for i := range all {
		events[i] = all[i].Event
	}
}

// Pointers returns the block's pointer for each of the owners that its events have.
func Pointers[Owner comparable](b *Packed, owners func(*Event) [2]Owner) map[Owner]*summaries.Pointer {
	pointers, offset := map[Owner]*summaries.Pointer{}, 0
	for _, e := range b.Events {
		at, end := e.Place(), offset
		for range e.EachKey {
			end += hashBytes
		}
		both := owners(e)
		for _, owner := range slices.Compact(both[:]) {
			p := pointers[owner]
			if p == nil {
				p = &summaries.Pointer{Block: b.ID, First: at, Last: at, HashesFrom: offset}
				pointers[owner] = p
			}
			if at.Compare(p.First) < 0 {
				p.First = at
			}
			if at.Compare(p.Last) > 0 {
				p.Last = at
			}
			p.Bytes, p.HashesTo = p.Bytes+len(e.JSON), end
		}
		offset = end
	}
	return pointers
}
