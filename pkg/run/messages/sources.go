package messages

import (
	"cmp"
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/scan"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp/dialect"
)

// Sources are the places where one event may have messages. They share memory with its JSON.
type Sources struct {
	// payload has the members of a native event.
	payload object
	// isSpan is true of a log record too.
	isSpan, isLog bool

	// These are what dialect.Span gives.
	plainOutput             bool
	kind, name              string
	facts                   [dialect.Output + 1]scan.Value
	flattened, events, body scan.Value
}

// Find returns those of a stored event.
func Find(event []byte) *Sources {
	var span dialect.Span
	span.Begin("", "")
	s, json := new(Sources), scan.New(scan.Of(event))
	for name := range json.Members {
		if name != "payload" {
			continue
		}
		for name := range json.Members {
			switch {
			case name == "span" && json.Peek() == '{':
				span.ReadSpan(&json)
				s.isSpan = true
			case name == "log" && json.Peek() == '{':
				span.ReadLog(&json)
				s.isSpan, s.isLog = true, true
			case holdsAttributes(name):
				for name := range json.Members {
					span.Note(name, dialect.JSON(json.Value()))
				}
			default:
				s.payload = append(s.payload, member{name, json.Value()})
			}
		}
	}
	s.take(&span, span.Kind())
	return s
}

// InSpan is Find for a caller that has read the event's span already, and has seen no member beside it that OutranksSpan.
func InSpan(span *dialect.Span, kind string) *Sources {
	s := &Sources{isSpan: true}
	s.take(span, kind)
	return s
}

// OutranksSpan reports whether a member of a payload may give the messages of an event that has a span too.
func OutranksSpan(name string) bool {
	return inputSide.isIn(name) || outputSide.isIn(name) || holdsAttributes(name)
}

// holdsAttributes knows the members in which the AEP SDK's span exporter sends them.
func holdsAttributes(name string) bool { return name == "gen_ai" || name == "attributes" }

func (s *Sources) take(span *dialect.Span, kind string) {
	s.kind, s.name, s.plainOutput = kind, span.Name(), span.PlainOutput()
	s.flattened, s.events, s.body = span.Flattened(), span.Events, span.Body
	for fact := range s.facts {
		s.facts[fact] = span.Get(dialect.Fact(fact)).Stored()
	}
}

// side is the input or the output of a call.
type side struct {
	role            string
	native          string
	ofTool          []string
	messages, plain dialect.Fact
}

var (
	inputSide  = &side{User, "input_messages", []string{"arguments", "args"}, dialect.InputMessages, dialect.Input}
	outputSide = &side{Assistant, "output_messages", []string{"output", "result"}, dialect.OutputMessages, dialect.Output}
)

func (s *side) isIn(member string) bool {
	return member == s.native || slices.Contains(s.ofTool, member)
}

// of returns the likeliest source of one side.
func (s *Sources) of(side *side) conversation {
	if v := s.payload.get(side.native); v != "" {
		return read(v, side.role)
	}
	if v := s.payload.get(side.ofTool...); v != "" && s.payload.get("tool_name", "tool") != "" && s.payload.get("model") == "" {
		return conversation{role: side.role, other: v, isResult: side == outputSide}
	}
	plain := s.facts[side.plain]
	if s.kind == dialect.KindTool && plain != "" {
		return conversation{role: side.role, other: unwrapped(plain, side), isResult: side == outputSide}
	}
	if v := s.facts[side.messages]; v != "" {
		// LiteLLM leaves the calls that a model asked for out of its reply, and flattens them.
		if c := read(v, side.role); side == inputSide || s.flattened == "" || !c.endsEmpty() || unflatten(s.flattened, side.messages) == nil {
			return c
		}
	}
	// OpenInference flattens only the first message of a chain's state.
	if s.kind != dialect.KindChain && s.kind != dialect.KindAgent || plain == "" {
		if entries := unflatten(s.flattened, side.messages); entries != nil {
			return conversation{role: side.role, entries: entries}
		}
	}
	if entries := s.inEvents(side); entries != nil {
		return conversation{role: side.role, entries: entries}
	}
	if s.plainOutput && side == outputSide {
		return conversation{role: side.role, other: plain}
	}
	return read(plain, side.role)
}

func unwrapped(v scan.Value, side *side) scan.Value {
	if side == inputSide {
		return dialect.Arguments(v)
	}
	return dialect.Result(v)
}

// inEvents reads the span events, or the log record, that each hold a message.
func (s *Sources) inEvents(side *side) (entries []entry) {
	add := func(name string, message scan.Value) {
		if role, reply, ok := dialect.MessageIn(name); ok && reply == (side == outputSide) {
			entries = append(entries, entry{json: cmp.Or(message.Get("gen_ai.event.content"), message).Structured(), role: role})
		}
	}
	if s.body != "" {
		add(s.name, s.body)
	}
	for event := range s.events.Items {
		members := parse(event)
		add(members.text("name"), members.get("attributes"))
	}
	// Pydantic AI's first version kept such events in an attribute.
	for event := range s.facts[dialect.MessageEvents].Structured().Items {
		add(event.Get("event.name").Str(), event)
	}
	return entries
}

func (s *Sources) input() []Message {
	all := s.of(inputSide).all()
	instructions := s.facts[dialect.Instructions]
	if instructions == "" || len(all) > 0 && all[0].Role == System {
		return all
	}
	return append(Message{Role: System}.withContent(instructions.Structured(), 0), all...)
}

func (s *Sources) output() []Message {
	all := s.of(outputSide).all()
	apart := Message{
		Role: Assistant, Thinking: dialect.JSON(s.facts[dialect.Thinking]).String(), ToolCalls: toolCalls(s.facts[dialect.ToolCalls].Structured()),
	}
	switch {
	case apart.isEmpty():
	case len(all) == 0:
		all = append(all, apart)
	default:
		all[0].Thinking, all[0].ToolCalls = cmp.Or(all[0].Thinking, apart.Thinking), append(all[0].ToolCalls, apart.ToolCalls...)
	}
	return all
}
