//go:build spectral

package runner

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func openAPI(response string) string {
	return `{"openapi":"3.0.3","info":{"title":"t","version":"1"},"paths":{"/a":{"get":{"responses":{"200":` + response + `}}}},` +
		`"components":{"responses":{"ok":{"description":"fine"}},"schemas":{"s":{"enum":["$ref","x"]}}}}`
}

func TestSpectral(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the linter has made a request") }))
	defer server.Close()
	for artifact, problem := range map[string]string{
		openAPI(`{"$ref":"#/components/responses/ok"}`):     "",
		openAPI(`{"description":7}`):                        "oas3-schema",
		openAPI(`{"$ref":"#/components/responses/absent"}`): "invalid-ref",
		openAPI(`{"$ref":"` + server.URL + `"}`):            "another file or a URL",
		openAPI(`{"\u0024ref":"rules.json"}`):               "another file or a URL",
		`{"openapi":3}`:                                     "no string openapi",
	} {
		result, err := run(t, "spectral", artifact)
		require.NoError(t, err, artifact)
		assert.Equal(t, problem == "", result.Passed, artifact)
		assert.Contains(t, fmt.Sprint(result.Details), problem)
	}
}
