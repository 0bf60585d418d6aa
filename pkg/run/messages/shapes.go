package messages

import (
	"cmp"
	"strings"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/scan"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp/dialect"
)

// maxDepth is past the wrappers of any framework. Each level is scanned anew, so it bounds the work.
const maxDepth = 8

// conversation is one side of a call, with its messages found but not yet read.
type conversation struct {
	// role is that of a message that names none.
	role         string
	instructions scan.Value
	entries      []entry
	// other is all of it, for when it turns out to be no messages.
	other scan.Value
	// wrapped says that other was found within what a framework put around it.
	wrapped bool
	// isResult says that other is a tool's result, where an empty list is an answer.
	isResult bool
}

// entry is the JSON of a message, or the attributes that it was flattened to.
type entry struct {
	json   scan.Value
	leaves object
	// role is set where the entry is known to be a message.
	role string
}

// read finds the messages in a list, a request, a reply or a graph's state.
func read(v scan.Value, role string) conversation {
	c := conversation{role: role, other: v}
	c.open(v.Structured(), 0)
	return c
}

func (c *conversation) open(v scan.Value, depth int) {
	switch {
	case depth > maxDepth:
	case v.IsArray():
		c.openList(v, depth)
	case v.IsObject():
		c.openObject(v, depth)
	case v.IsString() && depth > 0:
		c.entries = append(c.entries, entry{json: v, role: c.role})
	}
}

func (c *conversation) openList(list scan.Value, depth int) {
	for item := range list.Items {
		c.entries = append(c.entries, entry{json: item})
	}
	if len(c.entries) == 0 {
		return
	}
	switch first := c.entries[0].json; {
	case first.IsArray() && pairRole(first) == "": // a batch of one, as LangChain sends
		c.entries = nil
		c.openList(first, depth+1)
	case first.IsObject() && len(c.entries) == 1 && (first.Get("update") != "" || first.Get("output").IsArray()): // a LangGraph command, or a whole reply
		c.entries = nil
		c.openObject(first, depth+1)
	case isPart(parse(first)):
		c.entries = []entry{{json: list, role: c.role}}
	}
}

// holders are the members under which a request, a reply or a callback has its messages.
var holders = []string{"messages", "contents", "choices", "candidates", "generations", "new_message", "update", "inputs", "outputs"}

func (c *conversation) openObject(v scan.Value, depth int) {
	o := parse(v)
	if o.get("role") != "" {
		c.entries = []entry{{json: v}}
		return
	}
	c.instructions = cmp.Or(o.get("system", "instructions", "system_instruction"), o.get("config").Get("system_instruction"), c.instructions)
	inner := o.get(holders...)
	switch {
	case inner != "":
	case o.get("kwargs") != "" && o.get("args") != "":
		inner = dialect.Arguments(v)
	case c.role == Assistant && o.get("output").IsArray(): // OpenAI's Responses API
		inner, c.instructions = o.get("output"), ""
	case c.role == User && (o.get("prompt") != "" || o.get("input").IsArray()):
		inner = o.get("prompt", "input")
	}
	if inner == "" || inner == v {
		c.entries, c.other, c.wrapped = []entry{{json: v}}, v, depth > 0
		return
	}
	c.open(inner.Structured(), depth+1)
}

func (c conversation) all() (all []Message) {
	if c.role == User && !c.instructions.IsEmpty() {
		all = Message{Role: System}.withContent(cmp.Or(c.instructions.Get("parts"), c.instructions), 0)
	}
	for i := range c.entries {
		some, ok := c.at(i)
		if !ok {
			return c.plain()
		}
		for _, m := range some {
			all = join(all, m)
		}
	}
	if c.entries == nil && all == nil {
		return c.plain()
	}
	return all
}

// join makes one message of a model's turn that came as several items: its thinking, its words and each call.
func join(all []Message, m Message) []Message {
	if len(all) == 0 {
		return append(all, m)
	}
	last := &all[len(all)-1]
	if last.Role != Assistant || m.Role != Assistant || m.Thinking != "" || m.Text != "" && (last.Text != "" || last.ToolCalls != nil) {
		return append(all, m)
	}
	last.Text, last.Images, last.ToolCalls = last.Text+m.Text, append(last.Images, m.Images...), append(last.ToolCalls, m.ToolCalls...)
	return all
}

func (c conversation) plain() []Message {
	if c.other.IsNull() || !c.isResult && (c.other == `"[]"` || c.other == "[]") {
		return nil
	}
	return []Message{{Role: c.role, Text: text(c.other)}}
}

// at reads an entry, which is several messages if it holds the results of tools.
func (c conversation) at(i int) (all []Message, isMessage bool) {
	e := c.entries[i]
	if e.leaves != nil {
		e.json, e.role = scan.Of(appendBranch(nil, e.leaves, 0)), c.role
	}
	if role := pairRole(e.json); role != "" {
		for e.json = range e.json.Items { //nolint:revive // it leaves the last item
		}
		e.role = role
	}
	if !e.json.IsObject() {
		return Message{Role: e.role}.withContent(e.json, 0), e.role != ""
	}
	return message(parse(e.json), e.role, c.role)
}

// roles has the names that senders give to the four roles.
var roles = map[string]string{
	"system": System, "developer": System, "user": User, "human": User,
	"assistant": Assistant, "ai": Assistant, "model": Assistant, "AIMessageChunk": Assistant, "tool": Tool, "function": Tool,
}

// pairRole returns the role of a message in LangChain's short form, ["user", "Hello"].
func pairRole(v scan.Value) string {
	for first := range v.Items {
		return roles[first.Head(len("assistant"))]
	}
	return ""
}

// message reads one of any provider or framework. known is its role if the place that it came from tells.
func message(o object, known, usual string) (all []Message, isMessage bool) {
	o = o.lift("message", "kwargs", "data")
	if content := o.get("content"); content.Get("parts") != "" { // Gemini's
		o = o.lift("content")
	}
	named, kind := o.text("role"), o.text("type")
	content, calls := o.get("parts", "contents", "content", "text"), o.get("tool_calls", "toolCalls")
	if inner := o.get("message"); content == "" && !inner.Structured().IsObject() { // Strands' reply
		content = inner
	}
	m := Message{Role: cmp.Or(roles[named], named, roles[kind], known, usual), ToolCalls: toolCalls(calls)}
	if named == "" && roles[kind] == "" && known == "" {
		// OpenAI's Responses API lists calls, results and thinking beside the messages.
		if _, isItem := partTypes[kind]; isItem {
			m.Role = Assistant
			return m.withParts([]object{o}, 0), true
		}
		if calls == "" && (content == "" || len(o) > 2 && o.get("finish_reason", "generation_info") == "") {
			return nil, false
		}
	}
	m.Thinking = said(o.get("reasoning_content", "reasoning"))
	if call := o.get("function_call"); call.IsObject() {
		m.ToolCalls = append(m.ToolCalls, toolCall(parse(call)))
	}
	if m.Role == Tool {
		m.ToolCallID, m.ToolName = o.text("tool_call_id", "toolCallId", "id"), o.text("name")
	}
	return m.withContent(blocksIn(cmp.Or(content, o.get("refusal"))), 0), true
}

// blocksIn takes a list of blocks out of the text that Strands and others put it in.
func blocksIn(content scan.Value) scan.Value {
	if !strings.HasPrefix(string(content), `"[{`) {
		return content
	}
	list := content.Structured()
	for first := range list.Items {
		if isPart(parse(first)) {
			return list
		}
		break
	}
	return content
}
