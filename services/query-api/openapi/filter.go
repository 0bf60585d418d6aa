package openapi

import (
	"bytes"
	"errors"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/filter"
)

// Among the parameters of an operation, this stands for all those of aep.Filter that the operation does not describe itself.
const filterReference = "#/components/parameters/filter"

// describeFilter adds a parameter for each field of aep.Filter, and the schema Filter for bodies.
func (d *openAPIDocument) describeFilter() error {
	type object = map[string]any
	properties, parameters := object{}, definitions{}
	for field := range new(aep.Filter).Fields() {
		text := object{"type": "string"}
		inQuery, inBody := text, []object{text}
		switch field.Value.(type) {
		case *[]string:
			inQuery = object{"type": "array", "items": text, "maxItems": filter.MaxRepeats}
			inBody = append(inBody, inQuery)
		case *bool:
			inQuery, inBody = object{"type": "boolean", "const": true}, []object{{"type": "boolean"}}
		}
		if field.Name == "status" {
			inQuery = object{"$ref": "#/components/schemas/Status"}
			inBody = []object{inQuery, {"const": ""}}
		}
		meaning := "Chooses runs: " + field.Meaning + "."
		parameters[filterParameter(field.Name)] = mustJSON(object{"name": field.Name, "in": "query", "description": meaning, "schema": inQuery})
		properties[field.Name] = object{"description": meaning, "oneOf": append(inBody, object{"type": "null"})}
	}
	schema := object{"type": "object", "description": "Chooses runs. All that is given must hold.", "additionalProperties": false, "properties": properties}
	return errors.Join(d.Components["parameters"].add(parameters), d.Components["schemas"].add(definitions{"Filter": mustJSON(schema)}))
}

func filterParameter(name string) string { return "filter_" + name }

func mustJSON(value any) jsontext.Value {
	text, _ := json.Marshal(value, json.Deterministic(true)) // it has only texts, numbers, lists and objects
	return text
}

// expandFilter puts the parameters that filterReference stands for in its place.
func (d *openAPIDocument) expandFilter(parameters []jsontext.Value) ([]jsontext.Value, error) {
	at := slices.IndexFunc(parameters, func(raw jsontext.Value) bool { return bytes.Contains(raw, []byte(`"`+filterReference+`"`)) })
	if at < 0 {
		return parameters, nil
	}
	parameters = slices.Delete(parameters, at, at+1)
	own, err := d.queryNames(parameters)
	var added []jsontext.Value
	for field := range new(aep.Filter).Fields() {
		if !slices.Contains(own, field.Name) {
			added = append(added, reference("parameters/"+filterParameter(field.Name)))
		}
	}
	return slices.Insert(parameters, at, added...), err
}
