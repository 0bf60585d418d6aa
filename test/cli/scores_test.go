package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

func TestScoresAreGivenListedAndErasedWithTheirUser(t *testing.T) {
	s := start(t)
	s.ok(emitArgs("ses", "--payload", `{"user_id":"ann","conversation_id":"c"}`)...)
	trace := decoded[struct{ Workflows []aep.Workflow }](s, "workflows").Workflows[0].TraceID
	assert.Equal(t, "mine\n", s.ok("scores", "add", "thumbs", "true", "--trace", trace, "--id", "mine"))
	s.ok("scores", "add", "thumbs", "false", "--trace", trace, "--id", "mine", "--comment", "Wrong \x1b[2Jflight.")
	s.ok("scores", "add", "--conversation", "c", "--", "mood", "-0.5")
	s.ok("scores", "add", "verdict", "bad", "--trace", trace)
	assert.Contains(t, s.exits(1, "scores", "add", "thumbs", "1").stderr, "--trace or --conversation")
	assert.Contains(t, s.exits(1, "scores", "add", "a<b", "1", "--trace", trace).stderr, "name must be")

	listed := decoded[struct{ Scores []aep.Score }](s, "scores", "--user", "ann").Scores
	require.Len(t, listed, 3)
	assert.Equal(t, []any{"bad", -0.5, false}, []any{listed[0].Value, listed[1].Value, listed[2].Value})
	thumbs := s.ok("scores", "--name", "thumbs")
	assert.Len(t, lines(thumbs), 1)
	assert.Contains(t, thumbs, "flight.")
	assert.NotContains(t, thumbs, "\x1b")
	assert.Contains(t, s.ok("workflow", trace), "thumbs=0 verdict=bad")
	assert.Contains(t, s.ok("users"), "mood=-0.5 thumbs=0 verdict=bad")

	assert.Equal(t, "Erased 1 event and 1 session.\n", s.ok("admin", "erase", "user", "ann", "--tenant-id", s.tenant, "--yes"))
	assert.Empty(t, s.ok("scores"))
}
