package block

import (
	"bytes"
	"encoding/binary"
	"iter"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
)

const (
	// A read of one event inflates its whole block, which takes time in step with the compressed size above all.
	fullBytes = 64 << 10
	// Text that repeats itself gains from a larger block, and inflates faster. So a block also has to reach
	// gainBytes times the square of its ratio: 256 KB for events that shrink to a quarter, and 4 MB at a sixteenth.
	gainBytes = 16 << 10
	// FullRawBytes ends any block, and is also how far back the compressor looks.
	FullRawBytes = 4 << 20
)

// Encoder makes blocks, one after another.
type Encoder struct {
	zstd    *zstd.Encoder
	pool    *sync.Pool
	data    bytes.Buffer
	entries []byte
	json    int
	last    Event
}

func encodersOf(level zstd.EncoderLevel) *sync.Pool {
	pool := &sync.Pool{}
	pool.New = func() any {
		// Only a bad option makes this fail. A concurrency of 1 compresses within Write.
		z, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(FullRawBytes))
		return &Encoder{zstd: z, pool: pool}
	}
	return pool
}

var fastEncoders, thoroughEncoders = encodersOf(zstd.SpeedFastest), encodersOf(zstd.SpeedBetterCompression)

// NewEncoder returns an encoder with an empty block. Close it when done.
func NewEncoder() *Encoder { return encoderFrom(fastEncoders) }

// Text repeats itself if its first sampleBytes shrink to less than a sampleRatio-th.
const sampleBytes, sampleRatio = 256 << 10, 8

// NewEncoderFor is NewEncoder for events whose JSON is known beforehand. Where that repeats itself,
// as prompts and history do, a thorough search for matches is still fast, and saves a fifth.
func NewEncoderFor(texts iter.Seq[[]byte]) *Encoder {
	e := NewEncoder()
	for text := range texts {
		text = text[:min(len(text), sampleBytes)]
		_, _ = e.zstd.Write(text) // a buffer takes any write
		e.json += len(text)
		if e.json >= sampleBytes {
			break
		}
	}
	_ = e.zstd.Flush()
	if e.data.Len()*sampleRatio < e.json {
		e.Close()
		return encoderFrom(thoroughEncoders)
	}
	e.reset()
	return e
}

func encoderFrom(pool *sync.Pool) *Encoder {
	e := pool.Get().(*Encoder)
	e.reset()
	return e
}

// Close gives up the encoder's memory for reuse.
func (e *Encoder) Close() { e.pool.Put(e) }

func (e *Encoder) reset() {
	e.data.Reset()
	e.data.Write(make([]byte, prefixBytes))
	e.zstd.Reset(&e.data)
	e.entries, e.json, e.last = e.entries[:0], 0, origin
}

// Add appends an event to the block.
func (e *Encoder) Add(event *Event) {
	_, _ = e.zstd.Write(event.JSON) // a buffer takes any write
	e.json += len(event.JSON)

	flags := len(e.entries)
	e.entries = append(e.entries, byte(record.TypeCode(event.Type)))
	text := func(flag byte, text string) {
		e.entries[flags] |= flag
		e.entries = append(binary.AppendUvarint(e.entries, uint64(len(text))), text...)
	}
	if event.Session != e.last.Session {
		text(hasSession, event.Session)
	}
	if event.Trace == event.Session {
		e.entries[flags] |= traceIsSession
	} else if event.Trace != e.last.Trace {
		text(hasTrace, event.Trace)
	}
	e.entries = binary.AppendVarint(e.entries, event.Time.UnixMicro()-e.last.Time.UnixMicro())
	e.entries = binary.AppendVarint(e.entries, event.Seq-e.last.Seq)
	e.entries = binary.AppendVarint(e.entries, event.Received.UnixMicro()-e.last.Received.UnixMicro())
	e.entries = binary.AppendUvarint(e.entries, uint64(len(event.JSON)))
	e.last = *event
}

// Bytes is the length of the JSON in the block.
func (e *Encoder) Bytes() int { return e.json }

// Full reports whether the block has a good size.
func (e *Encoder) Full() bool {
	if e.json+len(e.entries) >= FullRawBytes {
		return true
	}
	ratio := float64(e.json) / float64(e.data.Len())
	return e.data.Len() >= fullBytes && float64(e.json) >= ratio*ratio*gainBytes
}

// Finish returns the block, and begins the next.
func (e *Encoder) Finish() []byte {
	e.entries = binary.BigEndian.AppendUint32(e.entries, uint32(len(e.entries)))
	_, _ = e.zstd.Write(e.entries)
	_ = e.zstd.Close()
	data := bytes.Clone(e.data.Bytes())
	data[0] = version
	binary.BigEndian.PutUint32(data[1:], uint32(e.json+len(e.entries)))
	e.reset()
	return data
}
