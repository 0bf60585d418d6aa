package facts

import (
	"cmp"
	"math"
	"strings"
	"time"
	"unsafe"

	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
)

const (
	// maxTextBytes cuts names and messages. Ids keep the length that ingest allows.
	maxTextBytes  = 256
	maxGraphItems = 2000
	maxShared     = 4096

	// Amounts past these are mistakes, and would overflow sums.
	maxTokens       = 1e12
	maxUSD          = 1e6
	maxMilliseconds = 366 * 24 * 3600e3
)

// Reader reads events, and lets them share the texts that repeat. The zero value is ready.
type Reader struct{ shared map[string]string }

// Read returns the facts of a stored event. body must not change until they are detached.
func (r *Reader) Read(body []byte, at time.Time, seq int64) Event {
	e := Event{Time: at, Seq: seq, body: body}
	var payload gjson.Result
	var schema string
	// Stored events are valid JSON, so what is not wanted is skipped unchecked and uncopied.
	members(gjson.Parse(unsafe.String(unsafe.SliceData(body), len(body))), func(name string, v gjson.Result) { //nolint:gosec // every text kept is cloned
		switch name {
		case "id":
			e.ID = strings.Clone(v.Str)
		case "causation_id":
			e.Cause = strings.Clone(v.Str)
		case "session_id":
			e.Session = r.id(v)
		case "parent_session_id":
			e.ParentSession = r.id(v)
		case "source":
			e.Source = r.id(v)
		case "type":
			e.Type = aep.Type(r.text(v))
		case "agent_role":
			e.Role = aep.Role(r.text(v))
		case "subject":
			e.Subject = r.text(v)
		case "labels":
			e.Labels = labelHashes(v)
		case "schema":
			schema = v.Str
		case "payload":
			payload = v
		}
	})
	e.Failed = e.Type == aep.TaskFailed || e.Type == aep.ErrorRaised
	r.payload(&e, payload, isSpanSchema(schema))
	return e
}

func (r *Reader) payload(e *Event, payload gjson.Result, spanSchema bool) {
	var tool, message, tokens, cost, arguments, span gjson.Result
	members(payload, func(name string, v gjson.Result) {
		switch name {
		case "kind":
			e.Kind = r.text(v)
		case "duration_ms":
			e.Duration, e.HasDuration = duration(v)
		case "agent_name":
			e.Agent = r.text(v)
		case "tool_name":
			e.Tool = r.text(v)
		case "tool":
			tool = v
		case "task":
			e.Task = r.text(v)
		case "to_agent":
			e.ToAgent = r.text(v)
		case "conversation_id":
			if id := r.id(v); id != "" {
				e.About = &About{Conversation: id}
			}
		case "call_id":
			e.CallID = strings.Clone(eventjson.Clip(v.Str, maxTextBytes))
		case "error":
			e.Error = r.failure(v)
		case "message":
			message = v
		case "policy":
			e.Policy = r.text(v)
		case "action_blocked":
			e.Action = r.text(v)
		case "reason":
			e.Reason = r.text(v)
		case "arguments", "args":
			arguments = v
		case "model":
			e.Model = r.text(v)
		case "usage":
			tokens = v
		case "cost_usd":
			cost = v
		case "workload":
			e.Workload = r.workload(v)
		case "span":
			span = v
		}
	})
	e.Tool = cmp.Or(e.Tool, r.text(tool))
	if e.Failed = e.Failed || e.Error != ""; e.Failed && e.Error == "" {
		e.Error = r.text(message)
	}
	if e.Span = spanSchema && span.IsObject(); e.Span {
		e.HasDuration = e.HasDuration && (e.Duration > 0 || !span.Get("bad_time").Exists())
		if e.Kind == KindTool && !arguments.Exists() {
			arguments = spanArguments(span)
		}
	}
	e.Blocked = e.Type == aep.PolicyBlocked
	e.Failed = e.Failed && !e.Blocked
	e.Arguments = hashArguments(arguments)
	e.Usage = readUsage(e.Model, tokens, cost)
}

