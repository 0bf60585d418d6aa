package history

import (
	"cmp"
	"encoding/hex"
	"errors"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	common "go.opentelemetry.io/proto/slim/otlp/common/v1"
	trace "go.opentelemetry.io/proto/slim/otlp/trace/v1"

	"github.com/aep-pipeline/aep-pipeline/pkg/langfuse"
)

// langfuseRow is an observation or a trace. The export to blob storage has its names
// in snake case, and the API and the UI's exports in camel case.
type langfuseRow struct {
	ID, Name                string
	Input, Output, Metadata jsontext.Value
	// These are a trace's, and some exports repeat them for each observation.
	TraceName, UserID, SessionID, Environment, Release, Version string
	Tags, TraceTags                                             jsontext.Value

	// A trace has these. Its lists may be of ids only.
	Timestamp            instant
	Observations, Scores jsontext.Value

	// An observation has these.
	TraceID, ParentObservationID            string
	IsRootObservation                       bool
	Type, Level, StatusMessage              string
	StartTime, EndTime, CompletionStartTime instant
	Model, ProvidedModelName, PromptName    string
	ModelParameters, PromptVersion          jsontext.Value
	UsageDetails, Usage                     jsontext.Value
	CostDetails                             jsontext.Value
	TotalCost, CalculatedTotalCost          jsontext.Value

	// traceInput and traceOutput are set on the one observation that stands for its trace.
	traceInput, traceOutput string
}

// tracePrefix makes the id of the observation that Langfuse 4 has for a trace of the older SDKs.
const tracePrefix = "t-"

func langfuseObservation(record []byte) iter.Seq[Entry] {
	var o langfuseRow
	if err := decode(record, &o); err != nil {
		return only(Entry{ID: o.ID, Err: err})
	}
	// A row of a trace has no end, so it is a mark beside its observations, and not their parent.
	if o.ID == tracePrefix+o.TraceID {
		o.EndTime = cmp.Or(o.EndTime, o.StartTime)
	}
	if o.ParentObservationID == tracePrefix+o.TraceID {
		o.ParentObservationID = ""
	}
	return only(o.convert())
}

// langfuseDownload is the file that the page of a trace gives.
func langfuseDownload(record []byte) iter.Seq[Entry] {
	var file struct {
		Trace                langfuseRow
		Observations, Scores jsontext.Value
	}
	if err := decode(record, &file); err != nil {
		return only(Entry{ID: file.Trace.ID, Err: err})
	}
	file.Trace.Observations = file.Observations
	if file.Scores != nil {
		file.Trace.Scores = file.Scores
	}
	return func(yield func(Entry) bool) { wholeTrace(&file.Trace, yield) }
}

func langfuseTrace(record []byte) iter.Seq[Entry] {
	var t langfuseRow
	if err := decode(record, &t); err != nil {
		return only(Entry{ID: t.ID, Err: err})
	}
	return func(yield func(Entry) bool) { wholeTrace(&t, yield) }
}

// wholeTrace yields a trace with the observations and scores that it holds.
func wholeTrace(t *langfuseRow, yield func(Entry) bool) {
	var all []*langfuseRow
	for raw := range objects(t.Observations) {
		o := &langfuseRow{}
		if err := decode(raw, o); err == nil {
			o.TraceID = cmp.Or(o.TraceID, t.ID)
			all = append(all, o)
		} else if !yield(Entry{ID: o.ID, Err: err}) {
			return
		}
	}
	for _, o := range withRoot(t, all) {
		if !yield(o.convert()) {
			return
		}
	}
	for raw := range objects(t.Scores) {
		if !yield(readScore(raw)) {
			return
		}
	}
}

