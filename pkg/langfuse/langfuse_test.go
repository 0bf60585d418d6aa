package langfuse_test

import (
	"encoding/hex"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/langfuse"
)

const trace, span = "5b8efff798038103d269b633813fc60c", "eee19b7ec3c1b174"

func TestIDsAreKeptWhereTheyFit(t *testing.T) {
	for id, want := range map[string]string{
		trace:                                  trace,
		"5b8efff7-9803-8103-d269-b633813fc60c": trace,
		"abc":                                  "ba7816bf8f01cfea414140de5dae2223", // as create_trace_id(seed="abc")
	} {
		assert.Equal(t, want, hex.EncodeToString(langfuse.TraceID(id)))
	}
}

func convert(t *testing.T, members string) (aep.Score, error) {
	var score langfuse.Score
	require.NoError(t, json.Unmarshal([]byte(`{"name":"n",`+members+`}`), &score, json.MatchCaseInsensitiveNames(true)))
	return score.Convert(time.Time{})
}

func TestAScoreKeepsItsType(t *testing.T) {
	for members, want := range map[string]aep.Score{
		`"value":0.5`:    {Value: 0.5},
		`"value":"rude"`: {Value: "rude"},
		`"data_type":"NUMERIC","value":0,"string_value":null`:          {Value: 0.0},
		`"dataType":"BOOLEAN","value":1.0`:                             {Value: true},
		`"dataType":"BOOLEAN","value":0,"stringValue":"False"`:         {Value: false},
		`"dataType":"BOOLEAN","value":true`:                            {Value: true},
		`"dataType":"CATEGORICAL","value":2,"stringValue":"rude"`:      {Value: "rude"},
		`"dataType":"TEXT","value":"Too\nlong.","comment":"By hand."`:  {Value: "text", Comment: "Too\nlong.\n\nBy hand."},
		`"data_type":"CORRECTION","value":0,"string_value":"Tuesday."`: {Value: "correction", Comment: "Tuesday."},
	} {
		got, err := convert(t, `"sessionId":"c",`+members)
		want.Name, want.ConversationID = "n", "c"
		assert.NoError(t, err, members)
		assert.Equal(t, want, got, members)
	}
}

func TestAScoreIsOfTheNarrowestThingThatItNames(t *testing.T) {
	for members, want := range map[string][3]string{
		`"traceId":"` + trace + `","sessionId":"c"`:                                      {trace, "", ""},
		`"trace_id":"` + trace + `","observation_id":"` + span + `"`:                     {trace, span, ""},
		`"subject":{"kind":"observation","id":"` + span + `","traceId":"` + trace + `"}`: {trace, span, ""},
		`"subject":{"kind":"trace","id":"` + trace + `"}`:                                {trace, "", ""},
		`"subject":{"kind":"session","id":"c"}`:                                          {"", "", "c"},
	} {
		got, err := convert(t, `"value":1,`+members)
		assert.NoError(t, err, members)
		assert.Equal(t, want, [3]string{got.TraceID, got.StepID, got.ConversationID}, members)
	}
}

func TestAScoreThatCannotBeKeptSaysWhy(t *testing.T) {
	for members, want := range map[string]string{
		`"datasetRunId":"d","value":1`:                   "of no trace or session",
		`"traceId":"t"`:                                  "value must be",
		`"traceId":"t","value":1e999`:                    "value must lie between",
		`"traceId":"t","dataType":"BOOLEAN","value":0.5`: `the data type "BOOLEAN"`,
		`"traceId":"t","dataType":"NUMERIC","value":"1"`: `the data type "NUMERIC"`,
	} {
		_, err := convert(t, members)
		assert.ErrorContains(t, err, want, members)
	}
}
