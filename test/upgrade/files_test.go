//go:build upgrade

package upgrade

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

func testArchives(t *testing.T, u *upgrade) {
	key := u.release.NewTenant(t)
	odd, plain := oddEvents("odd"), numbered("plain", 0, 3)
	send(t, key, slices.Concat(odd, plain)...)
	// The release's commands take a reply that lags, as all do until its consumer has joined the group.
	awaitCount(t, key, len(odd)+len(plain))
	export := func(s *server, format, compression string) string {
		return s.read(t, key, "export", "bulk", "--dir", t.TempDir(), "--format", format, "--compression", compression)
	}
	archives := []string{export(u.release, "jsonl", "gzip"), export(u.release, "jsonl", "brotli"), export(u.release, "jsonl", "none")}
	table, columnar := export(u.release, "csv", "none"), export(u.release, "parquet", "gzip")
	session := filepath.Join(t.TempDir(), "odd.json")
	u.release.read(t, key, "export", "odd", "--out", session)

	today := u.replace(t)
	for _, file := range append(archives, session) {
		restored := today.NewTenant(t)
		today.write(t, restored, "import", file)
		assertTimeline(t, restored, "odd", odd)
		if file != session {
			assertTimeline(t, restored, "plain", plain)
		}
	}

	// Only other programs read these two formats. They must find the same in a new file as in an old one beside it.
	assertSameColumns(t, readCSV(t, table), readCSV(t, export(today, "csv", "none")), len(odd)+len(plain))
	assertSameColumns(t, readParquet(t, columnar), readParquet(t, export(today, "parquet", "gzip")), len(odd)+len(plain))
}

// rows holds each row's cells by column, under the row's id.
type rows map[string]map[string]string

func assertSameColumns(t *testing.T, want, got rows, events int) {
	t.Helper()
	require.Equal(t, []int{events, events}, []int{len(want), len(got)})
	for id, row := range want {
		for column, cell := range row {
			assert.True(t, cell == got[id][column], "%s of %s was %.200s and is %.200s", column, id, cell, got[id][column])
		}
	}
}

func readCSV(t *testing.T, path string) rows {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	lines, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	require.NoError(t, err)
	all := rows{}
	for _, line := range lines[1:] {
		row := map[string]string{}
		for i, column := range lines[0] {
			row[column] = line[i]
		}
		all[row["id"]] = row
	}
	return all
}

func readParquet(t *testing.T, path string) rows {
	records, err := parquet.ReadFile[any](path)
	require.NoError(t, err)
	all := rows{}
	for _, record := range records {
		row := map[string]string{}
		for column, cell := range record.(map[string]any) {
			row[column], _ = cell.(string)
		}
		all[row["id"]] = row
	}
	return all
}

func testAuditBundles(t *testing.T, u *upgrade) {
	key := u.release.NewTenant(t)
	events := slices.Concat(oddEvents("odd"), nativeRun())
	send(t, key, events...)
	awaitCount(t, key, len(events))
	routes := []string{"/sessions/odd/audit-bundle", "/workflows/trip/audit-bundle"}
	bundles := []string{u.release.read(t, key, "audit", "export", "odd")}
	digests := map[string]string{}
	for _, route := range routes {
		bundle := key.Read(route)
		bundles, digests[route] = append(bundles, string(bundle.Body)), bundle.Text("manifest.content_digest")
	}

	today := u.replace(t)
	for _, bundle := range bundles {
		file := filepath.Join(t.TempDir(), "bundle.json")
		require.NoError(t, os.WriteFile(file, []byte(bundle), 0o600))
		assert.True(t, gjson.Get(today.read(t, key, "audit", "verify", file, "--json"), "valid").Bool())
	}
	for route, digest := range digests {
		assert.Equal(t, digest, today.with(t, key).Read(route).Text("manifest.content_digest"), route)
	}
}
