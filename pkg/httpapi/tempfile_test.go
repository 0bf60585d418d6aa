package httpapi

import (
	"bytes"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheDiskNeverHoldsABodysText(t *testing.T) {
	f, err := newTempFile()
	require.NoError(t, err)
	defer f.close()
	text := bytes.Repeat([]byte("private words, 2"), 10_000)
	require.NoError(t, f.writeAt(text, 0))

	onDisk, err := io.ReadAll(f.file)
	require.NoError(t, err)
	require.Len(t, onDisk, len(text))
	assert.False(t, bytes.Contains(onDisk, []byte("private")))
	assert.Equal(t, 1, bytes.Count(onDisk, onDisk[:16]), "the key stream does not repeat")
}
