package frameworks_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/eventfile"
	"github.com/aep-pipeline/aep-pipeline/test/frameworks"
)

// The files in testdata/exports are what Jaeger 2.12 and Phoenix 20.26 gave back for some recordings, and the truths of those by trace.
// Phoenix's are from its client's get_spans, and from get_spans_dataframe by to_json.
func TestARunIsReadAsItHappenedFromAnotherToolsExport(t *testing.T) {
	for file, runs := range map[string]int{"jaeger": 6, "phoenix": 6, "phoenix-frame": 2} {
		t.Run(file, func(t *testing.T) {
			imported := replay(t, exported(t, "testdata/exports/"+file+".jsonl.gz")...).runs()
			require.Equal(t, runs, len(imported)) //nolint:testifylint // Len would print every byte
			for _, run := range imported {
				truth, got := truthOf(t, run[0].TraceID), run.reading()
				if file != "jaeger" { // Phoenix does not keep the resource, which has these.
					got.Environment, got.Release = truth.Environment, truth.Release
				}
				assert.Empty(t, truth.Check(got), run[0].TraceID)
			}
		})
	}
}

func exported(t *testing.T, path string) (requests []frameworks.Request) {
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	for item, err := range eventfile.Read(file) {
		require.NoError(t, err)
		require.Empty(t, item.Problems)
		requests = append(requests, frameworks.Request{Path: "/v1/traces", Body: item.Export.Request})
	}
	return requests
}

func truthOf(t *testing.T, traceID string) (truth frameworks.Truth) {
	text, err := os.ReadFile("testdata/exports/truths.json")
	require.NoError(t, err)
	var truths map[string]frameworks.Truth
	require.NoError(t, json.Unmarshal(text, &truths))
	require.Contains(t, truths, traceID)
	return truths[traceID]
}
