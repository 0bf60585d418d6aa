package admin

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
)

const (
	maxAdminBodyBytes = 64 << 10
	// maxNamedFields keeps the refusal of a body that is wrong throughout readable.
	maxNamedFields = 10
)

// fieldRules says what each field of a request that changes a setting must be.
// All such bodies are read through it, because a field that was ignored would
// leave its default in force, which often grants more or redacts less.
type fieldRules map[string]string

func (r fieldRules) broken(field string) error {
	return httpapi.NewError(http.StatusBadRequest, field+" "+r[field])
}

// read decodes a request's body into a pointer to a struct. It refuses unknown and repeated fields, at any depth.
func (r fieldRules) read(c *gin.Context, into any, example string) error {
	data, err := readAdminBody(c)
	if err != nil {
		return err
	}
	return r.decode(data, into, example)
}

// readOptional is read for a route whose body may be left out.
func (r fieldRules) readOptional(c *gin.Context, into any, example string) error {
	data, err := readAdminBody(c)
	if err != nil || len(bytes.TrimSpace(data)) == 0 {
		return err
	}
	return r.decode(data, into, example)
}

// refuseFields is for a route that changes something and takes no fields, so that none seems to have narrowed what it did.
func refuseFields(c *gin.Context) error {
	return fieldRules{}.readOptional(c, &struct{}{}, "{}")
}

func (r fieldRules) decode(data jsontext.Value, into any, example string) error {
	err := json.Unmarshal(data, into, json.RejectUnknownMembers(true))
	if err == nil && data.Kind() == '{' { // null would pass for {}, which removes a project's redaction rules
		return nil
	}
	if unknown := unknownFields(data, reflect.TypeOf(into), ""); unknown != "" {
		return httpapi.NewError(http.StatusBadRequest, unknown)
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		for field := range semantic.JSONPointer.Tokens() {
			return r.broken(field)
		}
	}
	problem := "The body must be a JSON object such as " + example
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		problem += fmt.Sprintf("; at byte offset %d: %v", syntax.ByteOffset, syntax.Err)
		if errors.Is(err, jsontext.ErrDuplicateName) {
			problem = fmt.Sprintf("%.64q is given twice, the second time at byte offset %d", syntax.JSONPointer.LastToken(), syntax.ByteOffset)
		}
	}
	return httpapi.NewError(http.StatusBadRequest, problem)
}

// unknownFields describes the first object in value that has fields which t has
// no place for, or returns "". The decoder would stop at the first such field.
func unknownFields(value jsontext.Value, t reflect.Type, path string) string {
	var items []jsontext.Value
	var members map[string]jsontext.Value
	switch {
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
	case t.Kind() == reflect.Pointer:
		return unknownFields(value, t.Elem(), path)
	case t.Kind() == reflect.Slice && json.Unmarshal(value, &items) == nil:
		for i, item := range items {
			if unknown := unknownFields(item, t.Elem(), fmt.Sprintf("%s[%d]", path, i)); unknown != "" {
				return unknown
			}
		}
	case t.Kind() == reflect.Struct && json.Unmarshal(value, &members) == nil:
		return unknownMembers(members, t, path)
	}
	return ""
}

func unknownMembers(members map[string]jsontext.Value, t reflect.Type, path string) string {
	known := map[string]reflect.Type{}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		known[name] = field.Type
	}
	names := slices.Sorted(maps.Keys(members))
	if unknown := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return known[name] != nil }); len(unknown) > 0 {
		return describeUnknown(unknown, slices.Sorted(maps.Keys(known)), path)
	}
	for _, name := range names {
		if unknown := unknownFields(members[name], known[name], strings.TrimPrefix(path+"."+name, ".")); unknown != "" {
			return unknown
		}
	}
	return ""
}

func describeUnknown(unknown, known []string, path string) string {
	var quoted []string
	for _, name := range unknown[:min(len(unknown), maxNamedFields)] {
		quoted = append(quoted, fmt.Sprintf("%.64q", name))
	}
	subject := strings.Join(quoted, ", ")
	if len(unknown) > maxNamedFields {
		subject += fmt.Sprintf(" and %d more", len(unknown)-maxNamedFields)
	}
	if path != "" {
		subject += " in " + path
	}
	switch {
	case len(known) == 0:
		return "This route takes no fields, and was given " + subject
	case len(unknown) == 1:
		return subject + " is not one of the fields " + strings.Join(known, ", ")
	}
	return subject + " are not among the fields " + strings.Join(known, ", ")
}

// nullable tells a field that is null from one that is left out.
type nullable[T any] struct {
	given bool
	value *T
}

func (n *nullable[T]) UnmarshalJSON(data []byte) error {
	n.given = true
	return json.Unmarshal(data, &n.value)
}

func (n *nullable[T]) isNull() bool { return n.given && n.value == nil }

func (n *nullable[T]) replace(value **T) {
	if n.given {
		*value = n.value
	}
}

// adminBodies bounds the bodies that are on their way in.
var adminBodies = httpapi.NewBudget(16 << 20)

// readAdminBody returns a request's body, without a byte order mark.
func readAdminBody(c *gin.Context) ([]byte, error) {
	data, release, err := adminBodies.ReadBody(c, maxAdminBodyBytes)
	if err != nil {
		return nil, err
	}
	release()
	return bytes.TrimPrefix(data, []byte("\uFEFF")), nil
}
