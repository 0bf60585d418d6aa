package export_test

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/export"
)

const (
	awkward = `{"id":"=cmd()","subject":"","agent_role":null,"payload":{"n":9007199254740993,"s":"\ud83d\u0000,"},"unknown":1.0}`
	plain   = `{"id":"b","subject":"日本語","payload":{}}`
)

func eventsOf(end error, events ...string) export.Events {
	return func(visit func([]byte) error) error {
		for _, event := range events {
			if err := visit([]byte(event)); err != nil {
				return err
			}
		}
		return end
	}
}

func open(t *testing.T, c config.Export) *export.Archive {
	a, err := export.Open(c)
	require.NoError(t, err)
	return a
}

func saved(t *testing.T, format, compression string, events ...string) (name string, content []byte) {
	a := open(t, config.Export{Dir: t.TempDir(), Prefix: "/cold/2026/", Format: format, Compression: compression})
	object, err := a.Save(t.Context(), "acme", eventsOf(nil, events...))
	require.NoError(t, err)
	content, err = os.ReadFile(object.Location)
	require.NoError(t, err)
	assert.Len(t, events, int(object.Events))
	assert.Len(t, content, int(object.Bytes))
	return object.Location, content
}

func TestJSONLKeepsEveryByte(t *testing.T) {
	for compression, extension := range map[string]string{"none": "", "gzip": ".gz", "brotli": ".br"} {
		name, content := saved(t, "jsonl", compression, awkward, plain)
		assert.Regexp(t, `/cold/2026/acme/aep-events-acme-\d{8}T\d{9}Z\.v1\.jsonl`+extension+`$`, name)
		var text io.Reader = bytes.NewReader(content)
		var err error
		switch compression {
		case "gzip":
			text, err = gzip.NewReader(text)
			require.NoError(t, err)
		case "brotli":
			text = brotli.NewReader(text)
		}
		content, err = io.ReadAll(text)
		require.NoError(t, err)
		assert.Equal(t, awkward+"\n"+plain+"\n", string(content))
	}
}

func TestCSVHasNoFormulas(t *testing.T) {
	_, content := saved(t, "csv", "none", awkward, plain)
	rows, err := csv.NewReader(bytes.NewReader(content)).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, 3)
	assert.Equal(t, []string{"id", "'=cmd()", "b"}, []string{rows[0][1], rows[1][1], rows[2][1]})
	assert.Equal(t, []string{"event", awkward, plain}, []string{rows[0][18], rows[1][18], rows[2][18]})
}

func TestParquetSplitsIntoRowGroups(t *testing.T) {
	type row struct {
		ID      string  `parquet:"id,optional"`
		Subject *string `parquet:"subject,optional"`
		Role    *string `parquet:"agent_role,optional"`
		Event   string  `parquet:"event,optional"`
	}
	events := []string{awkward}
	for range 17 {
		events = append(events, `{"id":"big","payload":{"text":"`+strings.Repeat("x", 1<<20)+`"}}`)
	}
	_, content := saved(t, "parquet", "gzip", append(events, plain)...)
	file, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)))
	require.NoError(t, err)
	assert.Len(t, file.RowGroups(), 2)
	assert.Less(t, len(content), 1<<20, "statistics hold whole events")
	rows, err := parquet.Read[row](bytes.NewReader(content), int64(len(content)))
	require.NoError(t, err)
	require.Len(t, rows, 19)
	assert.Equal(t, row{ID: "=cmd()", Subject: new(""), Event: awkward}, rows[0])
	assert.Equal(t, row{ID: "b", Subject: new("日本語"), Event: plain}, rows[18])
}

func TestFailedAndEmptyExportsLeaveNoFile(t *testing.T) {
	dir := t.TempDir()
	for _, format := range config.ExportFormats {
		a := open(t, config.Export{Dir: dir, Format: format, Compression: "gzip"})
		_, err := a.Save(t.Context(), "acme", eventsOf(io.ErrUnexpectedEOF, plain))
		require.ErrorIs(t, err, io.ErrUnexpectedEOF)
		object, err := a.Save(t.Context(), "acme", eventsOf(nil))
		require.NoError(t, err)
		assert.Empty(t, object.Location)
	}
	left, err := os.ReadDir(filepath.Join(dir, "acme"))
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestEveryTenantGetsASafeNameOfItsOwn(t *testing.T) {
	dir, seen := t.TempDir(), map[string]bool{}
	a := open(t, config.Export{Dir: dir, Format: "jsonl", Compression: "none"})
	for _, tenant := range []string{"acme", "Acme", "..", ".", "../up", "a/b", "a_b", `a\b`, "-rf", "日本", "中国", strings.Repeat("x", 256), strings.Repeat("x", 255)} {
		object, err := a.Save(t.Context(), tenant, eventsOf(nil, plain))
		require.NoError(t, err)
		name := strings.TrimPrefix(object.Location, dir)
		assert.Regexp(t, `^/[a-z0-9][\w.-]*/aep-events-[\w.-]+$`, name)
		assert.False(t, seen[strings.ToLower(name)], name)
		seen[strings.ToLower(name)] = true
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for problem, c := range map[string]config.Export{
		"EXPORT_PREFIX":      {Prefix: "a/../../b"},
		"EXPORT_S3_BUCKET":   {Sink: "s3"},
		"EXPORT_S3_ENDPOINT": {Sink: "s3", Bucket: "events", Endpoint: "localhost:9000"},
	} {
		_, err := export.Open(c)
		assert.ErrorContains(t, err, problem)
	}
}
