package compare_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/compare"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/messages"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/transcript"
)

func tool(name, arguments, result string) transcript.Call {
	return transcript.Call{StepID: name + arguments, Kind: "tool", Name: name, Arguments: arguments, Result: result}
}

func model(name, instructions string) transcript.Call {
	return transcript.Call{StepID: name, Kind: "model", Name: name, Input: []messages.Message{{Role: "system", Text: instructions}}}
}

func of(calls ...transcript.Call) compare.Run {
	return compare.Run{Said: &transcript.Said{Calls: calls}}
}

func TestTheSummarySaysWhereTwoRunsFirstPart(t *testing.T) {
	find, pay := tool("find", `{"a":1,"b":"é"}`, "ok"), tool("pay", "{}", "ok")
	for want, other := range map[string]compare.Run{
		"The two runs took the same steps, with the same words.":                                             of(model("m", "Be"), tool("find", `{"b": "\u00e9", "a": 1}`, "ok"), pay),
		"They first part at step 2 (tool find), in its arguments.":                                           of(model("m", "Be"), tool("find", `{"a":2}`, "ok"), pay),
		"They first part at step 3 (tool pay), in its result.":                                               of(model("m", "Be"), find, tool("pay", "{}", "no")),
		"They first part at step 2 (tool find), which only A took.":                                          of(model("m", "Be"), pay),
		"They first part at step 2 (tool find), which only B took.":                                          of(model("m", "Be"), tool("find", "{}", "ok"), find, pay),
		"They first part at step 1 (model m), in its model and instructions. Their tool calls are the same.": of(model("n", "Do"), find, pay),
	} {
		assert.Equal(t, want, compare.Align(of(model("m", "Be"), find, pay), other).Summary)
	}
}

func TestToolsThatRanSideBySideAreTheSameInAnyOrder(t *testing.T) {
	alongside := func(call transcript.Call) transcript.Call {
		call.Alongside = true
		return call
	}
	find, pay := tool("find", "{}", "ok"), tool("pay", "{}", "ok")
	assert.Nil(t, compare.Align(of(find, alongside(pay)), of(pay, alongside(find))).FirstDifference)
	assert.NotNil(t, compare.Align(of(find, pay), of(pay, find)).FirstDifference)
}

func TestAModelDiffersFromAnotherOfItsDatesAndNotFromItsPlainName(t *testing.T) {
	dated := of(model("gpt-4o-2024-08-06", ""))
	assert.Nil(t, compare.Align(dated, of(model("gpt-4o", ""))).FirstDifference)
	assert.NotNil(t, compare.Align(dated, of(model("gpt-4o-2024-11-20", ""))).FirstDifference)
	assert.NotNil(t, compare.Align(dated, of(model("gpt-4o-mini", ""))).FirstDifference)
}

func TestAChangeDeepInALongPromptIsMarkedOnce(t *testing.T) {
	long := strings.Repeat("Règle générale. ", 5000)
	a, b := model("m", long+"Refund up to 100 euros. "+long), model("m", long+"Refund up to 250 euros. "+long)
	rows := compare.Align(of(a, a), of(b, b)).Rows
	require.Len(t, rows[1].Changes, 1)
	parts := rows[1].Changes[0].Parts
	require.Len(t, parts, 4)
	assert.Equal(t, []aep.ChangePart{{In: "a", Text: "100"}, {In: "b", Text: "250"}}, parts[1:3])
	side := rows[1].Changes[0].Side("a")
	assert.True(t, len(side) < 200 && utf8.ValidString(side), side)
	assert.True(t, rows[2].Same())
}

func TestEveryStepIsInOneRowAndInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	some := func() (calls []transcript.Call, ids []string) {
		for i := range random.IntN(1 << random.IntN(10)) {
			call := tool(fmt.Sprint(random.IntN(4)), fmt.Sprint(random.IntN(30)), "")
			if random.IntN(3) == 0 {
				call = model("m", "")
			}
			call.StepID = fmt.Sprint(i)
			calls, ids = append(calls, call), append(ids, call.StepID)
		}
		return calls, ids
	}
	for range 100 {
		a, wantA := some()
		b, wantB := some()
		var gotA, gotB []string
		rows := compare.Align(of(a...), of(b...)).Rows
		for _, row := range rows[1 : len(rows)-1] {
			if row.A != nil {
				gotA = append(gotA, row.A.ID)
			}
			if row.B != nil {
				gotB = append(gotB, row.B.ID)
			}
			require.True(t, row.A == nil || row.B == nil || row.A.Name == row.B.Name)
		}
		require.Equal(t, wantA, gotA)
		require.Equal(t, wantB, gotB)
	}
}

func TestRareWordsCountForMore(t *testing.T) {
	profile := func(text string) compare.Profile { return compare.Profile{compare.Words(text)} }
	likeness := compare.Likeness(profile("please cancel 東京"), []compare.Profile{
		profile("please book"), profile("please pay"), profile("CANCEL it"), profile("去東京"), profile(""),
	})
	assert.Greater(t, likeness[2], likeness[0])
	assert.Greater(t, likeness[3], likeness[0])
	assert.Zero(t, likeness[4])
}

func TestMerit(t *testing.T) {
	number := func(value float64) []aep.ScoreSum { return []aep.ScoreSum{{Name: "n", Value: &value}} }
	category := func(name string) []aep.ScoreSum {
		return []aep.ScoreSum{{Name: "n", Categories: map[string]int64{name: 1}}}
	}
	for i, c := range []struct {
		scores, beside []aep.ScoreSum
		want           int
	}{
		{nil, number(0), 0}, {number(1), nil, 0}, {number(0), nil, -1}, {number(0), number(0), -1}, {number(1), number(0), 1},
		{number(2), number(3), -1}, {number(4), number(3), 1}, {category("Bad"), nil, -1}, {category("good"), category("bad"), 1},
	} {
		assert.Equal(t, c.want, compare.Merit(c.scores, c.beside, compare.BestOf(c.scores, c.beside)), i)
	}
}

func TestAScoreIsJudgedOnItsOwnScale(t *testing.T) {
	number := func(value float64) []aep.ScoreSum { return []aep.ScoreSum{{Name: "n", Value: &value}} }
	for _, c := range []struct{ best, good, bad float64 }{{1, 0.5, 0.4}, {5, 3, 2}, {100, 50, 49}, {0.3, 0.2, 0.1}, {-2, -3, -4}} {
		best := compare.BestOf(number(c.bad), number(c.best), number(c.good))
		assert.Zero(t, compare.Merit(number(c.good), nil, best), c)
		assert.Negative(t, compare.Merit(number(c.bad), nil, best), c)
	}
}
