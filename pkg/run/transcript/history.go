package transcript

import (
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/scan"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/messages"
)

// key is the same for a message however it was written down.
type key uint64

// keysOf has one for each tool that a message asks for, since a history may split those up and drop the words beside them.
func keysOf(m messages.Message) (keys []key) {
	for _, call := range m.ToolCalls {
		keys = append(keys, key(xxhash.Sum64String(call.Name+"\x00"+Canonical(call.Arguments))))
	}
	if keys == nil {
		keys = append(keys, key(xxhash.Sum64String(m.Role+"\x01"+strings.TrimSpace(m.Text))))
	}
	return keys
}

// Canonical is the same for two texts that differ only in the white space around them, or in how their JSON is spaced, escaped and ordered.
func Canonical(text string) string {
	if scan.Held(text) != "" {
		value := jsontext.Value(text)
		if value.Canonicalize(jsontext.CanonicalizeRawInts(false)) == nil {
			return string(value)
		}
	}
	return strings.TrimSpace(text)
}

// lastReply returns the place of the assistant's last message, or -1.
func lastReply(some []messages.Message) int {
	for i, m := range slices.Backward(some) {
		if m.Role == messages.Assistant {
			return i
		}
	}
	return -1
}

// lastPlace returns where a message last stood in the conversation, or -1.
func (t *Transcript) lastPlace(m messages.Message) int {
	last := -1
	for _, k := range keysOf(m) {
		if places := t.places[k]; places != nil {
			last = max(last, places[len(places)-1])
		}
	}
	return last
}

// addHistory puts down what is new in a model's input. Equal words prove nothing, since a user may say "yes" twice.
// So it goes by place: what follows the assistant's last known message is new, unless it has been put down since that message.
func (t *Transcript) addHistory(call *Call) {
	known, caughtUp := t.knownPart(call.Input)
	// A history that does not reach the last reply is another prompt about the same turn, or one that has been replaced by a summary.
	next, before := t.afterReply, t.count
	if !caughtUp {
		next = min(next, t.count-len(t.turn))
	}
	for i := range t.requests {
		t.requests[i].shown = false
	}
	for i, m := range call.Input {
		if m.Role == messages.System && t.lastPlace(m) < 0 {
			t.add(m, call)
		}
		if m.Role == messages.System || i < known {
			continue
		}
		if m.Role == messages.Tool && t.addShownResult(m, call) {
			continue
		}
		places := t.places[keysOf(m)[0]]
		n, _ := slices.BinarySearch(places, next)
		switch {
		case n < len(places) && places[n] < before: // sent again, as on a retry
			next = places[n] + 1
		case !caughtUp && i < len(call.Input)-1 && len(places) > 0 && places[0] < before: // context that every prompt has
		default:
			t.add(m, call)
		}
	}
}

// knownPart says how many messages at the start of a history are not new, and whether those reach the assistant's last message.
func (t *Transcript) knownPart(history []messages.Message) (known int, caughtUp bool) {
	reply := lastReply(history)
	for i, m := range slices.Backward(history[:reply+1]) {
		switch place := t.lastPlace(m); {
		case place < 0 || m.Role == messages.System:
		case m.Role != messages.Assistant && place < t.afterReply:
			// This has been answered, so what the history has as the reply is that answer, reworded or shortened.
			return reply + 1, true
		default:
			return i + 1, place >= t.afterReply-1
		}
	}
	return 0, false
}

// addShownResult takes a result from a model's input, unless its tool's own step gave it. It reports whether it answers a request.
func (t *Transcript) addShownResult(m messages.Message, from *Call) bool {
	asked := t.requestFor(m.ToolCallID, m.ToolName, "", func(r *request) bool { return !r.shown })
	if asked == nil {
		return false
	}
	asked.shown = true
	switch inTurn := asked.result - (t.count - len(t.turn)); {
	case asked.result < 0:
		t.addResult(asked, m, from)
	case inTurn >= 0 && t.turn[inTurn].Text == "":
		t.turn[inTurn].Text, t.turn[inTurn].Images = m.Text, m.Images
	}
	return true
}
