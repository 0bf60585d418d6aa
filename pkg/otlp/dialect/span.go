package dialect

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/scan"
)

// Value is an attribute's value.
type Value struct {
	// data is JSON, unless plain is set.
	data  string
	plain bool
}

// Text is the value that is a text, or a number or a boolean spelled as one.
func Text(text string) Value { return Value{text, true} }

// JSON is the value that JSON spells.
func JSON(json scan.Value) Value { return Value{data: string(json)} }

// head returns at least the first n bytes of a text. It takes numbers and booleans too: ids are often sent as such.
func (v Value) head(n int) string {
	json := scan.Value(v.data)
	switch {
	case v.plain:
	case json.IsString():
		return json.Head(n)
	case json.IsObject() || json.IsArray() || json.IsNull():
		return ""
	}
	return v.data
}

// String returns a text, a number or a boolean as text.
func (v Value) String() string { return v.head(len(v.data)) }

// Structured returns the object or array that the value is, or holds as text, and otherwise "".
func (v Value) Structured() scan.Value {
	if v.plain {
		return scan.Held(v.data)
	}
	if json := scan.Value(v.data).Structured(); json.IsObject() || json.IsArray() {
		return json
	}
	return ""
}

// Stored returns a value that was read from a stored event.
func (v Value) Stored() scan.Value { return scan.Value(v.data) }

// saysNothing is true of what is empty or was kept back.
func (v Value) saysNothing() bool {
	const longestEmpty = len(`"__REDACTED__"`)
	if len(v.data) > longestEmpty {
		return false
	}
	text := v.String()
	return text == "" && (v.plain || scan.Value(v.data).IsEmpty()) || IsWithheld(text)
}

// IsWithheld reports whether a text only stands for one that was kept back.
func IsWithheld(text string) bool {
	return text != "" && strings.IndexByte("[<_*", text[0]) >= 0 && slices.Contains(withheld, text)
}

// maxAmount is beyond any real count, cost or time, and keeps sums of them exact.
const maxAmount = 1e12

// amount reads a count or a cost, which senders give as any type that can hold one.
func (v Value) amount() (float64, bool) {
	text := v.String()
	if text == "" {
		return 0, false
	}
	amount := math.NaN()
	if whole, err := strconv.Atoi(text); err == nil {
		amount = float64(whole)
	} else if parsed, err := strconv.ParseFloat(text, 64); err == nil {
		amount = parsed
	}
	if amount >= 0 && amount <= maxAmount {
		return amount, true
	}
	return 0, false
}

// Span gathers what a span or a log record says. It shares memory with what it is given.
type Span struct {
	header
	values [factCount]Value
}

// header is the part of a Span that is cleared for the next one. A value counts only if it has a rank.
type header struct {
	// Root is set if the span has no parent, and StatusError if its status is an error.
	Root, StatusError bool
	StatusMessage     Value
	// Start is needed only if Meaning is to have FirstToken.
	Start Value

	words     *vocabulary
	name      string
	ranks     [factCount]uint16
	class     *class
	classRank uint16

	// event is the name of the span event whose attributes are being noted.
	event                           string
	exceptionType, exceptionMessage Value
	// hasLeaves says that some messages are flattened. flatText and flatCalls say what those of the output have.
	hasLeaves, flatText, flatCalls bool
	// inputApart says that there are input messages in flattened attributes or span events.
	inputApart bool
	mayWait    bool
	stored
}

// Begin starts anew, with the names of an instrumentation scope and of the span.
func (s *Span) Begin(scope, name string) {
	s.header = header{words: vocabularyOf(scope, name), name: name}
}

// Note takes in one of the span's attributes.
func (s *Span) Note(name string, v Value) {
	a, known := s.words.attributes[name]
	if !known {
		if list, path := Flattened(name); list != noFact {
			s.noteLeaf(list, path, v)
		}
		return
	}
	if v.saysNothing() {
		return
	}
	if a.fact != noFact && a.factRank >= s.ranks[a.fact] && !isEmptyMessages(a.fact, v) {
		s.values[a.fact], s.ranks[a.fact] = v, a.factRank
	}
	if a.classes != nil && a.classRank >= s.classRank {
		if c := cmp.Or(a.classes[v.String()], a.classes[whatever]); c != nil {
			s.class, s.classRank = c, a.classRank
		}
	}
}

