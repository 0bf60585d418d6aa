package messages

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/scan"
)

type partType int

const (
	otherPart partType = iota
	textPart
	thinkingPart
	callPart
	resultPart
	filePart
)

// partTypes has the values of a part's "type".
var partTypes = map[string]partType{
	"text": textPart, "input_text": textPart, "output_text": textPart, "summary_text": textPart, "reasoning_text": textPart, "refusal": textPart,
	"thinking": thinkingPart, "reasoning": thinkingPart, "redacted_thinking": thinkingPart,
	"tool_call": callPart, "tool-call": callPart, "tool_use": callPart, "function_call": callPart, "custom_tool_call": callPart,
	"server_tool_use": callPart, "server_tool_call": callPart, "mcp_tool_use": callPart,
	"tool_call_response": resultPart, "tool-result": resultPart, "tool_result": resultPart, "function_call_output": resultPart,
	"custom_tool_call_output": resultPart, "server_tool_call_response": resultPart, "mcp_tool_result": resultPart,
	"image": filePart, "image_url": filePart, "image-url": filePart, "input_image": filePart,
	"blob": filePart, "binary": filePart, "uri": filePart, "file": filePart,
}

// partKeys has the parts of Bedrock and Gemini, which have no type but one member that is named for it.
var partKeys = map[string]partType{
	"text": textPart, "json": textPart, "reasoningContent": thinkingPart,
	"toolUse": callPart, "function_call": callPart, "functionCall": callPart,
	"toolResult": resultPart, "function_response": resultPart, "functionResponse": resultPart,
	"image": filePart, "document": filePart, "video": filePart,
	"inline_data": filePart, "inlineData": filePart, "file_data": filePart, "fileData": filePart,
}

// identify returns what a part is and what it calls itself, and lifts the members of a keyed one.
func identify(part object) (partType, string, object) {
	part = part.lift("message_content")
	if name := part.text("type"); name != "" {
		return partTypes[name], name, part
	}
	for _, m := range part {
		switch kind, isKey := partKeys[m.name]; {
		case kind == textPart && part.get("thought") == "true":
			return thinkingPart, m.name, part
		case kind == textPart:
			return kind, m.name, part
		case isKey && m.value.IsObject():
			return kind, m.name, parse(m.value)
		}
	}
	return otherPart, "", part
}

// isPart tells a list of parts from a list of messages, or of anything else, by its first entry.
func isPart(first object) bool {
	kind, name, _ := identify(first)
	isItem := name == "function_call" || name == "function_call_output" || name == "reasoning" && first.get("summary") != ""
	return kind != otherPart && !isItem && first.get("role", "message") == ""
}

// withContent returns a message of its own for each tool result in content, and then m with the rest.
func (m Message) withContent(content scan.Value, depth int) []Message {
	if !content.IsArray() || depth > maxDepth {
		m.Text = text(content)
		return []Message{m}
	}
	var parts []object
	for item := range content.Items {
		if !item.IsObject() {
			parts = append(parts, object{{"text", item}})
			continue
		}
		part := parse(item)
		if kind, name, _ := identify(part); kind == otherPart && name == "" {
			part = object{{"text", cmp.Or(part.get("content"), item)}}
		}
		parts = append(parts, part)
	}
	return m.withParts(parts, depth)
}

func (m Message) withParts(parts []object, depth int) (all []Message) {
	var texts, thoughts []string
	for _, part := range parts {
		switch kind, name, part := identify(part); kind {
		case textPart:
			texts = append(texts, part.text("text", "content", "json", "refusal"))
		case thinkingPart:
			thoughts = append(thoughts, thought(part, depth))
		case callPart:
			m.ToolCalls = append(m.ToolCalls, toolCall(part))
		case resultPart:
			all = append(all, result(part, depth))
		case filePart:
			label, image := file(name, part)
			texts = append(texts, label)
			if image != "" {
				m.Images = append(m.Images, image)
			}
		case otherPart:
			texts = append(texts, "["+name+"]")
		}
	}
	m.Text, m.Thinking = strings.Join(texts, "\n"), cmp.Or(strings.TrimSpace(strings.Join(thoughts, "\n")), m.Thinking)
	if len(all) == 0 || !m.isEmpty() {
		all = append(all, m)
	}
	return all
}

// flat reads content that can hold no further messages.
func flat(content scan.Value, depth int) Message {
	all := Message{}.withContent(content, depth+1)
	return all[len(all)-1]
}

func thought(part object, depth int) string {
	part = part.lift("reasoningText")
	if summary := part.get("summary"); !summary.IsEmpty() {
		return flat(summary, depth).Text
	}
	return flat(part.get("thinking", "text", "content", "reasoning"), depth).Text
}

func toolCalls(list scan.Value) (calls []ToolCall) {
	for call := range list.Structured().Items {
		calls = append(calls, toolCall(parse(call)))
	}
	return calls
}

var callIDKeys = []string{"call_id", "tool_call_id", "toolCallId", "tool_use_id", "toolUseId", "id"}

func toolCall(call object) ToolCall {
	call = call.lift("tool_call", "function")
	return ToolCall{ID: call.text(callIDKeys...), Name: call.text("name", "toolName"), Arguments: call.text("arguments", "args", "input")}
}

func result(part object, depth int) Message {
	content := part.get("response", "result", "output", "content")
	if o := parse(content); len(o) == 2 && o.get("type") != "" && o.get("value") != "" { // the AI SDK's
		content = o.get("value")
	}
	m := Message{Text: text(content)}
	for first := range content.Items {
		if isPart(parse(first)) {
			m = flat(content, depth)
		}
		break
	}
	m.Role, m.ToolCallID, m.ToolName = Tool, part.text(callIDKeys...), part.text("name", "toolName")
	return m
}

// Gemini's client writes base64 with the alphabet of URLs.
var toStandardBase64 = strings.NewReplacer("-", "+", "_", "/")

// showable leaves out SVG, which can hold a script, and whatever was cut or masked.
func showable(url string) bool {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="
	head, data, _ := strings.Cut(url, ";base64,")
	isRaster := slices.Contains([]string{"data:image/png", "data:image/jpeg", "data:image/gif", "data:image/webp"}, head)
	return isRaster && data != "" && strings.TrimLeft(data, alphabet) == ""
}

// file returns what stands for a file in a message's text, and its data URL if it is an image that a page can show.
func file(name string, part object) (label, image string) {
	part = part.lift("image_url", "image", "image", "source") // OpenInference has an image in an image
	mediaType := part.text("mime_type", "mimeType", "media_type", "mediaType")
	if format := part.text("format"); name == "image" && format != "" {
		mediaType = "image/" + format
	}
	if modality, _, isType := strings.Cut(mediaType, "/"); isType && modality != "application" && modality != "text" {
		name = modality
	}
	label = "[" + cmp.Or(part.text("modality"), name) + "]"

	image = part.get("url", "uri", "data", "bytes", "base64", "content", "image_url", "image").Str()
	if !strings.HasPrefix(image, "data:") {
		image = "data:" + mediaType + ";base64," + toStandardBase64.Replace(image)
	}
	if !showable(image) {
		return label, ""
	}
	return label, image
}
