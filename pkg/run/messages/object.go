package messages

import (
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/scan"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp/dialect"
)

// object is the members of a JSON object, found in one pass.
type object []member

type member struct {
	name  string
	value scan.Value
}

func parse(v scan.Value) object {
	if !v.IsObject() {
		return nil
	}
	return make(object, 0, 4).with(v)
}

func (o object) with(v scan.Value) object {
	for name, value := range v.Members {
		if !value.IsNull() {
			o = append(o, member{name, value})
		}
	}
	return o
}

// get returns the member of the first name that there is. Of two with one name it takes the later.
func (o object) get(names ...string) scan.Value {
	for _, name := range names {
		for _, m := range slices.Backward(o) {
			if m.name == name {
				return m.value
			}
		}
	}
	return ""
}

func (o object) text(names ...string) string { return text(o.get(names...)) }

// lift adds the members of those that only wrap them, such as a tool call's "function".
func (o object) lift(wrappers ...string) object {
	for _, name := range wrappers {
		o = o.with(o.get(name).Structured())
	}
	return o
}

// text is a string itself, and anything else as JSON.
func text(v scan.Value) string {
	switch {
	case v.IsString():
		return v.Str()
	case v.IsNull():
		return ""
	}
	return string(v)
}

// said is text, but "" for what the sender kept back.
func said(v scan.Value) string {
	if s := text(v); !dialect.IsWithheld(s) {
		return s
	}
	return ""
}
