package frameworks_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/compare"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/transcript"
	"github.com/aep-pipeline/aep-pipeline/test/frameworks"
)

func (all events) said() *transcript.Said {
	return transcript.Read(all.read(), func(e *facts.Event) []byte { return all[e.Seq].body })
}

func TestATranscriptHasTheQuestionEachCallOfAToolAndTheAnswerOnce(t *testing.T) {
	eachRecording(t, func(t *testing.T, recording frameworks.Recording) {
		truth, said := recording.Truth, replay(t, recording.Requests...).runs()[0].said()
		turn := new(transcript.Transcript).Turn(said)
		count := func(role, text string) (n int) {
			for _, m := range turn {
				// Strands gives the next agent the question again, within a prompt of its own.
				if m.Role == role && strings.Contains(m.Text, text) && !strings.Contains(m.Text, "Handoff Message") {
					n++
				}
			}
			return n
		}
		if !truth.Carries(frameworks.OneTrace) {
			assert.LessOrEqual(t, count("user", truth.Input), 1)
			return
		}
		if truth.Carries(frameworks.Input) {
			assert.Equal(t, 1, count("user", truth.Input))
		}
		if truth.Output != "" && truth.Carries(frameworks.Output) {
			assert.Equal(t, 1, count("assistant", truth.Output))
			assert.Contains(t, turn[len(turn)-1].Text, truth.Output)
		}
		// A sub-agent's tools are no part of the talk with the user.
		asked := slices.DeleteFunc(slices.Clone(truth.ModelCalls), func(call frameworks.ModelCall) bool {
			return call.Tool == "" || slices.ContainsFunc(truth.Handoffs, func(h frameworks.Handoff) bool { return h.Returns && h.To == call.Agent })
		})
		if uses := said.ToolUses(); truth.Carries(frameworks.ModelCalls) {
			require.Len(t, uses, len(asked))
			for i, call := range asked {
				// Claude Code's span for a sub-agent has only that agent's name.
				if !slices.Contains(truth.Agents, uses[i].Name) {
					assert.Contains(t, call.Tool, uses[i].Name)
				}
			}
		}
	})
}

func TestARunPartsFromAGoodOneAtTheToolThatWentWrong(t *testing.T) {
	eachRecording(t, func(t *testing.T, recording frameworks.Recording) {
		side := func(r frameworks.Recording) compare.Run {
			return compare.Run{Said: replay(t, r.Requests...).runs()[0].said()}
		}
		assert.Nil(t, compare.Align(side(recording), side(recording)).FirstDifference)
		framework, isCrash := strings.CutSuffix(recording.Name(), "/tool-crash")
		if !isCrash || !recording.Truth.Carries(frameworks.ToolCalls) {
			return
		}
		good, err := frameworks.Load(framework + "/stream")
		require.NoError(t, err)
		diff := compare.Align(side(recording), side(good))
		require.NotNil(t, diff.FirstAction)
		row := diff.Rows[*diff.FirstAction]
		require.True(t, row.A != nil && row.B != nil, diff.Summary)
		assert.Equal(t, "get_weather", row.A.Name)
		assert.True(t, slices.ContainsFunc(row.Changes, func(c aep.Change) bool { return c.Field == "error" && c.Side("b") == "" }), row.Changes)
		assert.Equal(t, diff.FirstAction, diff.FirstDifference, diff.Summary)
	})
}
