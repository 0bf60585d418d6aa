package server

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPruneDeletesNothingThatItCouldNotExport(t *testing.T) {
	dir := t.TempDir()
	r := newRig(t, "EXPORT_OUT="+dir, "EXPORT_COMPRESSION=none")
	p := r.start(Ingest | Query)
	key, _ := p.newProject(`,"retentionDays":1`)
	p.deliver(key, events(0, 20)...)
	r.storeAndAge(20, 2*day)

	obstacle := filepath.Join(dir, "acme")
	require.NoError(t, os.WriteFile(obstacle, nil, 0o600))
	var failed strings.Builder
	require.ErrorContains(t, Prune(t.Context(), p.process.cfg, p.process.log, PruneOptions{JSON: true, ExportFirst: true}, &failed), "not a directory")
	for _, part := range []string{`"exportBeforePrune": true`, `"export_failures": 1`, `"exported": false`, `"export_error"`} {
		require.Contains(t, failed.String(), part)
	}
	require.Equal(t, 20, r.stored())

	require.NoError(t, os.Remove(obstacle))
	require.Contains(t, p.prune(PruneOptions{ExportFirst: true}), "Events exported first: 20. Files written: 1.")
	require.Zero(t, r.stored())
	files, err := filepath.Glob(filepath.Join(dir, "acme", "*-0000001.v1.jsonl"))
	require.NoError(t, err)
	require.Len(t, files, 1)
	archived, err := os.ReadFile(files[0])
	require.NoError(t, err)
	require.Equal(t, 20, strings.Count(string(archived), "\n"))
}