// isEmptyMessages is true of what ADK puts on a span that has no messages.
func isEmptyMessages(fact Fact, v Value) bool {
	return fact <= ToolCalls && len(v.data) <= len(`"{}"`) && (v.String() == "{}" || v.String() == "[]")
}

func (s *Span) noteLeaf(list Fact, path string, v Value) {
	s.hasLeaves = true
	switch {
	case list != OutputMessages:
		s.inputApart = true
	case strings.Contains(path, "tool_calls.") || strings.Contains(path, "function_call"):
		s.flatCalls = true
	case strings.HasSuffix(path, "finish_reason"):
		s.offer(finishReason, v)
	case strings.HasSuffix(path, "content") || strings.HasSuffix(path, "text"):
		s.flatText = s.flatText || !v.saysNothing()
	}
}

// NoteResource takes in an attribute of the resource, before those of the span.
func (s *Span) NoteResource(name string, v Value) {
	if name == "service.name" {
		s.NoteService(v.String())
		return
	}
	if a := s.words.attributes[name]; a.fact >= conversation && a.fact <= tags {
		s.Note(name, v)
	}
}

// NoteService takes in the resource's service.name.
func (s *Span) NoteService(name string) {
	for _, v := range ofSenders {
		if s.words == common && slices.Contains(v.services, name) {
			s.words = v
		}
	}
}

// NoteEvent takes in a span event, whose attributes go to NoteOfEvent next.
func (s *Span) NoteEvent(name string) {
	s.event, s.inputApart = name, s.inputApart || messageEvents[name] != ""
	if name == exceptionEvent {
		s.exceptionType, s.exceptionMessage = Value{}, Value{}
	}
}

// NoteOfEvent takes in an attribute of the last span event.
func (s *Span) NoteOfEvent(name string, v Value) {
	switch {
	case name == "event.name" && s.words.logsAttempts:
		// Codex's spans say little, and have its log records as events.
		if record := v.String(); record == "codex.api_request" || record == "codex.tool_result" {
			s.event, s.name = record, record
		}
	case s.event == s.name && s.words.logsAttempts:
		s.Note(name, v)
	case name == "exception.type":
		s.exceptionType = v
	case name == "exception.message":
		s.exceptionMessage = v
	case s.event == choiceEvent && name == "finish_reason":
		s.offer(finishReason, v)
	case s.event == choiceEvent && (name == "message" || name == "content"):
		s.offer(Output, v)
	case s.event == "gen_ai.tool.message" && name == "content" && s.class == toolCall:
		s.offer(Input, v)
	case strings.HasPrefix(name, "gen_ai.") || s.event == "tool.output":
		if a := s.words.attributes[name]; a.fact != noFact && a.fact <= Output {
			s.offer(a.fact, v)
		}
	}
}

// offer gives a fact its value, unless an attribute has.
func (s *Span) offer(fact Fact, v Value) {
	if s.ranks[fact] <= 1 && !v.saysNothing() {
		s.values[fact], s.ranks[fact] = v, 1
	}
}

func (s *Span) set(fact Fact, v Value) { s.values[fact], s.ranks[fact] = v, math.MaxUint16 }
func (s *Span) forget(fact Fact)       { s.ranks[fact] = 0 }
func (s *Span) has(fact Fact) bool     { return s.ranks[fact] != 0 }

// Get returns what the span says of a fact.
func (s *Span) Get(fact Fact) Value {
	if !s.has(fact) {
		return Value{}
	}
	return s.values[fact]
}

// text returns the first of the facts that the span has as a text.
func (s *Span) text(choices ...Fact) string {
	for _, choice := range choices {
		if !s.has(choice) {
			continue
		}
		if text := s.values[choice].String(); text != "" {
			return Unquoted(text)
		}
	}
	return ""
}

// Unquoted reads a text that was sent as JSON, as decorators send what a function returned.
func Unquoted(text string) string {
	if len(text) > 2 && text[0] == '"' && text[len(text)-1] == '"' {
		if json := scan.New(scan.Value(text)); len(json.Value()) == len(text) {
			return scan.Value(text).Str()
		}
	}
	return text
}

func (s *Span) duration(fact Fact, unit time.Duration) time.Duration {
	const longest = 366 * 24 * time.Hour
	if n, ok := s.Get(fact).amount(); ok && n*float64(unit) <= float64(longest) {
		return time.Duration(n * float64(unit)).Round(time.Microsecond)
	}
	return 0
}
