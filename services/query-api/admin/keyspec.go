package admin

import (
	"crypto/sha256"
	"encoding/hex"
	"math"
	"slices"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

// maxPrefixBytes keeps a whole key from being stored in the clear by mistake.
const maxPrefixBytes = 12

// keyRequest is the body of POST /admin/keys. Leaving out a project, scopes or a
// secret gives the freest key, so the values that a slip makes do not count as
// left out: the empty text of an unset variable, and the null of an empty Go slice.
type keyRequest struct {
	TenantID     string             `json:"tenantId"`
	ProjectID    *string            `json:"projectId"`
	Label        string             `json:"label"`
	Scopes       nullable[[]string] `json:"scopes"`
	HMACSecret   *string            `json:"hmacSecret"`
	RateLimitRPM *int               `json:"rateLimitRpm"`
	KeyHash      *string            `json:"keyHash"`
	KeyPrefix    string             `json:"keyPrefix"`
}

var keyRules = fieldRules{
	"tenantId":     "is required, and must be a string of 1 to 256 bytes with no control characters",
	"projectId":    "must be the id of a project; leave it out for the built-in one",
	"label":        "must be a string of at most 256 bytes with no control characters",
	"scopes":       `must be an array of "read" and "write"; leave it out for both`,
	"hmacSecret":   "must be a string that is not empty; leave it out for a key that takes unsigned events",
	"rateLimitRpm": "must be a whole number of requests a minute, from 0 (no limit) to 2147483647",
	"keyHash":      "must be the SHA-256 of the key, as 64 hex digits",
	"keyPrefix":    "goes with keyHash, and must be at most the first 12 characters of the key",
}

func readKeySpec(c *gin.Context) (auth.KeySpec, error) {
	var request keyRequest
	if err := keyRules.read(c, &request, `{"tenantId":"acme"}`); err != nil {
		return auth.KeySpec{}, err
	}
	return request.spec()
}

func (r keyRequest) spec() (auth.KeySpec, error) {
	allScopes := []string{auth.ScopeRead, auth.ScopeWrite}
	spec := auth.KeySpec{Tenant: r.TenantID, Label: r.Label, Scopes: allScopes, RateLimitRPM: r.RateLimitRPM, Prefix: r.KeyPrefix}
	if r.ProjectID != nil {
		spec.Project = *r.ProjectID
	}
	if r.Scopes.value != nil {
		spec.Scopes = *r.Scopes.value
	}
	if r.HMACSecret != nil {
		spec.Secret = *r.HMACSecret
	}
	var hashErr error
	if r.KeyHash != nil {
		spec.Hash, hashErr = hex.DecodeString(*r.KeyHash)
	}
	switch {
	case r.TenantID == "" || !api.IsName(r.TenantID):
		return spec, keyRules.broken("tenantId")
	case r.ProjectID != nil && (spec.Project == "" || !api.IsName(spec.Project)):
		return spec, keyRules.broken("projectId")
	case !api.IsName(r.Label):
		return spec, keyRules.broken("label")
	case r.Scopes.isNull() || slices.ContainsFunc(spec.Scopes, func(scope string) bool { return !slices.Contains(allScopes, scope) }):
		return spec, keyRules.broken("scopes")
	case r.HMACSecret != nil && spec.Secret == "":
		return spec, keyRules.broken("hmacSecret")
	case r.RateLimitRPM != nil && (*r.RateLimitRPM < 0 || *r.RateLimitRPM > math.MaxInt32):
		return spec, keyRules.broken("rateLimitRpm")
	case r.KeyHash != nil && (hashErr != nil || len(spec.Hash) != sha256.Size):
		return spec, keyRules.broken("keyHash")
	case r.KeyPrefix != "" && (r.KeyHash == nil || len(r.KeyPrefix) > maxPrefixBytes || !api.IsName(r.KeyPrefix)):
		return spec, keyRules.broken("keyPrefix")
	}
	return spec, nil
}
