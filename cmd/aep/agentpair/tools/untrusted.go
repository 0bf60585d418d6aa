package tools

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	// DefaultPeerContentCap is the contract's.
	DefaultPeerContentCap = 8192
	// nameCap is for section ids and other names.
	nameCap = 256
	// maxDataDepth is well within what the JSON parsers of MCP hosts take.
	maxDataDepth = 32
)

// untrusted marks a peer's text, and cuts it at a number of bytes.
func untrusted(text string, limit int) object {
	if len(text) <= limit {
		return marked(text)
	}
	o := marked(strings.ToValidUTF8(text[:limit], ""))
	o["truncated"], o["original_length"] = true, len(text)
	return o
}

func marked(data any) object { return object{"untrusted": true, "source": "peer", "data": data} }

// untrustedJSON is untrusted for JSON, which stays a value unless that could make a host refuse the whole result.
func untrustedJSON(text []byte, limit int) object {
	var value any
	if len(text) > limit || json.Unmarshal(text, &value) != nil || deeperThan(text, maxDataDepth) {
		return untrusted(string(text), limit)
	}
	return marked(jsontext.Value(text))
}

func deeperThan(text []byte, limit int) bool {
	for decoder := jsontext.NewDecoder(bytes.NewReader(text)); decoder.StackDepth() <= limit; {
		if _, err := decoder.ReadToken(); err != nil {
			return false
		}
	}
	return true
}

var plainName = regexp.MustCompile(`^[\w.:/-]{0,72}$`)

// label is for a name that a peer may have chosen, such as a thread. The contract
// has these as bare strings, which they stay if they are one short word.
func label(name string) any {
	if plainName.MatchString(name) {
		return name
	}
	return untrusted(name, nameCap)
}

func labels(names []string) []any {
	return mapped(names, label)
}

func mapped[From, To any](list []From, convert func(From) To) []To {
	out := make([]To, len(list))
	for i, item := range list {
		out[i] = convert(item)
	}
	return out
}
