package dialect

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
)

// Outcome is how a step ended.
type Outcome uint8

// The outcomes.
const (
	Done Outcome = iota
	// Steered is an exception that a framework raises only to go elsewhere.
	Steered
	// Interrupted hands over to a person.
	Interrupted
	Failed
	Blocked
)

// OutcomeOf returns what a status such as "failed" says.
func OutcomeOf(status string) Outcome {
	if status == "" {
		return Done
	}
	return outcomes[strings.ToLower(status)]
}

// Ending is an outcome with its error, if it has one.
type Ending struct {
	Outcome Outcome
	// Message has no traceback. Type is the exception's class, without its package.
	Message, Type string
	// Policy is the name of what blocked a step, if that is known.
	Policy string
	// Cancelled says that it failed only by being stopped from outside.
	Cancelled bool
	// InResult says that the message was taken from a tool's result.
	InResult bool
}

// exceptions are the classes that are no failure.
var exceptions = map[string]Outcome{
	// LangGraph
	"GraphInterrupt": Interrupted, "NodeInterrupt": Interrupted, "Interrupt": Interrupted,
	"ParentCommand": Steered, "Command": Steered, "GraphBubbleUp": Steered, "GraphDrained": Steered,
	// Pydantic AI
	"ApprovalRequired": Interrupted, "CallDeferred": Interrupted, "SkipToolExecution": Steered, "SkipModelRequest": Steered,
	// Strands, Google ADK and CrewAI
	"InterruptException": Interrupted, "NodeInterruptedError": Interrupted, "HumanFeedbackPending": Interrupted,
	// LlamaIndex and Temporal
	"WaitingForEvent": Interrupted, "WorkflowDone": Steered, "ContinueAsNewError": Steered, "ContinueAsNew": Steered,
	// Python, when the reader of a stream stops early
	"GeneratorExit": Steered, "StopIteration": Steered, "StopAsyncIteration": Steered,

	// LiteLLM and LangChain. Others are known by guardrailWords.
	"GuardrailRaisedException": Blocked, "BlockedPiiEntityError": Blocked, "ContentPolicyViolationError": Blocked, "PIIDetectionError": Blocked,
}

// cancellations are classes and messages.
var cancellations = []string{"CancelledError", "NodeCancelledError", "AbortError", "Function span cancelled", "Tool execution cancelled"}

// ReadError says what an exception comes to. Either its class or its text may be "".
func ReadError(class, text string) Ending {
	const maxMessageBytes = 4 << 10 // which bounds the work of the patterns
	e := Ending{Message: telling(eventjson.Clip(withoutTraceback(text), maxMessageBytes)), Type: class[strings.LastIndexByte(class, '.')+1:]}
	if e.Type == "Error" && e.Message != "" {
		e.Type = ""
	}
	e.Cancelled = slices.Contains(cancellations, e.Type) || slices.Contains(cancellations, e.Message)
	switch {
	case e.Message == "" || e.Type == "CancelledError": // whose message is about the event loop
		e.Message = e.Type
	case e.Type != "" && e.Message[0] == '\'' && !strings.Contains(e.Message, " "): // as of a KeyError
		e.Message = e.Type + ": " + e.Message
	}
	named := leadingClass(e.Message)
	if e.Type == "" && (strings.HasSuffix(named, "Error") || strings.HasSuffix(named, "Exception")) {
		e.Type = named
	}
	// Only these two are common words too, which a repr alone puts before a bracket.
	if (named == "Command" || named == "Interrupt") && !strings.Contains(e.Message, named+"(") {
		named = ""
	}
	e.Outcome = cmp.Or(exceptions[e.Type], exceptions[named], Failed)
	if e.Outcome == Failed && guardrailWords.MatchString(e.Type+" "+e.Message) {
		e.Outcome = Blocked
	}
	if e.Outcome == Blocked {
		e.Policy = e.Type
		if match := namedGuardrail.FindStringSubmatch(e.Message); match != nil {
			e.Message, e.Policy = match[1], match[2]
		}
	}
	return e
}

var (
	// guardrailWords tell a guardrail that tripped from one that broke.
	guardrailWords = regexp.MustCompile(`(?i)^\w*tripwire|guardrail\w* ?(tripwire|triggered|violat|interven|blocked|validation)|blocked by (a |the )?guardrail`)
	namedGuardrail = regexp.MustCompile(`^(.*): \{['"]guardrail['"]: ?['"]([^'"]+)`)
)

// leadingClass returns the name that a text such as "pkg.Class: why" or "(Class(why),)" begins with.
func leadingClass(text string) string {
	text = strings.TrimLeft(text, "([")
	end := strings.IndexAny(text, ":( ")
	if end < 0 {
		end = len(text)
	} else if text[end] == ' ' {
		return ""
	}
	return text[strings.LastIndexByte(text[:end], '.')+1 : end]
}

// HasTraceback reports whether the text of an error holds a stack, which ReadError leaves out.
func HasTraceback(text string) bool { return withoutTraceback(text) != strings.TrimSpace(text) }

// withoutTraceback cuts off a stack of Python's, JavaScript's or Java's.
func withoutTraceback(text string) string {
	before, stack, found := strings.Cut(text, "Traceback (most recent call last)")
	if found && strings.TrimSpace(before) == "" {
		// Python ends a traceback with the exception, which is the first line after the frames that is not indented.
		_, stack, _ = strings.Cut(stack[max(0, strings.LastIndex(stack, "\n  File ")):], "\n")
		for strings.HasPrefix(stack, " ") {
			_, stack, _ = strings.Cut(stack, "\n")
		}
		return strings.TrimSpace(stack)
	}
	before, _, _ = strings.Cut(before, "\n    at ")
	before, _, _ = strings.Cut(before, "\n\tat ")
	return strings.TrimSpace(before)
}

// quotedReason finds the reason in the JSON, or Python's repr, of an error's details.
var quotedReason = regexp.MustCompile(`['"](message|error)['"]: ?(?:'((?:[^'\\]|\\.)+)'|"((?:[^"\\]|\\.)+)")`)

var unquoter = strings.NewReplacer(`\\`, `\`, `\'`, `'`, `\"`, `"`, `\n`, "\n")

// telling replaces the details that end an error, such as a provider's whole reply, by the reason in them.
func telling(text string) string {
	const maxLayers = 3 // a framework's details, around a client's, around a provider's
	for range maxLayers {
		before, details, found := strings.Cut(text, "{")
		if !found {
			break
		}
		match := quotedReason.FindStringSubmatch(details)
		if match == nil {
			break
		}
		// OpenAI Agents puts the same few words before every error.
		if match[1] == "error" && strings.HasPrefix(before, "Error") && strings.HasSuffix(before, ": ") {
			before = ""
		}
		text = before + unquoter.Replace(match[2]+match[3])
	}
	return strings.TrimSuffix(text, ": None")
}
