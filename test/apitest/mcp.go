package apitest

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// AssertGeminiTakes holds an MCP tool's schema to a part of what Gemini's function declarations allow.
func AssertGeminiTakes(t *testing.T, at string, value any) {
	t.Helper()
	schema, ok := value.(map[string]any)
	require.True(t, ok, "%s has no schema", at)
	for keyword := range schema {
		assert.Contains(t, []string{"type", "description", "properties", "required", "items"}, keyword, at)
	}
	switch schema["type"] {
	case "object":
		require.NotEmpty(t, schema["properties"], at)
		for name, property := range schema["properties"].(map[string]any) {
			AssertGeminiTakes(t, at+"."+name, property)
		}
	case "array":
		AssertGeminiTakes(t, at+"[]", schema["items"])
	default:
		assert.Contains(t, []any{"string", "integer", "number", "boolean"}, schema["type"], at)
	}
}
