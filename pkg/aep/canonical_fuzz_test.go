package aep_test

import (
	"encoding/json"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// encoding/json reads every half of an emoji as the same character, and so takes two keys for one.
var escapedSurrogate = regexp.MustCompile(`(?i)\\ud[89a-f]`)

func FuzzCanonicalKeepsTheMeaningAndDropsTheSpelling(f *testing.F) {
	f.Add([]byte(`{"b":[1.0,1e21,-0,1e-7,{"10":1,"9":2,"a":3,"a":4}], "signature":{},"\u00e9":"\u2028\/\u001f😀","\uffff":null}`))
	f.Fuzz(func(t *testing.T, raw []byte) {
		canonical, err := aep.Canonical(raw)
		var want, got map[string]any
		if err != nil || json.Unmarshal(raw, &want) != nil || escapedSurrogate.Match(raw) {
			return
		}
		delete(want, "signature")
		require.NoError(t, json.Unmarshal(canonical, &got))
		require.Equal(t, want, got)

		respelt, err := json.MarshalIndent(want, "", " ")
		require.NoError(t, err)
		again, err := aep.Canonical(respelt)
		require.NoError(t, err)
		require.Equal(t, string(canonical), string(again))
	})
}