// withRoot gives what a trace says of itself to its one outermost observation, if that has its
// name, as with the SDKs that are built on OpenTelemetry. Otherwise the trace becomes a span above the rest.
func withRoot(t *langfuseRow, all []*langfuseRow) []*langfuseRow {
	own := tracePrefix + t.ID
	all = slices.DeleteFunc(all, func(o *langfuseRow) bool { return o.ID == own })
	ids, end := map[string]bool{}, t.Timestamp
	for _, o := range all {
		ids[o.ID], end = true, max(end, o.StartTime, o.EndTime)
	}
	tops := slices.DeleteFunc(slices.Clone(all), func(o *langfuseRow) bool { return ids[o.ParentObservationID] })
	if len(tops) == 1 && (t.Name == "" || t.Name == tops[0].Name) {
		root := tops[0]
		root.IsRootObservation, root.traceInput, root.traceOutput = true, asText(parse(t.Input)), asText(parse(t.Output))
		root.UserID, root.SessionID, root.Release, root.TraceTags = t.UserID, t.SessionID, t.Release, t.Tags
		root.Environment, root.Version = cmp.Or(root.Environment, t.Environment), cmp.Or(root.Version, t.Version)
		return all
	}
	root := *t
	root.ID, root.TraceID, root.Type, root.StartTime, root.EndTime = own, t.ID, "SPAN", t.Timestamp, end
	// What a trace's row says of these are sums of its observations.
	root.Level, root.Usage, root.UsageDetails, root.CostDetails, root.TotalCost, root.CalculatedTotalCost = "", nil, nil, nil, nil, nil
	for _, o := range tops {
		o.ParentObservationID = own
	}
	return append(all, &root)
}

// objects yields those of a list.
func objects(list jsontext.Value) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if v := parse(list); v.IsArray() {
			v.ForEach(func(_, entry gjson.Result) bool { return !entry.IsObject() || yield([]byte(entry.Raw)) })
		}
	}
}

// convert makes the span that Langfuse's SDKs would send for an observation.
func (o *langfuseRow) convert() Entry {
	if o.ID == "" || o.TraceID == "" || o.StartTime == 0 {
		return Entry{ID: o.ID, Err: errors.New("an observation needs an id, a trace id and a start time, and a trace an id and a timestamp")}
	}
	span := &trace.Span{
		TraceId: langfuse.TraceID(o.TraceID), SpanId: langfuse.SpanID(o.ID), ParentSpanId: langfuse.SpanID(o.ParentObservationID),
		Name: cmp.Or(o.Name, strings.ToLower(o.Type)), StartTimeUnixNano: uint64(o.StartTime), EndTimeUnixNano: uint64(o.EndTime),
	}
	if o.Type == "EVENT" {
		span.EndTimeUnixNano = span.StartTimeUnixNano
	}
	// Without a status, work that took under a millisecond would pass for unfinished.
	if o.Level == "ERROR" {
		span.Status = &trace.Status{Code: trace.Status_STATUS_CODE_ERROR, Message: o.StatusMessage}
	} else if span.EndTimeUnixNano != 0 {
		span.Status = &trace.Status{Code: trace.Status_STATUS_CODE_OK}
	}

	own := o.attributes()
	if hex.EncodeToString(span.TraceId) != o.TraceID {
		own.text("langfuse.trace.id", o.TraceID)
	}
	if hex.EncodeToString(span.SpanId) != o.ID {
		own.text("langfuse.observation.id", o.ID)
	}
	service, scope := o.restoreMetadata(&own)
	span.Attributes = own
	return export(o.ID, service, scope, span)
}

