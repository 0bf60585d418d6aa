package mcpserver

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
)

// inputSchema describes In with only what every host takes. Some pass a schema on to Gemini as it is,
// which refuses the whole request for a list of types or for additionalProperties.
func inputSchema[In any]() *jsonschema.Schema {
	schema, err := jsonschema.For[In](nil)
	if err != nil {
		panic(err) // as mcp.AddTool does for such a type
	}
	schema.AdditionalProperties = nil
	for _, property := range schema.Properties {
		if slices.Contains(property.Types, "array") {
			property.Type, property.Types = "array", nil
		}
	}
	return schema
}

// checkNames does the job of additionalProperties. A misspelled filter would otherwise match everything.
func checkNames(arguments []byte, schema *jsonschema.Schema) error {
	var members map[string]jsontext.Value
	_ = json.Unmarshal(arguments, &members, eventjson.AsStored) // they are an object by now, or absent
	for name := range members {
		if schema.Properties[name] == nil {
			return fmt.Errorf("there is no argument %q; this tool takes %s", name, strings.Join(schema.PropertyOrder, ", "))
		}
	}
	return nil
}
