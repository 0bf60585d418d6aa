package record_test

import (
	"encoding/hex"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
)

func sample() record.Record {
	return record.Record{
		Header: aep.Header{
			ID: "e", Source: "a", SessionID: "s", TraceID: "t", ParentSessionID: "p", IdempotencyKey: "k",
			Type: aep.TaskFailed, Role: aep.Subagent, Time: time.UnixMicro(-2), TimeText: "x",
		},
		Tenant: "T", Project: "P", Received: time.UnixMicro(258), Resent: true, JSON: []byte("{}"),
	}
}

// Records outlive the build that wrote them, so the bytes are pinned.
func TestVersion1Bytes(t *testing.T) {
	const stored = "01030201" + "fffffffffffffffe" + "0000000000000102" + "0154015001650161017301740170016b0178" + "7b7d"
	want := sample()
	require.Equal(t, stored, hex.EncodeToString(want.Append(nil)))

	data, _ := hex.DecodeString(stored)
	var got record.Record
	require.NoError(t, got.Decode(data))
	require.Equal(t, want, got)
}

func TestImportedIsAFlagOfVersion1(t *testing.T) {
	want := sample()
	want.Resent, want.Imported = false, true
	data := want.Append(nil)
	require.Equal(t, "01030202", hex.EncodeToString(data[:4]))

	var got record.Record
	require.NoError(t, got.Decode(data))
	require.Equal(t, want, got)
}

func TestKeysArePinnedAndUnambiguous(t *testing.T) {
	key := record.EventKey("a", "b")
	require.Equal(t, "fef1931a2a489a8f7df9c7cc69f6f03c", hex.EncodeToString(key[:]))
	require.NotEqual(t, record.EventKey("ab", "c"), record.EventKey("a", "bc"))
	require.NotEqual(t, record.SessionKey("a", "b"), record.TraceKey("a", "b"))
}

func TestLargestRecordFits(t *testing.T) {
	id := strings.Repeat("x", aep.MaxIDBytes)
	r := record.Record{
		Header: aep.Header{ID: id, Source: id, SessionID: id, TraceID: id, ParentSessionID: id, IdempotencyKey: id, TimeText: id},
		Tenant: id, Project: id, JSON: make([]byte, aep.MaxEventBytes),
	}
	require.LessOrEqual(t, len(r.Append(nil)), r.Size())
	require.LessOrEqual(t, r.Size(), record.MaxBytes)
}

func TestDecodeRefusesDamage(t *testing.T) {
	r := sample()
	whole := r.Append(nil)
	for length := range len(whole) - 1 {
		require.Error(t, r.Decode(whole[:length]), "cut to %d bytes", length)
	}
	whole[0] = 2
	require.ErrorContains(t, r.Decode(whole), "format version 2")
}

func FuzzDecode(f *testing.F) {
	r := sample()
	f.Add(r.Append(nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second record.Record
		if first.Decode(data) == nil {
			require.NoError(t, second.Decode(first.Append(nil)))
			require.Equal(t, first, second)
		}
	})
}
