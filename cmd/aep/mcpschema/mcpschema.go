// Package mcpschema describes the inputs of MCP tools in the form that every host takes.
package mcpschema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
)

// For describes In. Some hosts pass a schema on to Gemini as it is, which
// refuses the whole request for a list of types or for additionalProperties.
func For[In any]() *jsonschema.Schema {
	schema, err := jsonschema.For[In](nil)
	if err != nil {
		panic(err) // as mcp.AddTool does for such a type
	}
	simplify(schema)
	return schema
}

func simplify(schema *jsonschema.Schema) {
	schema.AdditionalProperties = nil
	if types := slices.DeleteFunc(schema.Types, func(name string) bool { return name == "null" }); len(types) == 1 {
		schema.Type, schema.Types = types[0], nil
	}
	for _, property := range schema.Properties {
		simplify(property)
	}
	if schema.Items != nil {
		simplify(schema.Items)
	}
}

// CheckNames does the job of additionalProperties. A misspelled argument would otherwise count as left out.
func CheckNames(arguments []byte, schema *jsonschema.Schema) error {
	var members map[string]jsontext.Value
	_ = json.Unmarshal(arguments, &members, eventjson.AsStored) // they are an object by now, or absent
	for name := range members {
		if schema.Properties[name] == nil {
			return fmt.Errorf("there is no argument %q; this tool takes %s", name, cmp.Or(strings.Join(schema.PropertyOrder, ", "), "none"))
		}
	}
	return nil
}
