package queryapi_test

import (
	"net/http"
	"regexp"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/services/query-api/openapi"
)

type queryRefusal struct {
	Message string   `json:"message"`
	Known   []string `json:"known_parameters"`
}

func TestAFilterThatWouldBeOverlookedIsRefused(t *testing.T) {
	r := newReads(t)
	r.Add(event{})
	for path, cause := range map[string]string{
		"/workflows?stauts=failed":      `Unknown parameter "stauts"`,
		"/v1/workflows/?stauts=failed":  "source, status, tag, tenant",
		"/workflows?role=subagent":      `Unknown parameter "role"`,
		"/rejections?conversation_id=x": "takes consistency, limit, tenant, token.",
		"/analytics/usage?limit=1":      `Unknown parameter "limit"`,
		"/stream?session=s":             `Unknown parameter "session"`,
		"/sessions?source=a;b":          "not URL-encoded",
		"/stream?type=,":                "type must be one or more",
	} {
		assert.Contains(t, decoded[queryRefusal](t, r.get(path), http.StatusBadRequest).Message, cause, path)
	}
	for _, path := range []string{
		"/sessions?_=1&_=2&_trace=", "/search?label=a=b&label=c=d", "/sessions/s/events?q=", "/sessions?tenant=acme",
		"/rejections?consistency=eventual", "/webhooks?consistency=eventual", "/whoami?tenant=acme", "/dashboard?utm_source=mail",
	} {
		assert.Equal(t, http.StatusOK, r.get(path).status, path)
	}
}

// A parameter that takes bytes which are no text at all is not being read.
func TestEveryReadUsesEachParameterThatItTakes(t *testing.T) {
	r := newReads(t, func(r *reads) { r.options.Config.AuditSecret = "secret" })
	text, err := openapi.JSON()
	require.NoError(t, err)
	var document struct {
		Paths map[string]struct {
			Get *struct {
				Security []any `json:"security"`
			} `json:"get"`
		} `json:"paths"`
	}
	require.NoError(t, json.Unmarshal(text, &document))

	// An API key has no use for the first two, and the reference server takes any value for the others.
	lenient := []string{"token", "tenant", "/rejections?limit", "/sessions/x/export?format"}
	checked := 0
	for path, item := range document.Paths {
		if item.Get == nil || item.Get.Security != nil {
			continue
		}
		path = regexp.MustCompile(`{\w+}`).ReplaceAllString(path, "x")
		for _, name := range decoded[queryRefusal](t, r.get(path+"?unknown=1"), http.StatusBadRequest).Known {
			if !slices.Contains(lenient, name) && !slices.Contains(lenient, path+"?"+name) {
				reply := r.open(r.key, http.MethodGet, path+"?"+name+"=%FF", "")
				assert.Equal(t, http.StatusBadRequest, reply.StatusCode, "%s ignores %s", path, name)
				checked++
			}
		}
	}
	assert.Greater(t, checked, 80)
}
