package block_test

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/block"
)

func encode(events []block.Event) []byte {
	encoder := block.NewEncoder()
	defer encoder.Close()
	for i := range events {
		encoder.Add(&events[i])
	}
	return encoder.Finish()
}

func randomEvents(seed uint64) []block.Event {
	random := rand.New(rand.NewPCG(seed, 1))
	id := func() string { return []string{"a", "b", "é\x01"}[random.IntN(3)] }
	events := make([]block.Event, 1+random.IntN(20))
	for i := range events {
		events[i] = block.Event{
			Place:    store.Place{Time: time.UnixMicro(random.Int64N(1<<57) - 1<<55), Seq: random.Int64()},
			Received: time.UnixMicro(random.Int64N(1 << 51)), Type: aep.Types[random.IntN(len(aep.Types))],
			Session: id(), Trace: id(), JSON: bytes.Repeat([]byte(id()), random.IntN(99)),
		}
	}
	return events
}

func TestEventsComeBackAsTheyWent(t *testing.T) {
	for seed := range uint64(200) {
		want := randomEvents(seed)
		require.NoError(t, block.Decode(encode(want), func(got []block.Event) error {
			require.Equal(t, want, got)
			return nil
		}))
	}
}

func TestDamageAndLaterVersionsAreNamed(t *testing.T) {
	data, ignore := encode(randomEvents(1)), func([]block.Event) error { return nil }
	for cut := range data {
		require.ErrorIs(t, block.Decode(data[:cut], ignore), block.ErrDamaged)
	}
	data[0] = 2
	require.ErrorContains(t, block.Decode(data, ignore), "format version 2")
}

// The input is what a block inflates to, since a changed frame would only fail its checksum.
func FuzzDecode(f *testing.F) {
	deflater, err := zstd.NewWriter(nil)
	require.NoError(f, err)
	inflater, err := zstd.NewReader(nil)
	require.NoError(f, err)
	for seed := range uint64(5) {
		raw, err := inflater.DecodeAll(encode(randomEvents(seed))[5:], nil)
		require.NoError(f, err)
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		data := deflater.EncodeAll(raw, binary.BigEndian.AppendUint32([]byte{1}, uint32(len(raw))))
		err := block.Decode(data, func(events []block.Event) error {
			return block.Decode(encode(events), func(again []block.Event) error {
				require.True(t, slices.EqualFunc(events, again, func(a, b block.Event) bool { return assert.ObjectsAreEqual(a, b) }))
				return nil
			})
		})
		if err != nil {
			require.ErrorIs(t, err, block.ErrDamaged)
		}
	})
}
