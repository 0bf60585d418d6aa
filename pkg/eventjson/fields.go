// Package eventjson owns what is done with the JSON of one event, short of
// understanding it: picking fields out, and spelling texts and times. Below it are
// searching an event, redacting it, and checking its payload against a schema.
package eventjson

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Fields holds raw JSON: of a repeated key only the last value was validated,
// so an earlier one may be of any type.
type Fields struct {
	ID          jsontext.Value `json:"id"`
	Time        jsontext.Value `json:"time"`
	Source      jsontext.Value `json:"source"`
	Type        jsontext.Value `json:"type"`
	SessionID   jsontext.Value `json:"session_id"`
	TraceID     jsontext.Value `json:"trace_id"`
	CausationID jsontext.Value `json:"causation_id"`
	Role        jsontext.Value `json:"agent_role"`
	Payload     jsontext.Value `json:"payload"`
}

// AsStored are the options under which any stored event can be read.
var AsStored = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Read replaces f with the fields of an event, reusing its memory.
func (f *Fields) Read(event []byte) error {
	for _, v := range [...]*jsontext.Value{&f.ID, &f.Time, &f.Source, &f.Type, &f.SessionID, &f.TraceID, &f.CausationID, &f.Role, &f.Payload} {
		*v = (*v)[:0]
	}
	return json.Unmarshal(event, f, AsStored)
}

// Text decodes a field that is a string. One that is absent or null is "".
func Text(field jsontext.Value) string {
	if field.Kind() != '"' {
		return ""
	}
	text, _ := jsontext.AppendUnquote(nil, field) // half an emoji is reported, and becomes U+FFFD
	return string(text)
}