func (o *langfuseRow) attributes() (a attributes) {
	const observation = "langfuse.observation."
	a.text(observation+"type", strings.ToLower(o.Type))
	if o.Level != "DEFAULT" {
		a.text(observation+"level", o.Level)
	}
	a.text(observation+"status_message", o.StatusMessage)
	input, output := asText(parse(o.Input)), asText(parse(o.Output))
	a.text(observation+"input", input)
	a.text(observation+"output", output)
	if o.traceInput != input {
		a.text("langfuse.trace.input", o.traceInput)
	}
	if o.traceOutput != output {
		a.text("langfuse.trace.output", o.traceOutput)
	}

	a.text(observation+"model.name", cmp.Or(o.Model, o.ProvidedModelName))
	a.text(observation+"model.parameters", filled(o.ModelParameters))
	a.text(observation+"usage_details", cmp.Or(filled(o.UsageDetails), o.olderUsage()))
	a.text(observation+"cost_details", cmp.Or(filled(o.CostDetails), o.olderCost()))
	if o.CompletionStartTime != 0 {
		a.text(observation+"completion_start_time", o.CompletionStartTime.time().Format(time.RFC3339Nano))
	}
	if o.PromptName != "" {
		a.text(observation+"prompt.name", o.PromptName)
		a.add(observation+"prompt.version", parse(o.PromptVersion))
	}

	a.text("langfuse.trace.name", o.TraceName)
	a.text("user.id", o.UserID)
	a.text("session.id", o.SessionID)
	a.text("langfuse.release", o.Release)
	a.text("langfuse.version", o.Version)
	if o.Environment != "default" { // which Langfuse fills in where the SDK sent none
		a.text("langfuse.environment", o.Environment)
	}
	if tags := cmp.Or(filled(o.TraceTags), filled(o.Tags)); tags != "" {
		a.add("langfuse.trace.tags", gjson.Parse(tags))
	}
	if o.IsRootObservation {
		a.add("langfuse.internal.is_app_root", gjson.Parse("true"))
	}
	return a
}

// filled returns an object or a list as JSON, unless it is empty.
func filled(raw jsontext.Value) string {
	v := structured(parse(raw))
	if text := asText(v); v.Type == gjson.JSON && len(text) > len("{}") {
		return text
	}
	return ""
}

// olderUsage is that of Langfuse 2, which may also be of characters or seconds.
func (o *langfuseRow) olderUsage() string {
	usage := parse(o.Usage)
	if unit := usage.Get("unit").Str; unit != "" && unit != "TOKENS" || usage.Get("total").Num == 0 {
		return ""
	}
	return usage.Get("{input,output,total}").Raw
}

func (o *langfuseRow) olderCost() string {
	for _, total := range []gjson.Result{parse(o.TotalCost), parse(o.CalculatedTotalCost)} {
		if total.Float() > 0 {
			return `{"total":` + total.Raw + `}`
		}
	}
	return ""
}

// restoreMetadata adds the user's metadata to a. Langfuse also keeps there the resource, the scope and
// the other attributes of a span that came by OpenTelemetry: as objects, as JSON in strings, or under dotted names.
func (o *langfuseRow) restoreMetadata(a *attributes) (service attributes, scope *common.InstrumentationScope) {
	scope = &common.InstrumentationScope{}
	taken := map[string]bool{}
	for _, attribute := range *a {
		taken[attribute.Key] = true
	}
	restore := func(part, name string, v gjson.Result) {
		switch {
		case part == "resourceAttributes":
			service.add(name, v)
		case part == "attributes" && !taken[name]:
			a.add(name, v)
		case part == "scope" && name == "name":
			scope.Name = v.Str
		case part == "scope" && name == "version":
			scope.Version = v.Str
		}
	}
	metadata := structured(parse(o.Metadata))
	if !metadata.IsObject() {
		a.text("langfuse.observation.metadata", asText(metadata))
	}
	for name, v := range members(metadata) {
		part, rest, dotted := strings.Cut(name, ".")
		isPart := part == "resourceAttributes" || part == "attributes" || part == "scope"
		switch object := structured(v); {
		case isPart && dotted:
			restore(part, rest, v)
		case isPart && object.IsObject():
			for name, v := range members(object) {
				restore(part, name, v)
			}
		default:
			key := "langfuse.observation.metadata." + name
			taken[key] = true
			a.add(key, v)
		}
	}
	return service, scope
}
