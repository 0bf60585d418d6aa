package frameworks_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/frameworks"
	"github.com/aep-pipeline/aep-pipeline/test/frameworks/internal/otlpjson"
)

// forEach runs a check on every recording, with all that it sent as JSON.
func forEach(t *testing.T, check func(t *testing.T, truth frameworks.Truth, sent string)) {
	eachRecording(t, func(t *testing.T, recording frameworks.Recording) {
		require.NotEmpty(t, recording.Requests)
		var sent strings.Builder
		for _, request := range recording.Requests {
			text, err := otlpjson.Decode(request)
			require.NoError(t, err)
			sent.Write(text)
		}
		check(t, recording.Truth, sent.String())
	})
}

// A test of the server can then trust that what is not listed as missing is there to be found.
func TestTelemetryHoldsEachFactThatIsNotListedAsMissing(t *testing.T) {
	forEach(t, func(t *testing.T, truth frameworks.Truth, sent string) {
		for fact, patterns := range evidence(truth) {
			for _, pattern := range patterns {
				found := regexp.MustCompile(pattern).MatchString(sent)
				assert.True(t, found || !truth.Carries(fact), "%s is not listed as missing, and nothing matches %s", fact, pattern)
			}
		}
	})
}

// These facts are one value each, so unlike the others they cannot be partly there.
func TestWhoseRunItWasIsListedAsMissingOnlyIfItIs(t *testing.T) {
	forEach(t, func(t *testing.T, truth frameworks.Truth, sent string) {
		for fact, value := range map[frameworks.Fact]string{
			frameworks.User: truth.User, frameworks.Conversation: truth.Conversation,
			frameworks.Environment: truth.Environment, frameworks.Release: truth.Release,
		} {
			assert.True(t, truth.Carries(fact) || !strings.Contains(sent, value), "%s is listed as missing, but was sent", fact)
		}
	})
}

func TestRecordingsNameNoMachine(t *testing.T) {
	localPath := regexp.MustCompile(`[^\w/.](/(tmp|root|Users|private|var/folders|opt)/|/home/)[\w./-]*`)
	// The first is the recorder's own neutral name, and the second is what Codex calls a sub-agent.
	allowed := strings.NewReplacer("/home/user", "", "/root/researcher", "")
	forEach(t, func(t *testing.T, _ frameworks.Truth, sent string) {
		assert.Empty(t, localPath.FindAllString(allowed.Replace(sent), 3))
	})
}

// evidence returns, for each fact that is a text or a count, patterns that telemetry with that fact must match.
func evidence(truth frameworks.Truth) map[frameworks.Fact][]string {
	patterns := map[frameworks.Fact][]string{}
	text := func(fact frameworks.Fact, values ...string) {
		for _, value := range values {
			patterns[fact] = append(patterns[fact], regexp.QuoteMeta(value))
		}
	}
	// Providers differ in what their input and output include, so either count will do.
	count := func(fact frameworks.Fact, either, or int64) {
		if either > 0 {
			patterns[fact] = append(patterns[fact], fmt.Sprintf(`[": ](%d|%d)[",}\\]`, either, or))
		}
	}
	text(frameworks.Cause, truth.Cause)
	text(frameworks.Input, truth.Input)
	text(frameworks.Output, truth.Output)
	text(frameworks.User, truth.User)
	text(frameworks.Conversation, truth.Conversation)
	text(frameworks.Environment, truth.Environment)
	text(frameworks.Release, truth.Release)
	text(frameworks.Agents, truth.Agents...)
	for _, call := range truth.ToolCalls {
		text(frameworks.ToolErrors, call.Error)
		if call.HandsTo == "" {
			text(frameworks.ToolCalls, call.Name)
			text(frameworks.ToolResults, call.Result)
			for _, argument := range call.Arguments {
				text(frameworks.ToolArguments, fmt.Sprint(argument))
			}
		}
	}
	for _, call := range truth.ModelCalls {
		u := call.Usage
		text(frameworks.ModelErrors, call.Error)
		text(frameworks.Replies, call.Text, call.Tool)
		count(frameworks.Tokens, u.InputTokens, u.InputTokens-u.CacheReadTokens-u.CacheWriteTokens)
		count(frameworks.Tokens, u.OutputTokens, u.OutputTokens-u.ReasoningTokens)
		count(frameworks.CachedTokens, u.CacheReadTokens, u.CacheReadTokens)
		count(frameworks.CachedTokens, u.CacheWriteTokens, u.CacheWriteTokens)
		count(frameworks.ReasoningTokens, u.ReasoningTokens, u.ReasoningTokens)
	}
	return patterns
}
