package main

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/frameworks"
)

func TestRecordingsAreThoseThatTheScriptCallsFor(t *testing.T) {
	want := map[string]map[frameworks.Fact]string{}
	for _, f := range allFrameworks {
		for _, s := range f.scenarios() {
			want[f.name+"/"+s.name] = f.missing(s)
		}
	}
	recordings, err := frameworks.All()
	require.NoError(t, err)
	for _, recording := range recordings {
		missing, scripted := want[recording.Name()]
		assert.True(t, scripted, "%s is in no script; delete it", recording.Name())
		assert.True(t, maps.Equal(missing, recording.Truth.Missing), "%s has other gaps by now; record it again", recording.Name())
		delete(want, recording.Name())
	}
	assert.Empty(t, want, "these are not recorded")
}

func TestARunThatLeavesTheScriptHasNoTruth(t *testing.T) {
	crash := getWeather(planner, "Atlantis")
	s := scenario{outcome: crashed, cause: databaseDown, turns: []turn{crash}}
	ledger := []entry{{turn: crash}}
	ran := toolRun{Name: "get_weather", Arguments: crash.call.arguments, Error: databaseDown}

	truth, err := deriveTruth(s, ledger, report{outcome: crashed, text: "Error: " + databaseDown, tools: []toolRun{ran}})
	require.NoError(t, err)
	assert.Equal(t, "failed", truth.Status)
	assert.Equal(t, 1, truth.Failures)

	for name, r := range map[string]report{
		"the crash was swallowed": {outcome: answered, text: databaseDown, tools: []toolRun{ran}},
		"the app has a bug":       {outcome: crashed, text: "KeyError", tools: []toolRun{ran}},
		"the tool ran twice":      {outcome: crashed, text: databaseDown, tools: []toolRun{ran, ran}},
	} {
		_, err := deriveTruth(s, ledger, r)
		assert.Error(t, err, name)
	}
}
