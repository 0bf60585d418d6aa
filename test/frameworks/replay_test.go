package frameworks_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/explain"
	"github.com/aep-pipeline/aep-pipeline/test/frameworks"
)

func eachRecording(t *testing.T, test func(*testing.T, frameworks.Recording)) {
	all, err := frameworks.All()
	require.NoError(t, err)
	require.NotEmpty(t, all)
	for _, recording := range all {
		t.Run(recording.Name(), func(t *testing.T) { test(t, recording) })
	}
}

func TestEveryRecordingIsReadAsItHappened(t *testing.T) {
	eachRecording(t, func(t *testing.T, recording frameworks.Recording) {
		runs := replay(t, recording.Requests...).runs()
		if recording.Truth.Carries(frameworks.OneTrace) {
			require.Equal(t, 1, len(runs)) //nolint:testifylint // Len would print every byte
		}
		for _, wrong := range recording.Truth.Check(runs[0].reading()) {
			t.Error(wrong)
		}
	})
}

func TestTheOrderOfArrivalChangesNothing(t *testing.T) {
	eachRecording(t, func(t *testing.T, recording frameworks.Recording) {
		stored := replay(t, recording.Requests...).runs()[0]
		want := stored.reading()
		random := rand.New(rand.NewPCG(1, 2))
		for range 3 {
			random.Shuffle(len(stored), func(i, j int) { stored[i], stored[j] = stored[j], stored[i] })
			require.Equal(t, want, stored.reading())
		}
	})
}

// A false alarm is a run that reads as failed part of the way, and then goes on.
func TestARunThatEndsWellNeverReadsAsFailed(t *testing.T) {
	eachRecording(t, func(t *testing.T, recording frameworks.Recording) {
		stored := replay(t, recording.Requests...).runs()[0]
		if stored.read().After(time.Hour) == run.Failed {
			return
		}
		slices.SortStableFunc(stored, func(a, b event) int { return a.Time.Compare(b.Time) })
		for n := 1; n < len(stored); n++ {
			require.NotEqual(t, run.Failed, stored[:n].read().Status, "after %d events", n)
		}
	})
}

// Any part of a run may be missing, and redaction or a sender's limits may cut any of its texts.
func TestADamagedRunIsStillRead(t *testing.T) {
	eachRecording(t, func(t *testing.T, recording frameworks.Recording) {
		random := rand.New(rand.NewPCG(3, 4))
		stored := replay(t, recording.Requests...)
		for range 5 {
			var damaged events
			for _, e := range stored {
				from := random.IntN(len(e.body))
				e.body = slices.Concat(e.body[:from], e.body[min(len(e.body), from+random.IntN(40)):])
				if damaged == nil || random.IntN(5) > 0 {
					damaged = append(damaged, e)
				}
			}
			require.Contains(t, run.Statuses, run.Status(damaged.reading().Status))
			require.NotEmpty(t, explain.Of(damaged.read()).Summary)
		}
	})
}

func TestAQuietStepLimitIsPointedOut(t *testing.T) {
	for name, want := range map[string]bool{"vercel-ai-6/step-limit": true, "vercel-ai-7/step-limit": true, "vercel-ai-7/stream": false} {
		recording, err := frameworks.Load(name)
		require.NoError(t, err)
		summary := explain.Of(replay(t, recording.Requests...).read()).Summary
		require.Equal(t, want, strings.Contains(summary, "step limit"), summary)
	}
}
