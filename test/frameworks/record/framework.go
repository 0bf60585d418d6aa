package main

import (
	"slices"

	"github.com/aep-pipeline/aep-pipeline/test/frameworks"
)

// framework says how the script is played to one app, and what that app's telemetry leaves out.
type framework struct {
	name string
	// also names the scenarios that the app plays beyond the common ones, and except those that it cannot.
	also, except []string
	// delegate is the call that starts a sub-agent, if not researcher(task). transfer is the one that hands over for good.
	delegate, transfer call
	// limit is a part of the error that the app gets at its step limit.
	limit string
	// adapt changes a scenario where the framework's own behaviour calls for it.
	adapt    func(*scenario)
	variants []variant
	gaps     []gap
}

// variant is the app's first scenario once more, with settings that make the framework send another form of telemetry.
type variant struct{ name, settings string }

// gap is something that the telemetry does not carry, in some scenarios or, if none is named, in all.
type gap struct {
	facts  facts
	in     []string
	reason string
}

type facts = []frameworks.Fact

var commonScenarios = []string{
	"sub-agent", "stream", "tool-retry", "model-retry", "tool-crash", "web-crash", "model-400", "step-limit",
}

func (f framework) scenarios() []scenario {
	var played []scenario
	for _, s := range script(f) {
		if !slices.Contains(slices.Concat(commonScenarios, f.also), s.name) || slices.Contains(f.except, s.name) {
			continue
		}
		if f.adapt != nil {
			f.adapt(&s)
		}
		played = append(played, s)
	}
	for _, v := range f.variants {
		s := played[0]
		s.name, s.settings = v.name, v.settings
		played = append(played, s)
	}
	return played
}

func (f framework) missing(s scenario) map[frameworks.Fact]string {
	missing := map[frameworks.Fact]string{}
	for _, g := range f.gaps {
		if len(g.in) > 0 && !slices.Contains(g.in, s.name) {
			continue
		}
		for _, fact := range g.facts {
			missing[fact] = g.reason
		}
	}
	return missing
}

// only returns an adapt function that changes one scenario.
func only(name string, adapt func(*scenario)) func(*scenario) {
	return func(s *scenario) {
		if s.name == name {
			adapt(s)
		}
	}
}

// editTools changes how the model calls the app's own tools.
func editTools(s *scenario, edit func(*call)) {
	for i, t := range s.turns {
		if t.call != nil && !t.call.builtIn {
			// Scenarios share their calls.
			edited := *t.call
			edit(&edited)
			s.turns[i].call = &edited
		}
	}
}
