package payloadschema_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/payloadschema"
)

type files map[string]string

func (f files) write(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range f {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
	return dir
}

func load(t *testing.T, dir string) *payloadschema.Set {
	t.Helper()
	set, err := payloadschema.Load(dir)
	require.NoError(t, err)
	return set
}

// check returns the problems without the ending that they all must have.
func check(t *testing.T, set *payloadschema.Set, ref, payload string) []string {
	t.Helper()
	problems, known := set.Check(ref, []byte(payload))
	require.True(t, known, ref)
	for i, problem := range problems {
		var found bool
		problems[i], found = strings.CutSuffix(problem, " (from $schema: "+ref+")")
		require.True(t, found, problem)
	}
	return problems
}

func TestBuiltIn(t *testing.T) {
	set := load(t, "")
	for _, ref := range []string{"tool-called", "x/tool-called.schema.json", "https://aep.dev/schemas/payloads/tool-called.schema.json"} {
		assert.Empty(t, check(t, set, ref, `{"tool_name":"a","arguments":{"x":"\ud83d"},"timeout_ms":0.0,"more":1}`))
		assert.Equal(t, []string{
			"payload must have required property 'arguments'",
			"payload must have required property 'tool_name'",
		}, check(t, set, ref, `{}`))
	}
	assert.Equal(t, []string{
		"payload/arguments must be object",
		"payload/retry_policy/backoff_ms must be integer",
		"payload/retry_policy/max_attempts must be >= 1",
		"payload/timeout_ms must be >= 0",
		"payload/tool_name must NOT have fewer than 1 characters",
	}, check(t, set, "tool-called", `{"tool_name":"","arguments":[],"timeout_ms":-1,"retry_policy":{"max_attempts":0,"backoff_ms":0.5}}`))
	assert.Empty(t, check(t, set, "", `{}`))
}

func TestUnknownReference(t *testing.T) {
	problems, known := load(t, "").Check("tool-called/other", []byte(`{}`))
	assert.False(t, known)
	assert.Empty(t, problems)
	warning := payloadschema.Unknown("a\n" + strings.Repeat("b", 1000))
	assert.Regexp(t, `^\[warn\] .*'a\\nb{98}' `, warning)
}

func TestOperatorSchemas(t *testing.T) {
	set := load(t, files{
		"order.schema.json": "\uFEFF" + `{"$id":"https://acme.test/v1/purchase","properties":{` + "\r\n" +
			`"price":{"$ref":"my%20types.json#/$defs/price"},"call":{"$ref":"tool-called.schema.json"},"by":{"$ref":"urn:acme:user"}}}`,
		"my types.json": `{"$defs":{"price":{"exclusiveMinimum":0.5}}}`,
		"User.JSON":     `{"$schema":"http://json-schema.org/draft-07/schema#","$id":"urn:acme:user","format":"email"}`,
		"README.md":     "not a schema",
		"._order.json":  "not a schema",
	}.write(t))
	for _, ref := range []string{"order", "order.json", "https://any.test/order.schema.json", "https://acme.test/v1/purchase"} {
		assert.Equal(t, []string{
			`payload/by must match format "email"`,
			"payload/call must have required property 'arguments'",
			"payload/price must be > 0.5",
		}, check(t, set, ref, `{"price":0,"call":{"tool_name":"a"},"by":"x"}`))
	}
}

func TestOperatorReplacesBuiltIn(t *testing.T) {
	set := load(t, files{"tool-called.json": `{"required":["why"]}`}.write(t))
	assert.Equal(t, []string{"payload must have required property 'why'"}, check(t, set, "tool-called.schema.json", `{}`))
}

func TestConfigMapMount(t *testing.T) {
	dir := files{"..2026_06_05/order.json": `{"required":["sku"]}`}.write(t)
	require.NoError(t, os.Symlink("..2026_06_05", filepath.Join(dir, "..data")))
	require.NoError(t, os.Symlink("..data/order.json", filepath.Join(dir, "order.json")))
	assert.Equal(t, []string{"payload must have required property 'sku'"}, check(t, load(t, dir), "order", `{}`))
}

func TestLoadNamesTheBadFile(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a schema was fetched") }))
	defer server.Close()
	outside := filepath.Join(files{"outside.json": `{}`}.write(t), "outside.json")

	for text, want := range map[string]string{
		``:                                       "not valid JSON",
		`{"type":"object",}`:                     "not valid JSON",
		"\xff\xfe{\x00}\x00":                     "UTF-8",
		`{"type":"text"}`:                        "/type",
		`{"pattern":"("}`:                        "/pattern",
		`{"$id":"urn:a"}`:                        "a.json has the $id",
		`{"$ref":"` + server.URL + `/b.json"}`:   "nothing is fetched",
		`{"$schema":"` + server.URL + `/draft"}`: "nothing is fetched",
		`{"$ref":"file://` + outside + `"}`:      "nothing is fetched",
	} {
		_, err := payloadschema.Load(files{"a.json": `{"$id":"urn:a"}`, "bad.json": text}.write(t))
		require.ErrorContains(t, err, "bad.json", text)
		require.ErrorContains(t, err, want, text)
	}
	_, err := payloadschema.Load(files{"a.json": `{}`, "a.schema.json": `{}`}.write(t))
	require.ErrorContains(t, err, `a.json has the name "a" too`)
	_, err = payloadschema.Load(filepath.Join(t.TempDir(), "absent"))
	require.ErrorIs(t, err, os.ErrNotExist)
}

func TestWording(t *testing.T) {
	for _, c := range [][3]string{
		{`{"type":["string","null"]}`, `1`, "must be null,string"},
		{`{"enum":[1]}`, `2`, "must be equal to one of the allowed values"},
		{`{"pattern":"^a$"}`, `"private"`, `must match pattern "^a$"`},
		{`{"maximum":9007199254740992}`, `9007199254740993`, "must be <= 9007199254740992"},
		{`{"maxItems":1}`, `[1,2]`, "must NOT have more than 1 items"},
		{`{"additionalProperties":false}`, `{"a\n":1}`, `must NOT have additional property 'a\n'`},
		{`{"dependentRequired":{"a":["b"]}}`, `{"a":1}`, "must have property b when property a is present"},
		{`{"contains":{"type":"string"}}`, `[1]`, `must pass "contains" keyword validation`},
		{`{"not":{}}`, `1`, `must NOT match the schema in "not"`},
		{`false`, `1`, "must NOT be present"},
	} {
		set := load(t, files{"s.json": `{"properties":{"a/b":` + c[0] + `}}`}.write(t))
		assert.Equal(t, []string{"payload/a~1b " + c[2]}, check(t, set, "s", `{"a/b":`+c[1]+`}`))
	}
}

func TestProblemsAreBounded(t *testing.T) {
	set := load(t, files{"s.json": `{"additionalProperties":{"items":{"type":"string"}}}`}.write(t))
	problems := check(t, set, "s", `{"a":[`+strings.Repeat("0,", 999)+`0]}`)
	require.Len(t, problems, aep.MaxProblems+1)
	assert.Equal(t, "payload has 980 more problems", problems[aep.MaxProblems])
}

func TestAPayloadOfVeryManyValuesGetsOnlyAVerdict(t *testing.T) {
	set := load(t, files{"s.json": `{"additionalProperties":{"items":{"type":"integer"}}}`}.write(t))
	many := `{"a":[` + strings.Repeat("0,", 49_998) // with one more, the depths come to 150,000
	assert.Equal(t, []string{"payload/a/49998 must be integer"}, check(t, set, "s", many+`"x"]}`))
	assert.Empty(t, check(t, set, "s", many+`0,0]}`))
	assert.Equal(t, []string{"payload must match its schema, and has too many values for the problems to be listed"},
		check(t, set, "s", many+`0,"x"]}`))
}

func TestExtremeNumbersAreCheap(t *testing.T) {
	set := load(t, files{"s.json": `{"properties":{"n":{"uniqueItems":true,"items":{"type":"integer","minimum":0,"maximum":10}}}}`}.write(t))
	for number, want := range map[string][]string{
		"1e999999999":                {"payload/n/0 must be <= 10"},
		"-1E+999999":                 {"payload/n/0 must be >= 0"},
		strings.Repeat("9", 100_000): {"payload/n/0 must be <= 10"},
		"0e999999999":                nil,
		"1e-999999":                  nil,
		"5e0000":                     nil,
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		assert.Equal(t, want, check(t, set, "s", `{"n":[`+number+`,1]}`))
		runtime.ReadMemStats(&after)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(200_000+20*len(number)))
	}
}
