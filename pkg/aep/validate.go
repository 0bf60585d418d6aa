package aep

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	problemNotObject = "/ must be object"
	problemEmpty     = "must NOT have fewer than 1 characters"
)

var requiredFields = [...]field{
	fieldSpecVersion, fieldID, fieldTime, fieldSource, fieldType, fieldSessionID, fieldTraceID, fieldPayload,
}

// check returns the fields that are good and notes a problem for each other.
func (e *envelope) check() (p Parsed) {
	for _, f := range requiredFields {
		if e.values[f] == nil {
			e.problems = append(e.problems, "/ must have required property '"+fieldNames[f]+"'")
		}
	}
	if version, ok := e.text(fieldSpecVersion); ok && string(version) != SpecVersion {
		e.fail(fieldSpecVersion, `must match pattern "^0\.2\.0$"`)
	}
	id := e.id(fieldID)
	timeText := e.id(fieldTime)
	p.TimeText = string(timeText)
	if timeText != nil {
		e.checkTime(&p.Header)
	}
	source := e.id(fieldSource)
	typeName, ok := e.text(fieldType)
	if ok && len(typeName) == 0 {
		e.fail(fieldType, problemEmpty)
	}
	session := e.id(fieldSessionID)
	trace := e.id(fieldTraceID)
	parent := e.id(fieldParentSessionID)
	p.Role = e.role()
	e.has(fieldSubject, '"')
	e.id(fieldCausationID)
	key := e.id(fieldIdempotencyKey)
	e.has(fieldSchema, '"')
	e.has(fieldContentType, '"')
	if e.has(fieldSignature, '{') {
		p.Signature = e.values[fieldSignature]
	}
	e.has(fieldTenant, '"')
	if e.has(fieldLabels, '{') && e.oddLabel {
		e.checkLabels()
	}
	e.has(fieldExtensions, '{')
	if e.has(fieldPayload, '{') {
		p.Payload, p.PayloadSchema = e.values[fieldPayload], e.schemaRef()
	}
	p.Type = named(Types, typeName)
	if p.Type == "" {
		p.Type = Type(Echo(string(typeName)))
		e.problems = append(e.problems, unknownType(e.values[fieldType]))
	}

	// One allocation holds all the ids.
	ids := string(id) + string(source) + string(session) + string(parent) + string(trace) + string(key)
	next := func(text []byte) (s string) {
		s, ids = ids[:len(text)], ids[len(text):]
		return s
	}
	p.ID, p.Source, p.SessionID = next(id), next(source), next(session)
	p.ParentSessionID, p.TraceID, p.IdempotencyKey = next(parent), next(trace), next(key)
	return p
}

func (e *envelope) fail(f field, problem string) {
	e.problems = append(e.problems, "/"+fieldNames[f]+" "+problem)
}

func (f field) required() bool { return slices.Contains(requiredFields[:], f) }

// has reports whether f is present as a string or object, whichever kind says.
// To be present as something else is a problem.
func (e *envelope) has(f field, kind jsontext.Kind) bool {
	switch value := e.values[f]; {
	case value == nil:
	case value[0] == byte(kind):
		return true
	case value[0] == 'n' && !f.required():
	case kind == '{':
		e.fail(f, "must be object")
	default:
		e.fail(f, "must be string")
	}
	return false
}

func (e *envelope) text(f field) ([]byte, bool) {
	if !e.has(f, '"') {
		return nil, false
	}
	return unquote(e.values[f]), true
}

// id returns the text of a field that is stored as a key, or nil if it is
// absent or cannot be one.
func (e *envelope) id(f field) []byte {
	text, ok := e.text(f)
	if !ok {
		return nil
	}
	before := len(e.problems)
	if len(text) == 0 && f != fieldTime && f.required() {
		e.fail(f, problemEmpty)
	}
	if len(text) > MaxIDBytes {
		e.fail(f, fmt.Sprintf("must NOT have more than %d bytes", MaxIDBytes))
	}
	if bytes.IndexByte(text, 0) >= 0 {
		e.fail(f, `must NOT contain NUL (\u0000)`)
	}
	if !utf8.Valid(text) {
		e.fail(f, "must NOT contain an unpaired surrogate (half of a character)")
	}
	if len(e.problems) > before {
		return nil
	}
	return text
}

func (e *envelope) checkTime(h *Header) {
	var err error
	h.Time, err = ParseTime(h.TimeText)
	if err != nil {
		h.TimeText = ""
		e.fail(fieldTime, `must match format "date-time"`)
	}
	if errors.Is(err, errTimeZone) {
		e.fail(fieldTime, "zone is missing: add Z for UTC, or an offset such as +02:00")
	}
}

func (e *envelope) role() Role {
	name, _ := e.text(fieldAgentRole)
	role := named(Roles, name)
	if value := e.values[fieldAgentRole]; role == "" && value != nil && value.Kind() != 'n' {
		e.fail(fieldAgentRole, "must be equal to one of the allowed values")
	}
	return role
}

func (e *envelope) checkLabels() {
	bad := map[string]bool{}
	r := newReader(e.values[fieldLabels])
	r.object(func(name []byte) {
		if value := r.value(); value.Kind() == '"' {
			delete(bad, string(name))
		} else {
			bad[string(name)] = true
		}
	})
	_ = r.finish() // the first reading reports any fault

	names := slices.Sorted(maps.Keys(bad))
	for _, name := range names[:min(len(names), MaxProblems)] {
		e.problems = append(e.problems, EchoPointer("labels", name)+" must be string")
	}
	if len(names) > MaxProblems {
		e.fail(fieldLabels, fmt.Sprintf("has %d more values that must be string", len(names)-MaxProblems))
	}
}

func (e *envelope) schemaRef() string {
	switch {
	case e.payloadSchema.Kind() == '"':
		return string(unquote(e.payloadSchema))
	case e.payloadSchema != nil && e.payloadSchema.Kind() != 'n':
		e.problems = append(e.problems, "/payload/$schema must be string")
	}
	return ""
}

func unknownType(value jsontext.Value) string {
	return "type must be one of core v0.2 types; received '" + echoValue(value) + "'"
}

// echoValue shows a string as its text, anything else as its JSON, and a missing
// value as the protocol's messages do.
func echoValue(value jsontext.Value) string {
	switch {
	case value == nil:
		return "undefined"
	case value.Kind() == '"':
		return Echo(string(unquote(value)))
	default:
		return Echo(string(value))
	}
}

// named returns the entry of known that name spells, or "".
func named[T ~string](known []T, name []byte) T {
	for _, entry := range known {
		if string(entry) == string(name) {
			return entry
		}
	}
	return ""
}
