package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

func TestABulkExportImportsToTheSameTimelines(t *testing.T) {
	s := start(t)
	s.ok("import", s.write("events.ndjson",
		event("z", "one", `{"n":9007199254740993}`), event("m", "two", `{"s":"\ud83d\u0000"}`), event("a", "one", `{}`), event("b", "two", `{}`)))

	assert.Contains(t, s.exits(0, "export", "bulk", "--dry-run").stderr, "would export 4 events")
	assert.Contains(t, s.exits(0, "export", "bulk", "--dry-run", "--since", "2026-06-06").stderr, "would export 0 events")
	assert.NoDirExists(t, filepath.Join(s.dir, "exports"))
	assert.Contains(t, s.exits(1, "export", "bulk", "--all-tenants").stderr, "only its own tenant")
	assert.Contains(t, s.exits(1, "export", "bulk", "--tenant", "another").stderr, "no tenant")
	assert.Contains(t, s.exits(1, "export", "bulk", "--bucket", "events").stderr, "--sink s3")
	assert.Contains(t, s.with("EXPORT_FORMAT=xml").exits(1, "export", "bulk").stderr, "EXPORT_FORMAT")
	assert.Contains(t, s.exits(1, "export", "bulk", "--dir", "events.ndjson", "--json").stdout, `"export_failures": 1`)

	file := strings.TrimSpace(s.with("EXPORT_OUT=cold", "EXPORT_FORMAT=csv").ok("export", "bulk", "--format", "jsonl"))
	assert.Regexp(t, `^cold/.+\.v1\.jsonl\.gz$`, file)
	restored := newShell(t, server.Target).withKey()
	restored.ok("import", filepath.Join(s.dir, file))
	for _, session := range []string{"one", "two"} {
		assert.Equal(t, s.ok("export", session), restored.ok("export", session))
	}

	file = strings.TrimSpace(s.ok("export", "bulk", "--compression", "brotli"))
	assert.Contains(t, s.ok("import", file), "4 already there")
	info, err := os.Stat(filepath.Join(s.dir, file))
	require.NoError(t, err)
	require.NoError(t, os.Truncate(filepath.Join(s.dir, file), info.Size()-1))
	assert.Contains(t, s.exits(2, "validate", file).stdout, "unexpected EOF")
	assert.Contains(t, s.exits(1, "import", strings.TrimSpace(s.ok("export", "bulk", "--format", "csv"))).stderr, "as JSON or JSONL")
}

func TestABulkExportKeepsScores(t *testing.T) {
	s := start(t)
	s.ok(emitArgs("ses", "--payload", `{"agent_name":"booker","conversation_id":"talk"}`)...)
	s.ok("scores", "add", "thumbs", "false", "--trace", "trc", "--comment", "Wrong flight.")
	s.ok("scores", "add", "verdict", "bad", "--conversation", "talk")
	s.ok("scores", "add", "reward", "0.25", "--trace", "another")
	scoresOf := func(s shell) []aep.Score {
		scores := decoded[struct{ Scores []aep.Score }](s, "scores").Scores
		for i := range scores {
			scores[i].TenantID, scores[i].Author = "", ""
		}
		return scores
	}

	files := lines(s.ok("export", "bulk"))
	require.Len(t, files, 2)
	restored := newShell(t, server.Target).withKey()
	for range 2 {
		restored.ok("import", filepath.Join(s.dir, files[0]), filepath.Join(s.dir, files[1]))
	}
	assert.Len(t, scoresOf(restored), 3)
	assert.ElementsMatch(t, scoresOf(s), scoresOf(restored))

	assert.Regexp(t, `events.*\.parquet\n.*scores.*\.jsonl\.gz\n$`, s.ok("export", "bulk", "--format", "parquet"))
	assert.Contains(t, s.exits(0, "export", "bulk", "--name", "booker").stderr, "1 event and 2 scores")
	assert.Contains(t, s.exits(0, "export", "bulk", "--name", "another").stderr, "nothing was written")
}

func TestAuditExportAndVerify(t *testing.T) {
	s := start(t)
	s.ok("import", s.write("events.ndjson", event("a", "ses", `{"amount":100}`), event("b", "ses", `{}`)))
	assert.Contains(t, s.exits(1, "audit", "export", "ses").stderr, "AUDIT_SIGNING_SECRET")

	s = s.with("AUDIT_SIGNING_SECRET=a secret")
	s.ok("audit", "export", "ses", "--out", "bundle.json")
	assert.Contains(t, s.ok("audit", "verify", "bundle.json"), "Valid: 2 events of session ses, tenant "+s.tenant)
	assert.Contains(t, s.with("AUDIT_SIGNING_SECRET=another").exits(1, "audit", "verify", "bundle.json").stdout, "another secret")

	bundle, err := os.ReadFile(filepath.Join(s.dir, "bundle.json"))
	require.NoError(t, err)
	s.ok("audit", "verify", s.write("windows.json", "\ufeff"+strings.ReplaceAll(string(bundle), "\n", "\r\n")))
	changed := s.write("changed.json", strings.Replace(string(bundle), `"amount":100`, `"amount":900`, 1))
	assert.Contains(t, s.exits(1, "audit", "verify", changed, "--json").stdout, `"content_digest_match": false`)

	assert.Contains(t, s.exits(1, "audit", "export", "ses", "--q", "absent", "--out", "empty.json").stderr, "--allow-empty")
	assert.NoFileExists(t, filepath.Join(s.dir, "empty.json"))
	assert.Contains(t, s.ok("audit", "export", "ses", "--q", "absent", "--allow-empty"), `"event_count":0`)
	assert.Contains(t, s.exits(1, "audit", "export", "ses", "--pdf", "out.pdf").stderr, "PDF")
}
