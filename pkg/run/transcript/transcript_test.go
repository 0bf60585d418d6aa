package transcript_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/messages"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/transcript"
)

var roles = map[byte]string{'s': messages.System, 'u': messages.User, 'a': messages.Assistant, 't': messages.Tool}

// parse reads words such as u:hello, and c:tool for a call of one.
func parse(text string) (all []messages.Message) {
	for word := range strings.FieldsSeq(text) {
		m := messages.Message{Role: roles[word[0]], Text: word[2:]}
		if word[0] == 'c' {
			m = messages.Message{Role: messages.Assistant, ToolCalls: []aep.ToolCall{{Name: word[2:], Arguments: "{}"}}}
		}
		all = append(all, m)
	}
	return all
}

func spell(turn []aep.Message) string {
	var words []string
	for _, m := range turn {
		for _, call := range m.ToolCalls {
			words = append(words, "c:"+call.Name)
		}
		if m.ToolCalls == nil {
			words = append(words, m.Role[:1]+":"+m.Text)
		}
	}
	return strings.Join(words, " ")
}

// follow takes turns between bars. Each has calls between commas: a model's as "input > output", and a tool's as "name = result".
func follow(conversation string) string {
	var t transcript.Transcript
	var turns []string
	for turn := range strings.SplitSeq(conversation, "|") {
		var said transcript.Said
		for call := range strings.SplitSeq(turn, ",") {
			if input, output, isModel := strings.Cut(call, ">"); isModel {
				said.Calls = append(said.Calls, transcript.Call{Kind: "model", Input: parse(input), Output: parse(output), Ended: true})
				continue
			}
			name, result, ended := strings.Cut(strings.TrimSpace(call), " = ")
			said.Calls = append(said.Calls, transcript.Call{Kind: "tool", Tool: name, Result: result, Ended: ended})
		}
		turns = append(turns, spell(t.Turn(&said)))
	}
	return strings.Join(turns, " | ")
}

func TestEachMessageComesOnce(t *testing.T) {
	for name, c := range map[string][2]string{
		"the whole history":        {"s:be u:hi > a:A | s:be u:hi a:A u:q > a:B", "s:be u:hi a:A | u:q a:B"},
		"yes twice":                {"u:yes > a:ok | u:yes a:ok u:yes > a:ok", "u:yes a:ok | u:yes a:ok"},
		"yes twice with none":      {"u:yes > a:ok | u:yes > a:ok", "u:yes a:ok | u:yes a:ok"},
		"yes twice in a row":       {"u:q > a:A | u:q a:A u:yes u:yes > a:B", "u:q a:A | u:yes u:yes a:B"},
		"a window of equal words":  {"u:yes > a:ok | u:yes a:ok u:yes > a:ok | u:yes a:ok u:yes > a:ok", "u:yes a:ok | u:yes a:ok | u:yes a:ok"},
		"a summary and a tail":     {"u:1 > a:A | u:1 a:A u:2 > a:B | u:summary a:B u:3 > a:C", "u:1 a:A | u:2 a:B | u:3 a:C"},
		"a summary alone":          {"u:1 > a:A | s:summary u:2 > a:B | s:summary u:2 a:B u:3 > a:C", "u:1 a:A | s:summary u:2 a:B | u:3 a:C"},
		"a reworded answer":        {"u:1 > a:long | u:1 a:short u:2 > a:B", "u:1 a:long | u:2 a:B"},
		"examples in every prompt": {"u:x a:X u:yes > a:A | u:x a:X u:yes > a:B", "u:x a:X u:yes a:A | u:yes a:B"},
		"only questions resent":    {"u:1 > a:A | u:1 u:2 > a:B", "u:1 a:A | u:2 a:B"},
		"a retry":                  {"u:q > , u:q > a:A", "u:q a:A"},
		"a retry as a new run":     {"u:1 > a:A | u:1 a:A u:2 > | u:1 a:A u:2 > a:B", "u:1 a:A | u:2 | a:B"},
		"yes again after a crash":  {"u:1 > a:A | u:1 a:A u:yes > | u:1 a:A u:yes u:yes > a:B", "u:1 a:A | u:yes | u:yes a:B"},
		"a run that is missing":    {"u:1 > a:A | u:1 a:A u:2 a:B u:3 > a:C", "u:1 a:A | u:2 a:B u:3 a:C"},
		"replies not reported":     {"u:1 > | u:1 a:A u:2 > | u:1 a:A u:2 a:B u:3 >", "u:1 | a:A u:2 | a:B u:3"},
		"a router before":          {"s:route u:q > a:billing , s:bill u:q > a:A", "s:route u:q a:billing s:bill a:A"},
		"a tool":                   {"u:q > c:f , f = 1 , u:q c:f t:wrapped > a:A | u:q c:f t:wrapped a:A u:2 > a:B", "u:q c:f t:1 a:A | u:2 a:B"},
		"a tool with no step":      {"u:q > c:f , u:q c:f t:1 > c:f , u:q c:f t:1 c:f t:1 > a:A", "u:q c:f t:1 c:f t:1 a:A"},
		"a tool with no model":     {"f = 1 , f = 1", "c:f t:1 c:f t:1"},
		"a history on the server":  {"u:q > c:f , f = 1 , t:1 > a:A | u:2 > a:B", "u:q c:f t:1 a:A | u:2 a:B"},
		"a sub-agent":              {"u:q > c:sub , u:task > c:f , f = 1 , u:task c:f t:1 > a:done , u:q c:sub t:done > a:A", "u:q c:sub t:done a:A"},
		"an approval":              {"u:q > c:pay , pay | pay = paid , u:q c:pay t:paid > a:A", "u:q c:pay | t:paid a:A"},
	} {
		assert.Equal(t, c[1], follow(c[0]), name)
	}
}

func TestAnyWindowOfAHistoryGivesTheConversation(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		// So few words that most messages have a twin.
		word := func(role string) string { return fmt.Sprint(role, ":", random.IntN(2)) }
		var history, sent, want []string
		window, toolSteps := 1+random.IntN(12), random.IntN(2) == 0
		prompt := func() string { return "s:be " + strings.Join(history[max(0, len(history)-window):], " ") + " > " }
		for range 1 + random.IntN(6) {
			var calls []string
			start := len(history)
			history = append(history, word("u"))
			for random.IntN(3) == 0 {
				call, result := word("c"), word("t")
				calls, history = append(calls, prompt()+call), append(history, call, result)
				if toolSteps {
					calls = append(calls, call[2:]+" = "+result[2:])
				}
			}
			answer := word("a")
			calls, history = append(calls, prompt()+answer), append(history, answer)
			sent, want = append(sent, strings.Join(calls, " , ")), append(want, strings.Join(history[start:], " "))
		}
		require.Equal(t, "s:be "+strings.Join(want, " | "), follow(strings.Join(sent, " | ")), strings.Join(sent, "\n"))
	}
}

func TestAResumedRunHasTheToolThatItRan(t *testing.T) {
	said := transcript.Said{Calls: []transcript.Call{
		{StepID: "1", Kind: "tool", Tool: "pay", Arguments: "{}", Result: "paid", Ended: true},
		{StepID: "2", Kind: "model", Input: parse("u:q c:old t:1 c:pay t:paid"), Output: parse("c:mail")},
	}}
	assert.Equal(t, []aep.ToolUse{{Name: "pay", Arguments: "{}", Result: "paid"}, {Name: "mail", Arguments: "{}"}}, said.ToolUses())
	assert.True(t, slices.ContainsFunc(said.History(), func(m messages.Message) bool { return m.Text == "q" }))
}
