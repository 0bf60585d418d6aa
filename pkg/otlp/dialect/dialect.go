// Package dialect owns what one span or log record means, whichever framework sent it.
//
// Every attribute name is in table.go. A Span gathers what the table knows of, from a request as
// it is taken in or from a stored event (stored.go), and meaning.go says what that comes to, with mend.go
// for what a sender says in no attribute.
// The rules of errors.go and tools.go hold for native events too.
package dialect

import (
	"maps"
	"strings"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// The kinds of step.
const (
	KindAgent     = "agent"
	KindChain     = "chain"
	KindModel     = "model"
	KindTool      = "tool"
	KindHandoff   = "handoff"
	KindRetrieval = "retrieval"
	KindMemory    = "memory"
	KindGuardrail = "guardrail"
	KindOther     = "other"
)

// class is what a span is. One without types takes them from its place in the trace.
type class struct {
	kind       string
	ok, failed aep.Type
	// waits is set for a span that does no work of its own.
	waits bool
	// groups is set for an agent's span that is a graph, a crew or a whole request rather than one agent.
	groups bool
	// part is set for a piece of a tool call, which says how the whole went.
	part bool
}

var (
	agent       = &class{kind: KindAgent, ok: aep.TaskCompleted, failed: aep.TaskFailed}
	group       = &class{kind: KindAgent, ok: aep.TaskCompleted, failed: aep.TaskFailed, groups: true}
	modelCall   = &class{kind: KindModel, ok: aep.ToolResult, failed: aep.ToolResult}
	toolCall    = &class{kind: KindTool, ok: aep.ToolResult, failed: aep.ToolResult}
	handoff     = &class{kind: KindHandoff, ok: aep.HandoffCompleted, failed: aep.HandoffCompleted}
	retrieval   = &class{kind: KindRetrieval, ok: aep.MemoryRead, failed: aep.MemoryRead}
	memoryRead  = &class{kind: KindMemory, ok: aep.MemoryRead, failed: aep.MemoryRead}
	memoryWrite = &class{kind: KindMemory, ok: aep.MemoryWrite, failed: aep.MemoryWrite}
	preparation = &class{kind: KindOther, ok: aep.TaskUpdated, failed: aep.ErrorRaised}
	chain       = &class{kind: KindChain}
	guardrail   = &class{kind: KindGuardrail}
	waiting     = &class{kind: KindOther, waits: true}
	permission  = &class{kind: KindOther, waits: true, part: true}
	execution   = &class{kind: KindOther, part: true}
	refusal     = &class{kind: KindTool, part: true}
	// request is the record of a model call's request, where another has its reply.
	request = &class{kind: KindOther}
	other   = &class{kind: KindOther}
	unknown = &class{kind: KindOther}
	// A Codon run has no span of its own, so its nodes say how it went.
	workloadNode  = &class{kind: KindChain, ok: aep.TaskCompleted, failed: aep.TaskFailed}
	workloadGraph = &class{kind: KindOther, ok: aep.TaskCreated, failed: aep.ErrorRaised}
)

// Fact is something that a span can say, in any dialect.
type Fact uint8

// The facts. Those that are exported are read as they are, and the rest through Meaning.
const (
	noFact Fact = iota

	InputMessages
	OutputMessages
	MessageEvents // a list of what others send as span events
	Instructions
	Thinking
	ToolCalls // that a model asked for, where they are apart from its messages
	Input     // of any shape: a tool's arguments, or an agent's question or state
	Output

	agentName
	entityName // of the agent, the tool or the guardrail, whichever the span is
	agentID    // of the sub-agent that a log record is from
	details    // which only the sender's own mend reads
	appRoot
	toolName
	toAgent
	callID
	model
	provider
	responseID
	finishReason
	firstTokenSeconds
	firstTokenMilliseconds
	firstTokenTime
	milliseconds // that a step took, on a log record

	inputTokens
	outputTokens
	totalTokens
	cacheRead
	cacheWrite
	cacheWrite1h
	reasoning
	usageObject
	usageDetails
	inputDetails
	outputDetails
	cost
	inputCost
	outputCost
	costObject

	outcome // a word that outcomes knows
	success
	blocked
	httpStatus
	errorMessage
	errorType
	deferral // the class of an exception that only steered the framework

	conversation
	session
	user
	environment
	release
	tags
	metadata
	graphNode  // that the span ran in
	graphAgent // likewise

	WorkloadID
	WorkloadName
	WorkloadVersion
	LogicID
	RunID
	DeploymentID
	NodeID
	NodeName
	NodeRole
	Graph
	factCount
)

// dialect is one family of attribute names. Where a span has several for one
// thing, the first counts, across dialects too: they are never added up.
type dialect struct {
	// senders are the starts of scope or span names. A dialect that has them holds for those
	// alone, and for them before any other. Its names are ones that anybody might use.
	senders []string
	// services are the names by which such a sender is known too.
	services    []string
	classifiers []classifier
	// names classifies the spans that no attribute does, and the log records that stand for a step.
	names map[string]*class
	facts map[Fact][]string
	// metadataUnder are the prefixes of attributes that hold the user's own metadata.
	metadataUnder []string

	// fallback is the class of a sender's other spans, and agent the name of its main agent.
	fallback *class
	agent    string
	// cacheApart is set if input tokens leave out the cached ones, under the sender's own name for them.
	cacheApart bool
	// logsAttempts is set if each attempt at a request has a record, and not only the last.
	logsAttempts bool
	// mend makes sense of what the sender says in no attribute.
	mend func(*Span)
}

// classifier reads a span's class from the value of an attribute.
type classifier struct {
	attribute string
	classes   map[string]*class
}

// whatever stands for every value of an attribute.
const whatever = "*"

// attribute is what a name says. A higher rank wins.
type attribute struct {
	fact                Fact
	factRank, classRank uint16
	classes             map[string]*class
}

// vocabulary is the table as it holds for some senders.
type vocabulary struct {
	*dialect
	attributes map[string]attribute
}

var common, ofSenders = index()

// The names of all senders rank from commonRank down, and a sender's own from senderRank.
const commonRank, senderRank = 1 << 14, 1 << 15

func index() (common *vocabulary, ofSenders []*vocabulary) {
	common = &vocabulary{&dialect{}, map[string]attribute{}}
	rank := uint16(commonRank)
	for i := range table {
		if table[i].senders == nil {
			rank = common.learn(&table[i], rank)
		}
	}
	for i := range table {
		if table[i].senders != nil {
			own := &vocabulary{&table[i], maps.Clone(common.attributes)}
			own.learn(&table[i], senderRank)
			ofSenders = append(ofSenders, own)
		}
	}
	return common, ofSenders
}

// learn gives a dialect's names falling ranks, and returns the next.
func (v *vocabulary) learn(d *dialect, rank uint16) uint16 {
	add := func(fact Fact, name string) {
		a := v.attributes[name]
		a.fact, a.factRank = fact, rank
		v.attributes[name] = a
		rank--
	}
	for _, c := range d.classifiers {
		a := v.attributes[c.attribute]
		a.classes, a.classRank = c.classes, rank
		v.attributes[c.attribute] = a
		rank--
	}
	for fact, names := range d.facts {
		for _, name := range names {
			add(fact, name)
		}
	}
	for _, prefix := range d.metadataUnder {
		for _, key := range metadataKeys {
			add(key.fact, prefix+key.name)
		}
	}
	return rank
}

func vocabularyOf(scope, name string) *vocabulary {
	for _, v := range ofSenders {
		for _, sender := range v.senders {
			if startsWith(scope, sender) || startsWith(name, sender) {
				return v
			}
		}
	}
	return common
}

// startsWith rules out most texts by their first byte, without a call.
func startsWith(text, start string) bool {
	return text != "" && text[0] == start[0] && strings.HasPrefix(text, start)
}

// Names returns the attributes that say one of some facts, for any sender.
func Names(facts ...Fact) (names []string) {
	for i := range table {
		for _, fact := range facts {
			names = append(names, table[i].facts[fact]...)
		}
	}
	return names
}

// Knows reports whether a span's class or any of its facts may come from an attribute.
func Knows(name string) bool {
	_, known := common.attributes[name]
	for _, v := range ofSenders {
		_, own := v.attributes[name]
		known = known || own
	}
	return known
}

// Flattened returns the list that an attribute is one leaf of, or 0, and the leaf's path in it.
func Flattened(name string) (list Fact, path string) {
	for _, f := range flattened {
		if path, ok := strings.CutPrefix(name, f.name); ok && path != "" && path[0] >= '0' && path[0] <= '9' {
			return f.fact, path
		}
	}
	return noFact, ""
}
