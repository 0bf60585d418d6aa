package runner

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func run(t *testing.T, name, artifact string) (Result, error) {
	return Builtin().Run(t.Context(), name, func() ([]byte, error) { return []byte(artifact), nil })
}

func TestSamplesAreInstances(t *testing.T) {
	for _, text := range []string{
		`{"type":"object","properties":{"a":{"type":"integer","minimum":3,"exclusiveMaximum":9},"b":{"enum":["<",1e2,null]},"c":false},"required":["a","z"]}`,
		`{"type":"array","items":{"type":"number","multipleOf":0.25,"maximum":-3},"minItems":2,"maxItems":4}`,
		`{"prefixItems":[{"type":"boolean"},{"type":"null"}],"items":false}`,
		`{"$schema":"http://json-schema.org/draft-07/schema#","items":[{"const":{"a":1}}],"additionalItems":false}`,
		`{"type":["string","null"],"pattern":"^[A-Z]{2,5}-(\\d+|x[^a-z]?)$"}`,
		`{"properties":{"a":{"format":"uuid"},"b":{"format":"date-time"},"c":{"format":"ipv6"},"d":{"minLength":30,"maxLength":31}}}`,
		`{"allOf":[{"type":"number"},{"type":"integer"},{"$ref":"#/$defs/small"}],"$defs":{"small":{"minimum":0,"maximum":5}}}`,
		`{"oneOf":[{"type":"string"},{"type":"object","additionalProperties":{"type":"boolean"},"minProperties":3}]}`,
		`{"type":"object","properties":{"children":{"type":"array","items":{"$ref":"#"}},"left":{"$ref":"#"}},"required":["children"]}`,
		`{"type":["object","null"],"properties":{"next":{"$ref":"#"}},"required":["next"]}`,
	} {
		schema, err := compile([]byte(text))
		require.NoError(t, err, text)
		document, _ := jsonschema.UnmarshalJSON(strings.NewReader(text))
		compiler := jsonschema.NewCompiler()
		compiler.AssertFormat()
		require.NoError(t, compiler.AddResource("test:///schema", document))
		judge := compiler.MustCompile("test:///schema")
		for seed := range byte(50) {
			instance, err := sample(schema, [32]byte{seed})
			require.NoError(t, err, text)
			value, err := jsonschema.UnmarshalJSON(bytes.NewReader(instance))
			require.NoError(t, err, "%s", instance)
			require.NoError(t, judge.Validate(value), "%s of %s", instance, text)
		}
	}
}

func TestPayloadSizeAtItsLimit(t *testing.T) {
	for length, passed := range map[int]bool{4094: true, 4095: false} {
		result, err := run(t, "payload-size", fmt.Sprintf(`{"type":"string","minLength":%d,"maxLength":%[1]d}`, length))
		require.NoError(t, err)
		assert.Equal(t, Result{passed, map[string]any{"byteLength": length + 2, "maxBytes": 4096}}, result)
	}
	const either = `{"type":"string","maxLength":8000}`
	first, _ := run(t, "payload-size", either)
	second, _ := run(t, "payload-size", either)
	assert.Equal(t, first, second)
}

func TestPayloadSizeFailsWhatItCannotMeasure(t *testing.T) {
	file := filepath.Join(t.TempDir(), "small.json")
	require.NoError(t, os.WriteFile(file, []byte(`{"type":"boolean"}`), 0o600))
	for _, artifact := range []string{
		`{"$ref":"file://` + file + `"}`, `{"$schema":"file://` + file + `","type":"boolean"}`, `{"type":"nonsense"}`, `{"openapi":"3.1.0"}`, `{"$ref":"#"}`,
		`{"required":["a"],"properties":{"a":{"$ref":"#"}}}`, `{"type":"string","minLength":1e12}`, `{"type":"string","minLength":1e30}`,
		`{"type":"object","minProperties":1e9}`, `{"type":"array","minItems":1e9,"items":{"type":"array","minItems":1e9}}`,
		`{"type":"string","pattern":"((a{10}){10}){10}((a{10}){10}){10}b{1000}c{1000}d{1000}"}`,
		`{"type":"array","minItems":1e9,"items":{"pattern":"[` + strings.Repeat("b", 1<<20) + `]"}}`,
	} {
		result, err := run(t, "payload-size", artifact)
		require.NoError(t, err, "%.200s", artifact)
		assert.False(t, result.Passed, "%.200s", artifact)
	}
}

func TestThereIsNoVerdictWithoutARunnerAndAnObject(t *testing.T) {
	deep := strings.Repeat(`{"items":`, 100) + "{}" + strings.Repeat("}", 100)
	for _, artifact := range []string{`[]`, `text`, `{"type":"string","type":"null"}`, deep, `{"minimum":1e999999}`} {
		_, err := run(t, "payload-size", artifact)
		assert.ErrorIs(t, err, ErrUnusable, artifact)
	}
	t.Setenv("PATH", t.TempDir())
	for _, name := range []string{"codegen-compile", "unknown", "spectral"} {
		_, err := run(t, name, `{"openapi":"3.1.0"}`)
		assert.ErrorIs(t, err, ErrUnavailable, name)
	}
}
