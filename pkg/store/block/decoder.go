package block

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/varint"
)

// Only a bad option makes this fail. It inflates as many blocks at a time as there are cores.
var inflater, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecoderMaxMemory(MaxBytes))

type buffers struct {
	raw    []byte
	events []Event
}

var spare = sync.Pool{New: func() any { return &buffers{} }}

// Decode calls visit with the events of a block. Their JSON is valid during the call.
func Decode(data []byte, visit func([]Event) error) (err error) {
	switch {
	case len(data) < prefixBytes:
		return ErrDamaged
	case data[0] != version:
		return fmt.Errorf("a block has format version %d, and this build reads %d", data[0], version)
	}
	b := spare.Get().(*buffers)
	defer spare.Put(b)

	// The inflater copies 16 bytes at a time if it has that much to spare.
	size := min(int(binary.BigEndian.Uint32(data[1:])), MaxBytes)
	b.raw, err = inflater.DecodeAll(data[prefixBytes:], slices.Grow(b.raw[:0], size+16))
	if err != nil || len(b.raw) != size || !b.split() {
		return ErrDamaged
	}
	return visit(b.events)
}

// split reports whether the entries describe the JSON exactly.
func (b *buffers) split() bool {
	end := len(b.raw) - 4
	if end < 0 || int(binary.BigEndian.Uint32(b.raw[end:])) > end {
		return false
	}
	start := end - int(binary.BigEndian.Uint32(b.raw[end:]))
	json, entries := b.raw[:start], varint.Reader{Data: b.raw[start:end]}
	b.events = b.events[:0]
	for e := origin; len(entries.Data) > 0; b.events = append(b.events, e) {
		flags := entries.Byte()
		if flags&hasSession != 0 {
			e.Session = string(entries.Bytes(entries.Unsigned()))
		}
		if flags&hasTrace != 0 {
			e.Trace = string(entries.Bytes(entries.Unsigned()))
		} else if flags&traceIsSession != 0 {
			e.Trace = e.Session
		}
		e.Time = time.UnixMicro(e.Time.UnixMicro() + entries.Signed())
		e.Seq += entries.Signed()
		e.Received = time.UnixMicro(e.Received.UnixMicro() + entries.Signed())
		size, code := entries.Unsigned(), int(flags&typeMask)
		if entries.Damaged || code >= len(aep.Types) || size > uint64(len(json)) {
			return false
		}
		e.Type, e.JSON, json = aep.Types[code], json[:size:size], json[size:]
	}
	return len(json) == 0
}
