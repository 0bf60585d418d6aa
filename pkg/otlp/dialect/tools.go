package dialect

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/scan"
)

// Arguments returns what a function was called with, out of what a decorator or a callback wraps that in.
// Those wrappers change from call to call, and would hide that a tool is called the same way in a loop.
func Arguments(input scan.Value) scan.Value {
	input = input.Structured()
	var args, kwargs, inputs, text scan.Value
	for name, v := range input.Members {
		switch name {
		case "args":
			args = v
		case "kwargs":
			kwargs = v
		case "inputs":
			inputs = v
		case "input_str":
			text = v
		case "tags", "metadata":
		default:
			return input
		}
	}
	switch {
	case !kwargs.IsObject():
		return input
	case !inputs.IsNull():
		return inputs
	case text != "":
		return text.Structured()
	case !args.IsArray():
		return input
	case args.IsEmpty():
		return kwargs
	case kwargs.IsEmpty():
		return cmp.Or(onlyItem(args), args)
	}
	return input
}

func onlyItem(list scan.Value) (only scan.Value) {
	for item := range list.Items {
		if only != "" {
			return ""
		}
		only = item
	}
	return only
}

// Result returns what a function gave back, out of what a framework wraps that in.
func Result(output scan.Value) scan.Value {
	result, _ := unwrapResult(output.Structured())
	return result
}

// failedMessage is the repr of a LangChain ToolMessage with an error, as the AEP SDK sends it.
var failedMessage = regexp.MustCompile(`(?s)^content=['"](.*?)['"] (?:name|id|tool_call_id)=.* status='error'$`)

// ResultText is Result if that is a text, and otherwise "".
func ResultText(output Value) string {
	if json := output.Structured(); json != "" {
		output = JSON(Result(json))
	}
	return told(output)
}

// unwrapResult also reports whether a wrapper marks the result as an error.
func unwrapResult(v scan.Value) (result scan.Value, failed bool) {
	const maxWrappers = 4 // a callback's, around LangChain's two, around a list of blocks
	for range maxWrappers {
		if block := onlyItem(v); block.IsObject() {
			v = cmp.Or(textOfBlock(block), v)
		}
		w := readWrapper(v)
		inner := w.inner()
		if inner == "" {
			break
		}
		v, failed = inner.Structured(), failed || w.failed
	}
	return v, failed
}

// textOfBlock reads a block of Bedrock's, Anthropic's or MCP's.
func textOfBlock(block scan.Value) (text scan.Value) {
	for name, v := range block.Members {
		switch {
		case name == "text" || name == "json":
			text = v.Structured()
		case name != "type" && name != "annotations":
			return ""
		}
	}
	return text
}

type wrapper struct {
	members                                   int
	kind, content, data, kwargs, output, only scan.Value
	isLangChain, answersCall, isMCP, failed   bool
}

func readWrapper(object scan.Value) (w wrapper) {
	for name, v := range object.Members {
		w.members++
		switch name {
		case "type":
			w.kind = v
		case "content":
			w.content = v
		case "data":
			w.data = v
		case "kwargs":
			w.kwargs = v
		case "output", "outputs":
			w.output = v
		case "result":
			w.only = v
		case "lc":
			w.isLangChain = true
		case "tool_call_id", "toolUseId":
			w.answersCall = true
		case "isError", "is_error":
			w.isMCP, w.failed = true, w.failed || v == "true"
		case "status":
			w.failed = w.failed || v == `"error"`
		}
	}
	return w
}

func (w *wrapper) inner() scan.Value {
	switch {
	case w.isLangChain:
		return w.kwargs
	case w.answersCall || w.isMCP:
		return w.content
	case w.members == 2 && w.kind == `"tool"`:
		return w.data
	case w.members == 2 && w.kwargs != "":
		return w.output
	case w.members == 1:
		return w.only
	}
	return ""
}

// ResultError reports whether a tool's result says that the tool failed, and gives its reason. A
// status of "failed" or an "error" among other data is taken to be about that data, such as an order.
func ResultError(output Value) (message string, failed bool) {
	if !strings.Contains(output.data, "rror") && !strings.Contains(output.data, "failed") {
		return "", false
	}
	if strings.Contains(output.data, " status='error'") {
		if match := failedMessage.FindStringSubmatch(output.String()); match != nil {
			return match[1], true
		}
	}
	result, failed := unwrapResult(output.Structured())
	var reason scan.Value
	hints, hasData := false, false
	for name, v := range result.Members {
		switch name {
		case "status":
			failed, hints = failed || v == `"error"`, hints || v == `"failed"`
			hasData = hasData || OutcomeOf(v.Str()) != Failed && v.IsString()
		case "error", "error_message", "errorMessage":
			if !v.IsEmpty() {
				hints, reason = true, v
			}
		case "message", "reason", "detail", "details":
			reason = cmp.Or(reason, v)
		case "success", "ok":
			hasData = hasData || v == "true"
		case "code", "error_code", "error_type", "type":
		default:
			hasData = hasData || !v.IsEmpty()
		}
	}
	if !failed && (!hints || hasData) {
		return "", false
	}
	return ErrorText(cmp.Or(reason, result)), true
}

// ErrorText returns the words of an error that is a text, an object with a message, or anything else.
func ErrorText(v scan.Value) string {
	if v.IsObject() {
		v = cmp.Or(v.Get("message"), v)
	}
	if v.IsString() {
		return told(JSON(v))
	}
	return string(v)
}
