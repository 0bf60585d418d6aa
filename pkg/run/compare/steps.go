package compare

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/messages"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/transcript"
)

// The fields that lining up knows by name.
const (
	history      = "history"
	model        = "model"
	instructions = "instructions"
	arguments    = "arguments"
	result       = "result"
	failure      = "error"
)

// levels is how many ways there are for two steps to be alike.
const levels = 3

type step struct {
	aep.DiffStep
	// likeness is equal for steps that may be paired, from the strictest level to the loosest.
	likeness [levels]string
	// fields are the same ones, in the same order, for all steps of a kind.
	fields []field
	// acts says that it stands for the use of a tool.
	acts bool
}

type field struct{ name, text string }

func (s *step) shown() *aep.DiffStep {
	if s == nil {
		return nil
	}
	const maxShownBytes = 200
	shown := s.DiffStep
	shown.Text, shown.Error = head(shown.Text, maxShownBytes), head(shown.Error, maxShownBytes)
	return &shown
}

func inputOf(r Run) *step {
	earlier := slices.DeleteFunc(slices.Clone(r.History()), func(m messages.Message) bool { return m.Role == messages.System })
	var lines []string
	for _, m := range earlier {
		lines = append(lines, m.Role+": "+strings.TrimSpace(m.Text+" "+strings.Join(requestsOf(m), " ")))
	}
	return &step{DiffStep: aep.DiffStep{Kind: "input", Text: r.Question}, fields: []field{{history, strings.Join(lines, "\n")}, {"prompt", r.Question}}}
}

func outcomeOf(r Run) *step {
	return &step{
		DiffStep: aep.DiffStep{Kind: "outcome", Name: r.Status, Text: r.Answer, Error: r.Failure},
		fields:   []field{{"status", r.Status}, {failure, r.Failure}, {"answer", transcript.Canonical(r.Answer)}},
	}
}

func stepsOf(r Run) (steps []*step) {
	reportsTools := slices.ContainsFunc(r.Calls, func(c transcript.Call) bool { return c.Kind == facts.KindTool })
	for _, call := range inFixedOrder(r.Calls[:min(len(r.Calls), maxCalls)]) {
		// The runs part where an error began, and not at the handoff that it passed through.
		if call.PassedOn {
			call.Error = ""
		}
		s := &step{DiffStep: aep.DiffStep{ID: call.StepID, Kind: call.Kind, Name: call.Name, Agent: call.Agent, Error: call.Error}}
		if call.Kind == facts.KindModel {
			s.readModel(call, r.Question, reportsTools)
		} else {
			s.readTool(call)
		}
		s.fields = append(s.fields, field{"agent", call.Agent}, field{failure, call.Error})
		steps = append(steps, s)
	}
	return steps
}

// inFixedOrder sorts the tools that ran side by side, since chance decides which of them begins first.
func inFixedOrder(calls []transcript.Call) []transcript.Call {
	calls = slices.Clone(calls)
	for from, to := 0, 1; to <= len(calls); to++ {
		if to == len(calls) || !calls[to].Alongside {
			slices.SortStableFunc(calls[from:to], func(a, b transcript.Call) int {
				return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(transcript.Canonical(a.Arguments), transcript.Canonical(b.Arguments)))
			})
			from = to
		}
	}
	return calls
}

func (s *step) readTool(call transcript.Call) {
	given, named := transcript.Canonical(call.Arguments), call.Kind+" "+call.Name
	s.Text, s.acts, s.likeness = given, true, [levels]string{named + " " + given, named, named}
	s.fields = []field{{arguments, given}, {result, transcript.Canonical(call.Result)}}
	if call.Result == call.Error {
		s.fields[1].text = ""
	}
}

// readModel leaves out what other steps have: the question, the history, and the tools' own arguments and results.
func (s *step) readModel(call transcript.Call, question string, reportsTools bool) {
	var system, prompt, results, reply, tools, requests []string
	for _, m := range call.Input {
		switch {
		case m.Role == messages.System:
			system = append(system, m.Text)
		case m.Role == messages.Assistant:
			prompt, results = nil, nil
		case m.Role == messages.Tool:
			results = append(results, transcript.Canonical(m.Text))
		case strings.TrimSpace(m.Text) != question:
			prompt = append(prompt, m.Text)
		}
	}
	for _, m := range call.Output {
		reply, requests = append(reply, m.Text), append(requests, requestsOf(m)...)
		for _, asked := range m.ToolCalls {
			tools = append(tools, asked.Name)
		}
	}
	lines := func(some []string) string { return strings.TrimSpace(strings.Join(some, "\n")) }
	s.likeness = [levels]string{"model " + cmp.Or(lines(requests), lines(reply)), "model " + lines(tools), "model"}
	s.Text = lines(reply)
	if tools != nil {
		s.Text = strings.TrimSpace("→ " + strings.Join(tools, ", ") + "  " + s.Text)
	}
	if reportsTools {
		requests, results = nil, nil
	}
	s.acts = requests != nil
	s.fields = []field{
		{model, call.Name}, {instructions, lines(system)}, {"prompt", lines(prompt)}, {result, lines(results)},
		{"reply", lines(reply)}, {"tools", strings.Join(tools, ", ")}, {arguments, lines(requests)},
	}
}

func requestsOf(m messages.Message) (requests []string) {
	for _, call := range m.ToolCalls {
		requests = append(requests, call.Name+transcript.Canonical(call.Arguments))
	}
	return requests
}
