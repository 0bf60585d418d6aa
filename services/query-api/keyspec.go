package queryapi

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
)

const (
	maxAdminBodyBytes = 64 << 10
	// maxPrefixBytes keeps a whole key from being stored in the clear by mistake.
	maxPrefixBytes = 12
)

// keyRequest is the body of POST /admin/keys. Null means absent.
type keyRequest struct {
	TenantID     string   `json:"tenantId"`
	ProjectID    string   `json:"projectId"`
	Label        string   `json:"label"`
	Scopes       []string `json:"scopes"`
	HMACSecret   string   `json:"hmacSecret"`
	RateLimitRPM *int     `json:"rateLimitRpm"`
	KeyHash      *string  `json:"keyHash"`
	KeyPrefix    string   `json:"keyPrefix"`
}

var keyRules = map[string]string{
	"tenantId":     "is required, and must be a string of 1 to 256 bytes with no control characters",
	"projectId":    "must be the id of a project",
	"label":        "must be a string of at most 256 bytes with no control characters",
	"scopes":       `must be an array of "read" and "write"`,
	"hmacSecret":   "must be a string",
	"rateLimitRpm": "must be a whole number of requests a minute, from 0 (no limit) to 2147483647",
	"keyHash":      "must be the SHA-256 of the key, as 64 hex digits",
	"keyPrefix":    "goes with keyHash, and must be at most the first 12 characters of the key",
}

func brokenKeyRule(field string) error {
	return httpapi.NewError(http.StatusBadRequest, field+" "+keyRules[field])
}

func readKeySpec(c *gin.Context) (auth.KeySpec, error) {
	data, err := readAdminBody(c)
	if err != nil {
		return auth.KeySpec{}, err
	}
	var request keyRequest
	if err := json.Unmarshal(data, &request, jsontext.AllowDuplicateNames(true)); err != nil {
		return auth.KeySpec{}, unreadableKeyRequest(err)
	}
	return request.spec()
}

// unreadableKeyRequest does not pass on the decoder's words, which can quote a secret.
func unreadableKeyRequest(err error) error {
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		for field := range semantic.JSONPointer.Tokens() {
			return brokenKeyRule(field)
		}
	}
	problem := `The body must be a JSON object such as {"tenantId":"acme"}`
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		problem += fmt.Sprintf("; the JSON is broken at byte offset %d", syntax.ByteOffset)
	}
	return httpapi.NewError(http.StatusBadRequest, problem)
}

func (r keyRequest) spec() (auth.KeySpec, error) {
	allScopes := []string{auth.ScopeRead, auth.ScopeWrite}
	spec := auth.KeySpec{
		Tenant: r.TenantID, Project: r.ProjectID, Label: r.Label, Scopes: r.Scopes,
		Secret: r.HMACSecret, RateLimitRPM: r.RateLimitRPM, Prefix: r.KeyPrefix,
	}
	if r.Scopes == nil {
		spec.Scopes = allScopes
	}
	var hashErr error
	if r.KeyHash != nil {
		spec.Hash, hashErr = hex.DecodeString(*r.KeyHash)
	}
	switch {
	case r.TenantID == "" || !isName(r.TenantID):
		return spec, brokenKeyRule("tenantId")
	case !isName(r.ProjectID):
		return spec, brokenKeyRule("projectId")
	case !isName(r.Label):
		return spec, brokenKeyRule("label")
	case slices.ContainsFunc(r.Scopes, func(scope string) bool { return !slices.Contains(allScopes, scope) }):
		return spec, brokenKeyRule("scopes")
	case r.RateLimitRPM != nil && (*r.RateLimitRPM < 0 || *r.RateLimitRPM > math.MaxInt32):
		return spec, brokenKeyRule("rateLimitRpm")
	case r.KeyHash != nil && (hashErr != nil || len(spec.Hash) != sha256.Size):
		return spec, brokenKeyRule("keyHash")
	case r.KeyPrefix != "" && (r.KeyHash == nil || len(r.KeyPrefix) > maxPrefixBytes || !isName(r.KeyPrefix)):
		return spec, brokenKeyRule("keyPrefix")
	}
	return spec, nil
}
