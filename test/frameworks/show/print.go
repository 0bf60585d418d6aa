package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

type printer struct{ width int }

// item is a span or a log record, with its resource and scope.
type item struct {
	gjson.Result
	resource gjson.Result
	scope    string
}

func items(bodies []gjson.Result, resources, scopes, list string) []item {
	var all []item
	for _, body := range bodies {
		for _, resource := range body.Get(resources).Array() {
			for _, scope := range resource.Get(scopes).Array() {
				for _, one := range scope.Get(list).Array() {
					all = append(all, item{one, resource.Get("resource"), scope.Get("scope.name").Str})
				}
			}
		}
	}
	return all
}

func (p printer) spans(bodies []gjson.Result) {
	spans := items(bodies, "resourceSpans", "scopeSpans", "spans")
	slices.SortStableFunc(spans, func(a, b item) int {
		return cmp.Compare(a.Get("startTimeUnixNano").Uint(), b.Get("startTimeUnixNano").Uint())
	})
	sent, children := map[string]bool{}, map[string][]item{}
	for _, span := range spans {
		parent := span.Get("parentSpanId").Str
		sent[span.Get("spanId").Str], children[parent] = true, append(children[parent], span)
	}
	for _, span := range spans {
		if parent := span.Get("parentSpanId").Str; !sent[parent] {
			fmt.Printf("trace %s, parent %q\n", span.Get("traceId").Str, parent)
			p.attributes("", span.resource)
			p.span("", span, children)
		}
	}
}

func (p printer) span(indent string, span item, children map[string][]item) {
	id, status := span.Get("spanId").Str, span.Get("status")
	fmt.Printf("%s- %s [%s %s] %s %.*q\n", indent, span.Get("name").Str, span.scope, id,
		status.Get("code").String(), max(p.width, 80), status.Get("message").Str)
	p.attributes(indent, span.Result)
	for _, event := range span.Get("events").Array() {
		fmt.Printf("%s    event %s\n", indent, event.Get("name").Str)
		p.attributes(indent+"  ", event)
	}
	for _, child := range children[id] {
		p.span(indent+"  ", child, children)
	}
}

func (p printer) logs(bodies []gjson.Result) {
	for i, record := range items(bodies, "resourceLogs", "scopeLogs", "logRecords") {
		if i == 0 {
			p.attributes("", record.resource)
		}
		fmt.Printf("log %s [%s, trace %q, span %q] %.*s\n", record.Get("eventName").Str, record.scope,
			record.Get("traceId").Str, record.Get("spanId").Str, p.width, plain(record.Get("body")))
		p.attributes("", record.Result)
	}
}

func (p printer) events(bodies []gjson.Result) {
	for _, event := range bodies {
		if event.Get("specversion").Exists() {
			fmt.Printf("%s %s [%.12s, session %.12s, cause %.12s] %.*s\n", event.Get("type").Str, event.Get("source").Str,
				event.Get("id").Str, event.Get("session_id").Str, event.Get("causation_id").Str, p.width, event.Get("payload").Raw)
		}
	}
}

func (p printer) attributes(indent string, owner gjson.Result) {
	if p.width == 0 {
		return
	}
	for _, attribute := range owner.Get("attributes").Array() {
		fmt.Printf("%s    %s = %.*s\n", indent, attribute.Get("key").Str, p.width, plain(attribute.Get("value")))
	}
}

// plain writes an OTLP value on one line, without the names of its types.
func plain(value gjson.Result) string {
	var parts []string
	if list := value.Get("arrayValue"); list.Exists() {
		for _, element := range list.Get("values").Array() {
			parts = append(parts, plain(element))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	if pairs := value.Get("kvlistValue"); pairs.Exists() {
		for _, pair := range pairs.Get("values").Array() {
			parts = append(parts, pair.Get("key").Str+": "+plain(pair.Get("value")))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return strings.ReplaceAll(value.Get("*Value").String(), "\n", `\n`)
}
