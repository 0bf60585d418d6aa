package aep

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// Parsed is an event that has been read once. Its byte slices may share memory
// with the input; its strings never do.
type Parsed struct {
	Header
	// JSON is the event as sent, less the whitespace between tokens. It is
	// always one line.
	JSON []byte
	// PayloadSchema is payload.$schema, or "".
	PayloadSchema string
	// Payload and Signature are the compact JSON of those fields, or nil where
	// the field is not an object.
	Payload   []byte
	Signature []byte
}

// Parse reads and validates one event. It never changes raw. Of repeated keys
// the last counts, null in an optional field means absent, and a leading byte
// order mark is ignored.
//
// Any error is a *ValidationError. Parsed then holds the fields that were good,
// and an unknown type as Echo gives it. After a Syntax error it holds only the
// header fields that came before the fault.
func Parse(raw []byte) (Parsed, error) {
	if len(raw) > MaxEventBytes {
		return Parsed{}, syntaxError(fmt.Errorf("event is %d bytes; the limit is %d", len(raw), MaxEventBytes))
	}
	var e envelope
	whole, err := e.read(raw)
	parsed := e.check()
	if err != nil {
		return Parsed{Header: parsed.Header}, syntaxError(err)
	}
	parsed.JSON = compact(whole)
	if len(parsed.JSON) != len(whole) {
		parsed.Payload, parsed.Signature = compact(parsed.Payload), compact(parsed.Signature)
	}
	if whole.Kind() != '{' {
		e.problems = []string{problemNotObject, unknownType(nil)}
	}
	if e.problems != nil {
		return parsed, &ValidationError{Problems: e.problems}
	}
	return parsed, nil
}

// field is a member of the envelope.
type field int

const (
	fieldSpecVersion field = iota
	fieldID
	fieldTime
	fieldSource
	fieldType
	fieldSessionID
	fieldTraceID
	fieldParentSessionID
	fieldAgentRole
	fieldSubject
	fieldCausationID
	fieldIdempotencyKey
	fieldSchema
	fieldContentType
	fieldSignature
	fieldTenant
	fieldLabels
	fieldExtensions
	fieldPayload
	fieldUnknown
)

var fieldNames = [fieldUnknown]string{
	"specversion", "id", "time", "source", "type", "session_id", "trace_id", "parent_session_id",
	"agent_role", "subject", "causation_id", "idempotency_key", "schema", "content_type",
	"signature", "tenant", "labels", "extensions", "payload",
}

func fieldNamed(name []byte) field {
	for f, known := range &fieldNames {
		if len(name) == len(known) && name[0] == known[0] && string(name) == known {
			return field(f)
		}
	}
	return fieldUnknown
}

// envelope holds an event's fields as raw JSON. They are judged only once all
// are read, since a later repeat of a key replaces an earlier one.
type envelope struct {
	values        [fieldUnknown + 1]jsontext.Value
	payloadSchema jsontext.Value
	// oddLabel is set when some label, maybe one that was replaced, is no string.
	oddLabel bool
	problems []string
}

func (e *envelope) read(raw []byte) (jsontext.Value, error) {
	r := newReader(raw)
	whole := r.object(func(name []byte) {
		switch f := fieldNamed(name); f {
		case fieldPayload:
			e.payloadSchema = nil
			e.values[f] = r.object(func(name []byte) {
				if value := r.value(); string(name) == "$schema" {
					e.payloadSchema = value
				}
			})
		case fieldLabels:
			e.values[f] = r.object(func([]byte) {
				if value := r.value(); value.Kind() != '"' {
					e.oddLabel = true
				}
			})
		default:
			e.values[f] = r.value()
		}
	})
	return whole, r.finish()
}
