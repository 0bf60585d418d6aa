package server

import (
	"net/http"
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

func TestPruneArchivesTheScoresThatItDeletes(t *testing.T) {
	dir := t.TempDir()
	r := newRig(t, "EXPORT_OUT="+dir, "EXPORT_COMPRESSION=none")
	p := r.start(Ingest | Query)
	key, _ := p.newProject(`,"retentionDays":1`)
	for name, subject := range map[string]string{"of-run": `"trace_id":"t"`, "of-talk": `"conversation_id":"c"`, "orphan": `"trace_id":"none"`} {
		require.Equal(t, http.StatusAccepted, p.post("/scores", key, `{"name":"`+name+`","value":1,`+subject+`}`).status)
	}
	require.Equal(t, http.StatusAccepted, p.post("/events", key, `{"specversion":"0.2.0","id":"a","time":"2026-06-05T12:00:00Z",
		"source":"agent://a","type":"task.created","session_id":"s","trace_id":"t","payload":{"conversation_id":"c"}}`).status)
	consumer := r.start(Consumer)
	eventually(t, "the scores are stored", func() bool { return r.count(`SELECT count(*) FROM scores`) == 3 })
	require.NoError(t, consumer.stop())
	r.storeAndAge(1, 2*day)
	_, err := r.db.Exec(t.Context(), `UPDATE scores SET received_at = now() - CASE name WHEN 'orphan' THEN interval '2 days' ELSE '0' END`)
	require.NoError(t, err)

	p.prune(PruneOptions{ExportFirst: true})
	require.Zero(t, r.count(`SELECT count(*) FROM scores`))
	files, err := filepath.Glob(filepath.Join(dir, "acme", "aep-scores-*.v1.jsonl"))
	require.NoError(t, err)
	var archived []byte
	for _, file := range files {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		archived = append(archived, content...)
	}
	for _, name := range []string{"of-run", "of-talk", "orphan"} {
		require.Equal(t, 1, strings.Count(string(archived), `"name":"`+name+`"`), name)
	}
}
