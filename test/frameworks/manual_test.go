package frameworks_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	fact "github.com/aep-pipeline/aep-pipeline/test/frameworks"
)

const manualFile = "../../docs/frameworks.md"

// titles are the frameworks' names in the manual, in its order.
var titles = []struct{ app, title string }{
	{"pydantic-ai", "Pydantic AI"},
	{"openai-agents", "OpenAI Agents SDK"},
	{"langgraph", "LangGraph"},
	{"vercel-ai-7", "Vercel AI SDK 7"},
	{"vercel-ai-6", "Vercel AI SDK 6"},
	{"google-adk", "Google ADK"},
	{"strands", "Strands Agents"},
	{"crewai", "CrewAI"},
	{"langfuse", "Langfuse"},
	{"openllmetry-langgraph", "OpenLLMetry with LangGraph"},
	{"openllmetry-anthropic", "OpenLLMetry with Anthropic"},
	{"otel-openai", "OpenAI client"},
	{"litellm", "LiteLLM"},
	{"aep-sdk", "AEP SDK"},
	{"claude-code", "Claude Code"},
	{"codex", "Codex"},
}

// A request that is retried has a column to itself, since few frameworks show it and it would mark the others.
const retryScenario = "model-retry"

var columns = []struct {
	title string
	facts []fact.Fact
}{
	{"Status, cause", []fact.Fact{fact.OneTrace, fact.Status, fact.Cause, fact.Blocks}},
	{"Failures", []fact.Fact{fact.Failures, fact.ModelErrors, fact.ToolErrors}},
	{"Agents", []fact.Fact{fact.Agents, fact.Handoffs}},
	{"Tools", []fact.Fact{fact.ToolCalls, fact.ToolArguments, fact.ToolResults}},
	{"Messages", []fact.Fact{fact.Input, fact.Output, fact.Replies}},
	{"Tokens, cost", []fact.Fact{fact.ModelCalls, fact.Tokens, fact.CachedTokens, fact.ReasoningTokens, fact.Cost}},
	{"User, conversation", []fact.Fact{fact.User, fact.Conversation}},
	{"Environment, release", []fact.Fact{fact.Environment, fact.Release}},
}

func TestManualShowsTheCodeThatTheAppsRun(t *testing.T) {
	recipes := []string{"apps/telemetry.sh", "apps/tracing.py", "apps/tracing.ts", "apps/turn.py", "apps/openllmetry.py"}
	own, err := filepath.Glob("apps/*/telemetry.*")
	require.NoError(t, err)
	var run, shown []string
	for _, file := range append(recipes, own...) {
		run = append(run, read(t, file))
	}
	for _, block := range regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllStringSubmatch(read(t, manualFile), -1) {
		shown = append(shown, block[1])
	}
	assert.ElementsMatch(t, run, shown)
}

func TestManualInstallsPackagesThatTheAppsHave(t *testing.T) {
	install := regexp.MustCompile("`(pip|npm) install ([^`]*)`")
	manifests := map[string]string{"pip": "requirements.in", "npm": "package.json"}
	version := regexp.MustCompile(`@\d+$`)
	for _, f := range titles {
		_, section, found := strings.Cut(read(t, manualFile), "## "+f.title+"\n")
		require.True(t, found, "the manual has no section for %s", f.title)
		section, _, _ = strings.Cut(section, "\n## ")
		for _, command := range install.FindAllStringSubmatch(section, -1) {
			for name := range strings.FieldsSeq(strings.ReplaceAll(command[2], "'", "")) {
				assert.Contains(t, read(t, filepath.Join("apps", f.app, manifests[command[1]])), version.ReplaceAllString(name, ""), f.title)
			}
		}
	}
}

func TestManualSaysWhatEachFrameworkYields(t *testing.T) {
	recordings, err := fact.All()
	require.NoError(t, err)
	truths, retries := map[string][]fact.Truth{}, map[string]fact.Truth{}
	for _, recording := range recordings {
		if recording.Scenario == retryScenario {
			retries[recording.Framework] = recording.Truth
		} else if recording.Truth.Settings == "" {
			truths[recording.Framework] = append(truths[recording.Framework], recording.Truth)
		}
	}
	require.Len(t, titles, len(truths))

	header := []string{""}
	for _, column := range columns {
		header = append(header, column.title)
	}
	header = append(header, "Retries")
	yields := []string{row(header...), strings.Repeat("|---", len(header)) + "|\n"}
	gaps := []string{row("", "What is left out"), "|---|---|\n"}
	for _, f := range titles {
		cells := []string{fmt.Sprintf("[%s](#%s)", f.title, strings.ReplaceAll(strings.ToLower(f.title), " ", "-"))}
		for _, column := range columns {
			cells = append(cells, mark(truths[f.app], column.facts...))
		}
		cells = append(cells, mark([]fact.Truth{retries[f.app]}, fact.Failures))
		yields = append(yields, row(cells...))
		if reasons := reasons(truths[f.app]); reasons != "" {
			gaps = append(gaps, row(f.title, reasons))
		}
	}
	manual := read(t, manualFile)
	for _, table := range []string{strings.Join(yields, ""), strings.Join(gaps, "")} {
		assert.True(t, strings.Contains(manual, "\n\n"+table+"\n"), "the manual should have this table:\n%s", table)
	}
}

// mark says whether all the recordings carry all the facts, some do, or none carries any.
func mark(truths []fact.Truth, facts ...fact.Fact) string {
	missing := 0
	for _, truth := range truths {
		for _, f := range facts {
			if !truth.Carries(f) {
				missing++
			}
		}
	}
	switch missing {
	case 0:
		return "yes"
	case len(truths) * len(facts):
		return "no"
	default:
		return "partly"
	}
}

func reasons(truths []fact.Truth) string {
	var all []string
	for _, truth := range truths {
		all = slices.AppendSeq(all, maps.Values(truth.Missing))
	}
	slices.Sort(all)
	return strings.Join(slices.Compact(all), " ")
}

func row(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

func read(t *testing.T, file string) string {
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	return string(text)
}
