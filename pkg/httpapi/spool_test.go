package httpapi_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
)

func newSpooler() httpapi.Spooler {
	return httpapi.Spooler{Memory: httpapi.NewBudget(mib), Disk: httpapi.NewBudget(8 * mib)}
}

func TestASpoolGivesBackWhatItWasGiven(t *testing.T) {
	directory, spooler := t.TempDir(), newSpooler()
	t.Setenv("TMPDIR", directory)
	noise := rand.NewChaCha8([32]byte{})
	r := rand.New(noise)
	for range 60 {
		want := make([]byte, 1+r.IntN(mib))
		_, _ = noise.Read(want)
		spool, filled := spooler.Open("t"), r.IntN(len(want))
		require.NoError(t, spool.Fill(bytes.NewReader(want[:filled]), []int{-1, filled, 100}[r.IntN(3)], filled))
		overlap := r.IntN(filled + 1)
		_, _ = noise.Read(want[overlap:])
		_, err := spool.WriteAt(want[overlap:], int64(overlap))
		require.NoError(t, err)

		for range 20 {
			start := r.IntN(len(want))
			length := r.IntN(min(len(want)-start, 50*kib))
			got, err := spool.View(start, length)
			require.NoError(t, err)
			require.True(t, bytes.Equal(want[start:start+length], got))
		}
		got, err := io.ReadAll(io.NewSectionReader(spool, 0, 2*mib))
		require.NoError(t, err)
		require.True(t, bytes.Equal(want, got))
		assert.LessOrEqual(t, spooler.Memory.Used(), int64(mib/2+1))
		files, _ := os.ReadDir(directory)
		assert.Empty(t, files)

		spool.Close()
		require.Zero(t, spooler.Memory.Used()+spooler.Disk.Used())
	}
}

func TestSpoolRefusals(t *testing.T) {
	spooler := newSpooler()
	fill := func(tenant string, size, limit int) error {
		spool := spooler.Open(tenant)
		err := spool.Fill(bytes.NewReader(make([]byte, size)), -1, limit)
		if err != nil {
			spool.Close()
		}
		t.Cleanup(spool.Close)
		return err
	}
	assert.Equal(t, http.StatusRequestEntityTooLarge, statusOf(fill("a", kib+1, kib)))
	assert.Equal(t, http.StatusRequestEntityTooLarge, statusOf(fill("a", mib+1, mib)))

	require.NoError(t, fill("a", 4*mib, 4*mib))
	assert.Equal(t, http.StatusServiceUnavailable, statusOf(fill("a", mib, mib)), "it has its half of the disk")
	require.NoError(t, fill("b", mib, mib))

	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	require.NoError(t, fill("c", 100*kib, mib))
	assert.ErrorContains(t, fill("c", mib, mib), "TMPDIR")
}
