package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp"
)

// leadingKeys are the payload keys that say most, in the order they are shown.
var leadingKeys = []string{
	"tool_name", "tool", "model", "to_agent", "task", "goal", "policy", "action_blocked", "key",
	"error", "message", "reason", "status", "arguments", "output", "result",
}

// gist is an event's payload on one line, with the telling parts first.
func gist(event aep.Event) string {
	if text, ok := modelCallGist(event); ok {
		return text
	}
	var members map[string]jsontext.Value
	_ = json.Unmarshal(event.Payload, &members, eventjson.AsStored)
	delete(members, "$schema")
	var parts []string
	for _, key := range slices.Concat(leadingKeys, slices.Sorted(maps.Keys(members))) {
		value, ok := members[key]
		if !ok {
			continue
		}
		delete(members, key)
		switch {
		case value.Kind() != '"':
			parts = append(parts, key+"="+string(value))
		case len(parts) == 0 && slices.Contains(leadingKeys, key):
			parts = append(parts, eventjson.Text(value))
		default:
			parts = append(parts, key+"="+eventjson.Text(value))
		}
	}
	if len(parts) == 0 {
		return event.Subject
	}
	return strings.Join(parts, "  ")
}

func modelCallGist(event aep.Event) (string, bool) {
	var call struct {
		Model string `json:"model"`
		Usage struct {
			Input  int `json:"input_tokens"`
			Output int `json:"output_tokens"`
		} `json:"usage"`
		Answers []struct {
			Content string `json:"content"`
		} `json:"output_messages"`
	}
	if event.Schema != otlp.SchemaModelCall || json.Unmarshal(event.Payload, &call, eventjson.AsStored) != nil || len(call.Answers) == 0 {
		return "", false
	}
	return fmt.Sprintf("%s  %s in, %s out  %s", call.Model, terminal.Count(call.Usage.Input, "token"), terminal.Number(call.Usage.Output), call.Answers[0].Content), true
}

// printLive prints an event that stands among those of other sessions.
func (a *app) printLive(event aep.Event) {
	if !a.out.IsTerminal() {
		a.out.Table().Row(plain(event.Time), showType(event.Type), plain(event.ID),
			plain(event.SessionID), plain(event.Source), plain(string(event.Payload)))
		return
	}
	agent := strings.TrimPrefix(event.Source, "agent://")
	a.out.Line(a.showTime(event.Time, clockLayout), plain("  "), bold(agent).Pad(16), plain(" "),
		showType(event.Type).Pad(typeWidth), plain("  "), plain(gist(event)))
}
