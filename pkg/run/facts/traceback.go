package facts

import (
	"strings"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/scan"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp/dialect"
)

// tracebackNames are OpenTelemetry's attribute, and what senders of native events call it.
var tracebackNames = []string{"exception.stacktrace", "traceback", "stack", "stacktrace", "stack_trace"}

// Traceback returns the stack of the last exception that a stored event tells of, or "".
// A sender that has no field for it may have put it into the error's message.
func Traceback(event []byte) string {
	payload := scan.Of(event).Get("payload")
	span, failure := payload.Get("span"), payload.Get("error")
	holders := []scan.Value{payload, failure, payload.Get("log", "attributes"), span.Get("attributes")}
	for spanEvent := range span.Get("events").Items {
		holders = append(holders, spanEvent.Get("attributes"))
	}
	traceback := ""
	for _, message := range []scan.Value{payload.Get("message"), failure, failure.Get("message"), span.Get("status", "message")} {
		if text := message.Str(); dialect.HasTraceback(text) {
			traceback = text
		}
	}
	for _, holder := range holders {
		for _, name := range tracebackNames {
			if text := holder.Get(name).Str(); text != "" && !dialect.IsWithheld(text) {
				traceback = text
			}
		}
	}
	return strings.Clone(strings.TrimSpace(traceback))
}
