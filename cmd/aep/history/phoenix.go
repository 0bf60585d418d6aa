package history

import (
	"cmp"
	"errors"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	common "go.opentelemetry.io/proto/slim/otlp/common/v1"
	trace "go.opentelemetry.io/proto/slim/otlp/trace/v1"
)

// phoenixRow is a span as Phoenix's REST API and its JSONL download have it, or a row of its
// data frame, where the context and the attributes are columns such as "context.span_id".
type phoenixRow struct {
	Name, SpanKind, ParentID  string
	Context                   struct{ TraceID, SpanID string }
	TraceID                   string `json:"context.trace_id"`
	SpanID                    string `json:"context.span_id"`
	StartTime, EndTime        instant
	StatusCode, StatusMessage string
	Events                    []struct {
		Name       string
		Timestamp  instant
		Attributes jsontext.Value
	}
}

const spanKindAttribute = "openinference.span.kind"

func phoenixSpan(record []byte) iter.Seq[Entry] {
	var row phoenixRow
	err := decode(record, &row)
	id := cmp.Or(row.Context.SpanID, row.SpanID)
	traceID, traceErr := hexID("trace_id", cmp.Or(row.Context.TraceID, row.TraceID), traceIDBytes)
	spanID, spanErr := hexID("span_id", id, spanIDBytes)
	if err := cmp.Or(err, traceErr, spanErr); err != nil {
		return only(Entry{ID: id, Err: err})
	}
	if row.StartTime == 0 {
		return only(Entry{ID: id, Err: errors.New("the span has no start_time")})
	}
	span := &trace.Span{
		TraceId: traceID, SpanId: spanID, Name: row.Name, StartTimeUnixNano: uint64(row.StartTime), EndTimeUnixNano: uint64(row.EndTime),
		Status: &trace.Status{Code: trace.Status_StatusCode(trace.Status_StatusCode_value["STATUS_CODE_"+row.StatusCode]), Message: row.StatusMessage},
	}
	if row.ParentID != "" {
		if span.ParentSpanId, err = hexID("parent_id", row.ParentID, spanIDBytes); err != nil {
			return only(Entry{ID: id, Err: err})
		}
	}

	var all attributes
	if row.SpanKind != "UNKNOWN" {
		all.text(spanKindAttribute, row.SpanKind)
	}
	for name, v := range members(gjson.ParseBytes(record)) {
		if key, isColumn := strings.CutPrefix(name, "attributes."); isColumn && key != spanKindAttribute {
			all.flatten(key, v)
		} else if name == "attributes" {
			all.flattenMembers("", v)
		}
	}
	span.Attributes = withoutAddedOutput(all)
	for _, e := range row.Events {
		var own attributes
		own.flattenMembers("", parse(e.Attributes))
		span.Events = append(span.Events, &trace.Span_Event{Name: e.Name, TimeUnixNano: uint64(e.Timestamp), Attributes: own})
	}
	return only(export(id, nil, &common.InstrumentationScope{Name: row.scope(all)}, span))
}

// withoutAddedOutput drops the output that Phoenix makes of a GenAI span's response id and model, which would hide the reply.
func withoutAddedOutput(all attributes) attributes {
	output := all.get("output.value")
	if !strings.HasPrefix(output, `{"`) {
		return all
	}
	for name, v := range members(gjson.Parse(output)) {
		if all.get("gen_ai.response."+name) != v.Str || v.Str == "" {
			return all
		}
	}
	return slices.DeleteFunc(all, func(a *common.KeyValue) bool { return a.GetKey() == "output.value" || a.GetKey() == "output.mime_type" })
}

// telltales are the starts of attributes that only one instrumentation sends, by the name of its scope.
var telltales = []struct{ scope, attribute string }{
	{"pydantic-ai", "pydantic_ai."},
	{"gcp.vertex.agent", "gcp.vertex.agent."},
	{"openinference.instrumentation.crewai", "crew_key"},
	{"openinference.instrumentation.crewai", "tool.result_as_answer"},
}

// scope names the instrumentation, where the span shows it. Phoenix keeps
// neither the scope nor the resource, and some frameworks are read by rules of their own.
func (row *phoenixRow) scope(all attributes) string {
	has := func(start string) bool {
		return slices.ContainsFunc(all, func(a *common.KeyValue) bool { return strings.HasPrefix(a.GetKey(), start) })
	}
	for _, t := range telltales {
		if has(t.attribute) {
			return t.scope
		}
	}
	isBareAgent := row.SpanKind == "AGENT" && !slices.ContainsFunc([]string{"agent.", "graph.", "gen_ai.", "input.", "output."}, has)
	switch {
	case all.get("gen_ai.system") == "strands-agents":
		return "strands"
	case isBareAgent, row.SpanKind == "TOOL" && strings.HasPrefix(row.Name, "handoff to "):
		return "openinference.instrumentation.openai_agents"
	}
	return ""
}

// maxKeyBytes ends the flattening of a value that is nested beyond any convention.
const maxKeyBytes = 256

// flatten gives each leaf the dotted name under which it was sent. Phoenix nests them as it stores them.
func (a *attributes) flatten(key string, v gjson.Result) {
	switch {
	case len(key) > maxKeyBytes:
		a.add(key, v)
	case v.IsObject():
		a.flattenMembers(key+".", v)
	case v.IsArray() && v.Get("0").IsObject():
		for i, entry := range v.Array() {
			a.flatten(key+"."+strconv.Itoa(i), entry)
		}
	default:
		a.add(key, v)
	}
}

func (a *attributes) flattenMembers(prefix string, object gjson.Result) {
	for name, v := range members(object) {
		a.flatten(prefix+name, v)
	}
}
