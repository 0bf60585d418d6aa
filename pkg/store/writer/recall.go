package writer

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/block"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/varint"
)

// recall gives the stored rows of the pairs their windows. It returns those that storing should not
// wait for: their events are in an object store that has not answered in time, or they are long and have no excerpt yet.
func (c *change) recall(ctx context.Context) (unread []*row, err error) {
	var lacking []*row
	seen := map[*row]bool{nil: true}
	for _, p := range c.pairs {
		for _, r := range [...]*row{c.rowsBy[p.Session], c.rowsBy[p.Trace]} {
			switch {
			case seen[r] || r.window != nil:
			case !r.Long() && r.EventCount > summaries.MaxWhole:
				unread = append(unread, r)
			default:
				lacking = append(lacking, r)
			}
			seen[r] = true
		}
	}
	stored, err := c.gather(ctx, lacking)
	if err != nil && !errors.Is(err, events.ErrObjectStore) {
		return nil, err
	}
	for i, r := range lacking {
		switch {
		case err != nil && len(stored[i]) < max(len(excerptPlaces(r.Excerpt)), r.wholeLen()):
			unread = append(unread, r)
		case r.Stale && !r.Long():
			r.noteAnew(stored[i])
		default:
			r.window = factsOf(stored[i])
		}
	}
	return unread, nil
}

// wholeLen is how many events are in the window of a row that is read whole.
func (r *row) wholeLen() int {
	if r.Long() {
		return 0
	}
	return int(r.EventCount)
}

// gather reads the events of each row's window. They have no JSON, and only if the row is stale a Record.
func (c *change) gather(ctx context.Context, rows []*row) ([][]*events.Event, error) {
	located, err := c.locate(ctx, rows)
	if err != nil {
		return nil, err
	}
	excerpts, gathered := make([][]store.Place, len(rows)), make([][]*events.Event, len(rows))
	for i, r := range rows {
		if r.earlier.events != nil {
			located[i].Pointers = located[i].Pointers[len(r.earlier.pointers):]
			gathered[i] = store.Column(r.earlier.events, func(e *facts.Event) *events.Event { return &events.Event{Facts: e} })
		}
		if r.Long() {
			excerpts[i] = excerptPlaces(r.Excerpt)
			located[i].Pointers = located[i].Pointers.Filter(func(p summaries.Pointer) bool {
				next, _ := slices.BinarySearchFunc(excerpts[i], p.First, store.Place.Compare)
				return next < len(excerpts[i]) && p.Covers(excerpts[i][next])
			})
		}
	}
	reader := readers.Get().(*facts.Reader)
	defer readers.Put(reader)
	return gathered, c.events.In(c.tx).Gather(ctx, located, func(i int, b events.Block, stored *block.Event) {
		_, inExcerpt := slices.BinarySearchFunc(excerpts[i], stored.Place, store.Place.Compare)
		switch r := rows[i]; {
		case r.Long() && !inExcerpt:
		case r.Stale:
			gathered[i] = append(gathered[i], readStored(reader, b.Tenant, stored))
		default:
			gathered[i] = append(gathered[i], &events.Event{Facts: readFacts(reader, stored)})
		}
	})
}

func readFacts(reader *facts.Reader, stored *block.Event) *facts.Event {
	read := reader.Read(stored.JSON, stored.Time, stored.Seq)
	read.Detach()
	return &read
}

// readStored returns an event with its envelope and its facts, but no JSON.
func readStored(reader *facts.Reader, tenant string, stored *block.Event) *events.Event {
	e := events.Parse(tenant, "", stored)
	e.Facts, e.JSON = readFacts(reader, stored), nil
	return e
}

func factsOf(of []*events.Event) []*facts.Event {
	return store.Column(of, func(e *events.Event) *facts.Event { return e.Facts })
}

// An excerpt is stored as this version, and then the places of its events in order: the time in
// Unix microseconds and the seq, each as a varint and less that of the place before.
const excerptVersion = 1

func encodeExcerpt(window []*facts.Event) []byte {
	places := store.Column(window, func(e *facts.Event) store.Place { return store.Place{Time: e.Time, Seq: e.Seq} })
	slices.SortFunc(places, store.Place.Compare)
	data, micros, seq := []byte{excerptVersion}, int64(0), int64(0)
	for _, p := range places {
		data = binary.AppendVarint(binary.AppendVarint(data, p.Time.UnixMicro()-micros), p.Seq-seq)
		micros, seq = p.Time.UnixMicro(), p.Seq
	}
	return data
}

func excerptPlaces(data []byte) (places []store.Place) {
	in := varint.Reader{Data: data}
	in.Byte()
	for micros, seq := int64(0), int64(0); len(in.Data) > 0; {
		micros += in.Signed()
		seq += in.Signed()
		places = append(places, store.Place{Time: time.UnixMicro(micros), Seq: seq})
	}
	return places
}
