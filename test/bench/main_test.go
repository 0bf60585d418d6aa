package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

func TestMain(m *testing.M) {
	// The yardstick's server is this same executable.
	if os.Getenv(yardstickVariable) != "" {
		main()
		return
	}
	m.Run()
}

func TestEveryScenarioRunsAgainstTheServer(t *testing.T) {
	server, err := rig.StartDev(t.Context(), "")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Stop()) })

	o, err := parseOptions(append(strings.Fields(`-seed 1 -tenants 2 -duplicates 0.2 -sign -sessions 10 -h-time 100ms
		-connections 8 -single-events 100 -batch-events 250 -live-rate 100 -live-time 200ms -streams 10
		-spans 250 -spans-per-request 100 -stored-events 300 -read-time 10ms -conversations 2 -run-copies 2
		-stored-sessions 50 -stored-runs 100 -long-events 600 -slow-events 5 -search-events 100 -search-traces 20 -history-mb 1
		-alert-rules 5 -alerts-time 50ms`),
		"-url", server.Ingest[0], "-admin-token", server.AdminToken))
	require.NoError(t, err)
	r, err := measure(t.Context(), o)
	require.NoError(t, err)

	require.Len(t, r.Results, len(scenarios))
	for _, result := range r.Results {
		require.Equal(t, result.Scenario == "disk", len(result.Figures) == 0, "%s: only disk needs a server of its own", result.Scenario)
		for _, f := range result.Figures {
			assert.Positive(t, f.Value, f.Measure)
			assert.Nil(t, f.Target, "%s is judged on a workload that its target is not for", f.Measure)
		}
	}
}

func TestDiskAndReleaseAreMeasuredOnServersOfTheirOwn(t *testing.T) {
	binary, err := rig.Binary()
	require.NoError(t, err)
	o, err := parseOptions(append(strings.Fields(`-only traces,disk -h-time 100ms -spans 40 -conversations 10 -trickle-time 100ms`), "-release", binary))
	require.NoError(t, err)
	r, err := measure(t.Context(), o)
	require.NoError(t, err)

	traces, disk := r.Results[0].Figures, r.Results[1].Figures
	assert.Positive(t, traces[0].Release.Ratio)
	require.Len(t, disk, 3)
	for _, f := range disk {
		assert.Greater(t, f.Value, 1.0, f.Measure)
	}
}

func TestRoundsGiveTheMedianOfTheirRatios(t *testing.T) {
	o, err := parseOptions(nil)
	require.NoError(t, err)
	rounds := func(values ...float64) (results []*result) {
		for _, value := range values {
			results = append(results, &result{Figures: []figure{{Measure: "rate", Value: value, Target: under(50, true), ofRelease: atLeast(3, true)}}})
		}
		return results
	}
	f := combine(o, rounds(10, 40, 90), rounds(2, 20, 10)).Figures[0]
	assert.Equal(t, 40.0, f.Value)
	assert.True(t, f.Target.Met)
	assert.Equal(t, &comparison{Value: 10, Ratio: 5, Target: &target{AtLeast: 3, Met: true}}, f.Release)
	assert.Nil(t, combine(o, rounds(10), nil).Figures[0].Release)
}

func TestTargetsAreJudged(t *testing.T) {
	o, err := parseOptions(nil)
	require.NoError(t, err)
	judged := &trial{result: &result{}, options: o}
	judged.add(figure{Value: 14_000, OfH: 0.25, Target: atLeast(0.25, true)})
	judged.add(figure{Value: 14_000, OfH: 0.24, Target: atLeast(0.25, true)})
	judged.add(figure{Value: 2.9, Target: under(3, true)})
	judged.add(figure{Value: 3, Target: under(3, true)})

	var met []bool
	for _, f := range judged.Figures {
		met = append(met, f.Target.Met)
	}
	assert.Equal(t, []bool{true, false, true, false}, met)
}
