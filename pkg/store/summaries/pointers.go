package summaries

import (
	"context"
	"encoding/binary"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// Pointer says that a block has events of a session or a run.
type Pointer struct {
	Block       int64
	First, Last store.Place
	// Bytes is the size of their JSON. Their hashes lie between two offsets in those of the block, maybe among others.
	Bytes, HashesFrom, HashesTo int
}

// Overlaps reports whether the events may have a time in a window.
func (p Pointer) Overlaps(w store.Window) bool {
	return p.First.Time.Before(w.Until) && !p.Last.Time.Before(w.Since)
}

// Covers reports whether a place is in the events' range.
func (p Pointer) Covers(at store.Place) bool {
	return p.First.Compare(at) <= 0 && at.Compare(p.Last) <= 0
}

// Pointers are stored end to end, each as five numbers of 8 bytes and three of 4, big-endian, with times in Unix microseconds.
type Pointers []byte

const pointerBytes = 5*8 + 3*4

// Len counts the pointers.
func (p Pointers) Len() int { return len(p) / pointerBytes }

// Append adds a pointer.
func (p Pointers) Append(to Pointer) Pointers {
	for _, n := range [...]int64{to.Block, to.First.Time.UnixMicro(), to.First.Seq, to.Last.Time.UnixMicro(), to.Last.Seq} {
		p = binary.BigEndian.AppendUint64(p, uint64(n))
	}
	for _, n := range [...]int{to.Bytes, to.HashesFrom, to.HashesTo} {
		p = binary.BigEndian.AppendUint32(p, uint32(n))
	}
	return p
}

// All yields the pointers.
func (p Pointers) All(yield func(Pointer) bool) {
	for ; len(p) >= pointerBytes; p = p[pointerBytes:] {
		long := func(n int) int64 { return int64(binary.BigEndian.Uint64(p[8*n:])) }
		short := func(n int) int { return int(binary.BigEndian.Uint32(p[5*8+4*n:])) }
		place := func(n int) store.Place { return store.Place{Time: time.UnixMicro(long(n)), Seq: long(n + 1)} }
		if !yield(Pointer{long(0), place(1), place(3), short(0), short(1), short(2)}) {
			return
		}
	}
}

// Filter returns the pointers that are wanted.
func (p Pointers) Filter(wanted func(Pointer) bool) (kept Pointers) {
	for pointer := range p.All {
		if wanted(pointer) {
			kept = kept.Append(pointer)
		}
	}
	return kept
}

// Bytes is the size of the JSON that the pointers lead to.
func (p Pointers) Bytes() (bytes int) {
	for pointer := range p.All {
		bytes += pointer.Bytes
	}
	return bytes
}

// Located is a session or a run with pointers to its events.
type Located struct {
	Ref
	Pointers Pointers
}

// Locate returns all the pointers that each has now, which are none if it is gone.
func Locate(ctx context.Context, db store.Reader, refs ...Ref) ([]Located, error) {
	located := make([]Located, len(refs))
	for i, ref := range refs {
		located[i].Ref = ref
	}
	var place int
	var pointers []byte
	return located, store.ReadEach(ctx, db, store.Lookup, `
		SELECT place - 1, coalesce((SELECT pointers FROM older_pointers WHERE key = wanted), '') ||
			coalesce((SELECT pointers FROM summaries WHERE session_key = wanted), (SELECT pointers FROM summaries WHERE trace_key = wanted), '')
		FROM unnest($1::uuid[]) WITH ORDINALITY w (wanted, place)`,
		[]any{store.Column(refs, Ref.Key)}, []any{&place, &pointers}, func() error {
			located[place].Pointers = pointers
			return nil
		})
}

// maxInline is how many pointers a row keeps, at 52 bytes each.
const maxInline = 32

// queueSpill moves the pointers out of a row that has too many. One that is both kinds has few events, and keeps them.
func (s *Summary) queueSpill(batch *pgx.Batch) {
	if s.Pointers.Len() <= maxInline || s.Is() == Session|Run {
		return
	}
	batch.Queue(`
		INSERT INTO older_pointers AS t VALUES ($1, $2)
		ON CONFLICT (key) DO UPDATE SET pointers = t.pointers || excluded.pointers`, s.Key(), []byte(s.Pointers))
	s.Pointers, s.Spilled = nil, true
}

// Unspill brings all the pointers of locked rows back into them. The rows must then be saved.
func Unspill(ctx context.Context, tx store.Tx, rows []*Summary) error {
	spilled := map[record.Key]*Summary{}
	for _, s := range rows {
		if s.Spilled {
			spilled[s.Key()] = s
		}
	}
	if len(spilled) == 0 {
		return nil
	}
	var key record.Key
	var older []byte
	return store.ReadEach(ctx, tx, store.Lookup, `DELETE FROM older_pointers WHERE key = ANY ($1) RETURNING key, pointers`,
		[]any{slices.Collect(maps.Keys(spilled))}, []any{&key, &older}, func() error {
			s := spilled[key]
			s.Pointers, s.Spilled = append(older, s.Pointers...), false
			return nil
		})
}