// failure reads an error that is a text, an object with a message, or true.
func (r *Reader) failure(v gjson.Result) string {
	switch {
	case v.IsObject() && v.Raw != "{}":
		return r.share(cmp.Or(v.Get("message").Str, v.Raw), maxTextBytes)
	case v.Type == gjson.True:
		return "true"
	}
	return r.text(v)
}

func readUsage(model string, counts, cost gjson.Result) *usage.Line {
	var t usage.Tokens
	members(counts, func(name string, v gjson.Result) {
		n, _ := amount(v, maxTokens)
		switch name {
		case "input_tokens", "prompt_tokens":
			t.Input = int64(n)
		case "output_tokens", "completion_tokens":
			t.Output = int64(n)
		case "cache_read_tokens":
			t.CacheRead = int64(n)
		case "cache_write_tokens":
			t.CacheWrite = int64(n)
		case "reasoning_tokens":
			t.Reasoning = int64(n)
		}
	})
	usd, hasCost := amount(cost, maxUSD)
	if t == (usage.Tokens{}) && usd == 0 {
		return nil
	}
	return &usage.Line{Model: model, Calls: 1, Tokens: t.Whole(), HasCost: hasCost, NanoUSD: int64(math.Round(usd * 1e9))}
}

func (r *Reader) workload(object gjson.Result) *Workload {
	var w Workload
	members(object, func(name string, v gjson.Result) {
		switch name {
		case "id":
			w.ID = r.text(v)
		case "name":
			w.Name = r.text(v)
		case "version":
			w.Version = r.text(v)
		case "logic_id":
			w.LogicID = r.id(v)
		case "run_id":
			w.RunID = r.id(v)
		case "deployment_id":
			w.DeploymentID = r.id(v)
		case "node":
			w.Node = r.node(v)
		case "graph":
			v.Get("nodes").ForEach(func(_, node gjson.Result) bool {
				w.Nodes = append(w.Nodes, r.node(node))
				return len(w.Nodes) < maxGraphItems
			})
			v.Get("edges").ForEach(func(_, edge gjson.Result) bool {
				w.Edges = append(w.Edges, Edge{r.text(edge.Get("source")), r.text(edge.Get("target"))})
				return len(w.Edges) < maxGraphItems
			})
		}
	})
	if w.LogicID == "" && w.RunID == "" {
		return nil
	}
	return new(w)
}

func (r *Reader) node(v gjson.Result) Node {
	return Node{ID: cmp.Or(r.text(v.Get("id")), r.text(v.Get("nodespec_id"))), Name: r.text(v.Get("name")), Role: r.text(v.Get("role"))}
}

// members visits the members of an object, and nothing of any other value.
func members(object gjson.Result, visit func(name string, v gjson.Result)) {
	if object.IsObject() {
		object.ForEach(func(name, v gjson.Result) bool {
			visit(name.Str, v)
			return true
		})
	}
}

func amount(v gjson.Result, most float64) (float64, bool) {
	if v.Type != gjson.Number || v.Num < 0 || v.Num > most {
		return 0, false
	}
	return v.Num, true
}

func (r *Reader) text(v gjson.Result) string { return r.share(v.Str, maxTextBytes) }
func (r *Reader) id(v gjson.Result) string   { return r.share(v.Str, aep.MaxIDBytes) }

// share returns a copy of text that Postgres can hold.
func (r *Reader) share(text string, maxBytes int) string {
	if text == "" {
		return ""
	}
	if len(text) > maxBytes {
		text = eventjson.Clip(text, maxBytes) + "…"
	}
	if known, ok := r.shared[text]; ok {
		return known
	}
	if r.shared == nil || len(r.shared) == maxShared {
		r.shared = map[string]string{}
	}
	text = strings.Clone(strings.ReplaceAll(text, "\x00", "\uFFFD"))
	r.shared[text] = text
	return text
}
