package digest_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
)

const agent, model, tool, chain = facts.KindAgent, facts.KindModel, facts.KindTool, "chain"

func spanOf(id, parent, kind string, tokens int64) facts.Event {
	e := facts.Event{ID: id, Cause: parent, Kind: kind, Subject: id, Session: "s", Span: true, Time: time.Unix(1e9, 0)}
	if tokens > 0 {
		e.Usage = &usage.Line{Calls: 1, Tokens: usage.Tokens{Input: tokens}}
	}
	return e
}

func read(events []facts.Event) *run.Run {
	pointers := make([]*facts.Event, len(events))
	for i := range events {
		pointers[i] = &events[i]
	}
	return run.Read(pointers)
}

func digestOf(events ...facts.Event) *digest.Digest { return digest.Of(read(slices.Clone(events))) }

func TestTokensCountOnce(t *testing.T) {
	cause, effect := spanOf("a", "", model, 100), spanOf("b", "a", model, 200)
	cause.Span, effect.Span = false, false
	for name, events := range map[string][]facts.Event{
		"an agent that sums its calls": {spanOf("a", "", agent, 300), spanOf("c", "a", chain, 0), spanOf("m", "c", model, 100), spanOf("n", "a", model, 200)},
		"a call wrapped in a call":     {spanOf("m", "", model, 300), spanOf("n", "m", model, 300)},
		"usage on the agent only":      {spanOf("a", "", agent, 300), spanOf("m", "a", model, 0)},
		"a call that runs a tool":      {spanOf("m", "", model, 100), spanOf("t", "m", tool, 0), spanOf("n", "t", model, 200)},
		"an agent that delegates":      {spanOf("a", "", agent, 300), spanOf("t", "a", tool, 0), spanOf("b", "t", agent, 300)},
		"its own parent":               {spanOf("m", "m", model, 300)},
		"native events":                {cause, effect},
	} {
		var tokens int64
		for cell, counts := range digestOf(events...).Rollup {
			if cell.Series == digest.Tokens {
				tokens += counts.Usage("", "").Input
			}
		}
		assert.EqualValues(t, 300, tokens, name)
	}
}

func TestTheOutermostSpanNamesTheConversation(t *testing.T) {
	root, child := spanOf("z", "", agent, 0), spanOf("a", "z", model, 0)
	root.About, child.About, child.Duration = &facts.About{Conversation: "outer"}, &facts.About{Conversation: "inner"}, time.Hour
	assert.Equal(t, "inner", read([]facts.Event{child}).Summary().Conversation)
	assert.Equal(t, "outer", read([]facts.Event{child, root}).Summary().Conversation)
}

func TestADigestOfSpansIsTheSameInEveryOrder(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 25))
		pick := func(prefix string, n int) string { return fmt.Sprint(prefix, random.IntN(n)) }
		events := make([]facts.Event, 1+random.IntN(25))
		for i := range events {
			e := spanOf(fmt.Sprint(i), pick("", i+3), []string{agent, model, tool, chain}[random.IntN(4)], random.Int64N(3))
			e.Time, e.Duration, e.HasDuration = e.Time.Add(time.Duration(random.IntN(3))*time.Hour), time.Duration(random.IntN(3))*time.Hour, true
			e.Type, e.About = aep.Types[random.IntN(5)], &facts.About{Conversation: pick("c", 9)}
			if random.IntN(2) == 0 {
				e.Workload = &facts.Workload{LogicID: pick("l", 2), RunID: pick("r", 2), Node: facts.Node{ID: pick("", 2), Name: pick("n", 2)}}
			}
			events[i] = e
		}
		want := digestOf(events...)
		for range 3 {
			random.Shuffle(len(events), func(a, b int) { events[a], events[b] = events[b], events[a] })
			for i := range events {
				events[i].Seq = int64(i)
			}
			got := digestOf(events...)
			require.Equal(t, []any{want.Rollup, want.Measures}, []any{got.Rollup, got.Measures}, "seed %d", seed)
			require.ElementsMatch(t, want.Tags, got.Tags, "seed %d", seed)
		}
		stored := rollup.Rollup{}
		require.NoError(t, stored.AddEncoded(want.Rollup.Encode(nil), 1))
		stored.Add(want.Rollup, -1)
		require.Empty(t, stored, "seed %d", seed)
	}
}

func TestPercentilesKeepToTheirBound(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		counts, ms := rollup.Counts{}, make([]float64, 1+random.IntN(200))
		for i := range ms {
			us := random.Int64N(1 << random.IntN(36))
			counts.Observe(time.Duration(us) * time.Microsecond)
			ms[i] = float64(us) / 1e3
		}
		slices.Sort(ms)
		l := counts.Latency()
		for p, got := range map[int]float64{0: l.Min, 50: l.P50, 95: l.P95, 99: l.P99, 100: l.Max} {
			want := ms[max((p*len(ms)+99)/100, 1)-1]
			require.InDelta(t, want, got, want*rollup.LatencyError+1e-6)
		}
	}
	assert.Nil(t, rollup.Counts{rollup.Count: 1}.Latency())
}
