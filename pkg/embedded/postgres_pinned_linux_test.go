package embedded

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAPostgresThatFindsNoGlibcSaysWhatToDo(t *testing.T) {
	jar := pinnedJars["linux/"+runtime.GOARCH]
	bin := filepath.Join(withoutPostgres(t), "aep-pipeline", "postgres-"+jar.version+"-"+jar.platform, "bin")
	require.NoError(t, os.MkdirAll(bin, 0o700))
	// The kernel refuses this as it does a program whose loader is missing.
	require.NoError(t, os.WriteFile(filepath.Join(bin, "postgres"), []byte("#!/absent/ld-linux.so\n"), 0o700))

	_, err := findPostgres(t.Context(), "", true, quiet)
	require.ErrorContains(t, err, "cannot run on Alpine")
	require.ErrorContains(t, err, "apk add postgresql")
	require.ErrorContains(t, err, "DATABASE_URL")
}
