package frameworks

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
)

// Reading is what the server says of a run, once nothing more arrives. Calls are in the order of their starts.
type Reading struct {
	Status, Name, Cause                      string
	Failures, Blocks                         int
	Input, Output                            string
	User, Conversation, Environment, Release string
	// Agents has each name once, in the order in which they began.
	Agents     []string
	Handoffs   []Handoff
	ModelCalls []ModelCall
	ToolCalls  []ReadToolCall
	Usage      Usage
}

// ReadToolCall is a ToolCall as the server shows it.
type ReadToolCall struct {
	Agent, Name, Arguments, Result, Error string
	Failed                                bool
}

// Check returns a line for each fact that the telemetry carries and that a reading has wrong.
func (t Truth) Check(got Reading) []string {
	c := &checker{truth: t}
	c.equal(Status, "status", t.Status, got.Status)
	if !t.Carries(OneTrace) {
		return c.wrong
	}
	if t.Carries(Status) {
		c.contains(Cause, "cause", t.Cause, got.Cause)
		c.equal(Output, "output", t.Output, got.Output)
	}
	c.equal(Failures, "failures", t.Failures, got.Failures)
	c.equal(Blocks, "blocks", t.Blocks, got.Blocks)
	c.contains(Input, "input", t.Input, got.Input)
	c.equal(User, "user", t.User, got.User)
	c.equal(Conversation, "conversation", t.Conversation, got.Conversation)
	c.equal(Environment, "environment", t.Environment, got.Environment)
	c.equal(Release, "release", t.Release, got.Release)
	if len(t.Agents) > 0 {
		c.equal(Agents, "name", t.Agents[0], got.Name)
		c.equal(Agents, "agents", t.Agents, got.Agents)
	}
	c.handoffs(got.Handoffs)
	c.modelCalls(got.ModelCalls)
	c.toolCalls(got.ToolCalls)
	c.usage("", t.Usage, got.Usage)
	return c.wrong
}

type checker struct {
	truth Truth
	wrong []string
}

func (c *checker) expect(fact Fact, right bool, what string, want, got any) {
	if !right && c.truth.Carries(fact) {
		c.wrong = append(c.wrong, fmt.Sprintf("%s: want %+v, got %+v", what, want, got))
	}
}

func (c *checker) equal(fact Fact, what string, want, got any) {
	c.expect(fact, reflect.DeepEqual(want, got), what, want, got)
}

// contains lets a framework put words of its own around a text, but not in place of none.
func (c *checker) contains(fact Fact, what, want, got string) {
	c.expect(fact, strings.Contains(got, want) && (want != "" || got == ""), what, want, got)
}

func (c *checker) handoffs(got []Handoff) {
	same := func(w, g Handoff) bool {
		return w.To == g.To && w.Returns == g.Returns && (w.From == g.From || !c.truth.Carries(Agents))
	}
	c.expect(Handoffs, slices.EqualFunc(c.truth.Handoffs, got, same), "handoffs", c.truth.Handoffs, got)
}

func (c *checker) modelCalls(got []ModelCall) {
	want := c.truth.ModelCalls
	c.expect(ModelCalls, len(want) == len(got), "model calls", len(want), got)
	if len(want) != len(got) || !c.truth.Carries(ModelCalls) {
		return
	}
	for i, w := range want {
		g, call := got[i], fmt.Sprintf("model call %d: ", i+1)
		if w.Agent != "" {
			c.equal(Agents, call+"agent", w.Agent, g.Agent)
		}
		c.expect(Failures, (w.Error != "") == (g.Error != ""), call+"failure", w.Error, g.Error)
		c.contains(ModelErrors, call+"error", w.Error, g.Error)
		if w.Error == "" {
			// Some senders give the name that was asked for, which has no date.
			c.expect(ModelCalls, g.Model != "" && strings.HasPrefix(w.Model, g.Model[strings.LastIndex(g.Model, "/")+1:]), call+"model", w.Model, g.Model)
			c.equal(Replies, call+"text", w.Text, g.Text)
			c.expect(Replies, strings.HasSuffix(g.Tool, w.Tool) && (w.Tool != "" || g.Tool == ""), call+"tool", w.Tool, g.Tool)
		}
		c.usage(call, w.Usage, g.Usage)
	}
}

// toolCalls leaves out the calls that start an agent, which Handoffs has.
func (c *checker) toolCalls(got []ReadToolCall) {
	want := slices.DeleteFunc(slices.Clone(c.truth.ToolCalls), func(w ToolCall) bool { return w.HandsTo != "" })
	got = slices.DeleteFunc(slices.Clone(got), func(g ReadToolCall) bool {
		return slices.ContainsFunc(c.truth.ToolCalls, func(w ToolCall) bool { return w.HandsTo != "" && sameName(w.Name, g.Name) })
	})
	c.expect(ToolCalls, len(want) == len(got), "tool calls", len(want), got)
	if len(want) != len(got) || !c.truth.Carries(ToolCalls) {
		return
	}
	for i, w := range want {
		g, call := got[i], fmt.Sprintf("tool call %d: ", i+1)
		c.equal(ToolCalls, call+"name", w.Name, g.Name)
		c.equal(Agents, call+"agent", w.Agent, g.Agent)
		c.expect(ToolArguments, sameArguments(w.Arguments, g.Arguments), call+"arguments", w.Arguments, g.Arguments)
		c.expect(Failures, (w.Error != "") == g.Failed, call+"failure", w.Error, g.Failed)
		if w.Error == "" {
			c.contains(ToolResults, call+"result", w.Result, g.Result)
		} else {
			c.contains(ToolErrors, call+"error", w.Error, g.Error)
		}
	}
}

func sameName(a, b string) bool {
	return strings.EqualFold(strings.ReplaceAll(a, " ", "_"), strings.ReplaceAll(b, " ", "_"))
}

// sameArguments also takes the bare value of a tool's only argument, which is all that some senders give.
func sameArguments(want map[string]any, got string) bool {
	var object map[string]any
	if json.Unmarshal([]byte(got), &object) == nil {
		return reflect.DeepEqual(want, object)
	}
	for _, only := range want {
		return len(want) == 1 && only == got
	}
	return got == ""
}

func (c *checker) usage(of string, want, got Usage) {
	c.equal(Tokens, of+"tokens", [2]int64{want.InputTokens, want.OutputTokens}, [2]int64{got.InputTokens, got.OutputTokens})
	c.equal(CachedTokens, of+"cached tokens", [2]int64{want.CacheReadTokens, want.CacheWriteTokens}, [2]int64{got.CacheReadTokens, got.CacheWriteTokens})
	c.equal(ReasoningTokens, of+"reasoning tokens", want.ReasoningTokens, got.ReasoningTokens)
	const rounding = 1e-8
	c.expect(Cost, math.Abs(want.CostUSD-got.CostUSD) < rounding, of+"cost", want.CostUSD, got.CostUSD)
}
