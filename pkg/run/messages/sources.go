package messages

import (
	"cmp"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/scan"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp/dialect"
)

// sources are the places where one event may have messages.
type sources struct {
	// payload has the members of a native event.
	payload object
	span    dialect.Span
	// isSpan is true of a log record too.
	isSpan, isLog bool
	kind          string
}

func find(event scan.Value) *sources {
	s, json := new(sources), scan.New(event)
	s.span.Begin("", "")
	for name := range json.Members {
		if name != "payload" {
			continue
		}
		for name := range json.Members {
			switch {
			case name == "span" && json.Peek() == '{':
				s.span.ReadSpan(&json)
				s.isSpan = true
			case name == "log" && json.Peek() == '{':
				s.span.ReadLog(&json)
				s.isSpan, s.isLog = true, true
			case name == "gen_ai" || name == "attributes": // as the AEP SDK's span exporter sends them
				for name := range json.Members {
					s.span.Note(name, dialect.JSON(json.Value()))
				}
			default:
				s.payload = append(s.payload, member{name, json.Value()})
			}
		}
	}
	s.kind = s.span.Kind()
	return s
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

// of returns the likeliest source of one side.
func (s *sources) of(side *side) conversation {
	if v := s.payload.get(side.native); v != "" {
		return read(v, side.role)
	}
	if v := s.payload.get(side.ofTool...); v != "" && s.payload.get("tool_name", "tool") != "" && s.payload.get("model") == "" {
		return conversation{role: side.role, other: v, isResult: side == outputSide}
	}
	plain := s.span.Get(side.plain).Stored()
	if s.kind == dialect.KindTool && plain != "" {
		return conversation{role: side.role, other: unwrapped(plain, side), isResult: side == outputSide}
	}
	if v := s.span.Get(side.messages).Stored(); v != "" {
		// LiteLLM leaves the calls that a model asked for out of its reply, and flattens them.
		if c := read(v, side.role); side == inputSide || !c.endsEmpty() || unflatten(s.span.Attributes, side.messages) == nil {
			return c
		}
	}
	// OpenInference flattens only the first message of a chain's state.
	if s.kind != dialect.KindChain && s.kind != dialect.KindAgent || plain == "" {
		if entries := unflatten(s.span.Attributes, side.messages); entries != nil {
			return conversation{role: side.role, entries: entries}
		}
	}
	if entries := s.inEvents(side); entries != nil {
		return conversation{role: side.role, entries: entries}
	}
	if s.span.PlainOutput() && side == outputSide {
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
func (s *sources) inEvents(side *side) (entries []entry) {
	add := func(name string, message scan.Value) {
		if role, reply, ok := dialect.MessageIn(name); ok && reply == (side == outputSide) {
			entries = append(entries, entry{json: cmp.Or(message.Get("gen_ai.event.content"), message).Structured(), role: role})
		}
	}
	if s.span.Body != "" {
		add(s.span.Name(), s.span.Body)
	}
	for event := range s.span.Events.Items {
		members := parse(event)
		add(members.text("name"), members.get("attributes"))
	}
	// Pydantic AI's first version kept such events in an attribute.
	for event := range s.span.Get(dialect.MessageEvents).Structured().Items {
		add(event.Get("event.name").Str(), event)
	}
	return entries
}

func (s *sources) input() []Message {
	all := s.of(inputSide).all()
	instructions := s.span.Get(dialect.Instructions).Stored()
	if instructions == "" || len(all) > 0 && all[0].Role == System {
		return all
	}
	return append(Message{Role: System}.withContent(instructions.Structured(), 0), all...)
}

func (s *sources) output() []Message {
	all := s.of(outputSide).all()
	apart := Message{
		Role: Assistant, Thinking: s.span.Get(dialect.Thinking).String(), ToolCalls: toolCalls(s.span.Get(dialect.ToolCalls).Structured()),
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
