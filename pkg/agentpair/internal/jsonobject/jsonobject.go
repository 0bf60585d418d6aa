// Package jsonobject reads a JSON object as JavaScript peers do: the last of a
// repeated name counts, and null is not the same as a missing member.
package jsonobject

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Object gives the zero value for a member that is missing or of the wrong
// type, and keeps the first such fault for Err.
type Object struct {
	members map[string]jsontext.Value
	// lenient is set where half of a surrogate pair becomes U+FFFD, and is no fault.
	lenient bool
	// parent is the object that this one is inside, which gets its faults.
	parent *Object
	err    error
}

var errNotObject = errors.New("it is not a JSON object")

// Read refuses text that is not valid Unicode.
func Read(data []byte) *Object { return new(Object).read(data) }

// ReadLeniently repairs text that is not valid Unicode.
func ReadLeniently(data []byte) *Object { return (&Object{lenient: true}).read(data) }

func (o *Object) read(data []byte) *Object {
	err := json.Unmarshal(data, &o.members, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(o.lenient))
	if err != nil || o.members == nil {
		o.members = nil
		o.fail(errNotObject)
	}
	return o
}

// Err returns the first fault. It quotes nothing from the input.
func (o *Object) Err() error { return o.err }

func (o *Object) fail(err error) {
	for ; o != nil && o.err == nil; o = o.parent {
		o.err = err
	}
}

// Require records a fault unless ok. want finishes "name must be".
func (o *Object) Require(ok bool, name, want string) {
	if !ok {
		o.fail(fmt.Errorf("%s must be %s", name, want))
	}
}

// Len is the number of members.
func (o *Object) Len() int { return len(o.members) }

// Has reports whether there is such a member, even a null one.
func (o *Object) Has(name string) bool { return o.members[name] != nil }

// Text returns a string.
func (o *Object) Text(name string) string { return o.text(name, o.members[name]) }

func (o *Object) text(name string, value jsontext.Value) string {
	text, err := jsontext.AppendUnquote(nil, value)
	o.Require(err == nil || o.lenient && value.Kind() == '"', name, "a string")
	return string(text)
}

// OptionalText returns a string, or "" if the member is missing.
func (o *Object) OptionalText(name string) string {
	if !o.Has(name) {
		return ""
	}
	return o.Text(name)
}

// Number is infinite for one too large, as in JavaScript.
func (o *Object) Number(name string) float64 {
	value := o.members[name]
	o.Require(value.Kind() == '0', name, "a number")
	n, _ := strconv.ParseFloat(string(value), 64)
	return n
}

// Bool returns true or false.
func (o *Object) Bool(name string) bool {
	kind := o.members[name].Kind()
	o.Require(kind == 't' || kind == 'f', name, "true or false")
	return kind == 't'
}

// Texts returns a list of strings.
func (o *Object) Texts(name string) []string {
	texts := []string{}
	for _, item := range o.list(name) {
		texts = append(texts, o.text("each of "+name, item))
	}
	return texts
}

// Object returns an object within this one.
func (o *Object) Object(name string) *Object { return o.child(name, o.members[name]) }

// Objects returns a list of objects.
func (o *Object) Objects(name string) (objects []*Object) {
	for _, item := range o.list(name) {
		objects = append(objects, o.child("each of "+name, item))
	}
	return objects
}

func (o *Object) child(name string, value jsontext.Value) *Object {
	o.Require(value.Kind() == '{', name, "an object")
	return (&Object{lenient: o.lenient, parent: o}).read(value)
}

func (o *Object) list(name string) (items []jsontext.Value) {
	value := o.members[name]
	err := json.Unmarshal(value, &items, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	o.Require(err == nil && value.Kind() == '[', name, "a list")
	return items
}
