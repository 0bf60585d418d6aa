//go:build spectral

package runner

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAConfinedProgramReadsOnlyItsDirectoryAndWritesNothing(t *testing.T) {
	inside, outside := t.TempDir(), filepath.Join(t.TempDir(), "key")
	require.NoError(t, os.WriteFile(filepath.Join(inside, "document"), []byte("document"), 0o600))
	require.NoError(t, os.WriteFile(outside, []byte("key"), 0o600))

	var out bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "sh", "-c", `cat document "$1"; echo changed > "$1"; echo made > new`, "sh", outside)
	cmd.Dir, cmd.Stdout = inside, &out
	require.Error(t, runConfined(cmd))
	assert.Equal(t, "document", out.String())
	assert.NoFileExists(t, filepath.Join(inside, "new"))

	kept, err := os.ReadFile(outside)
	require.NoError(t, err, "the caller is as free as before")
	assert.Equal(t, "key", string(kept))
}
