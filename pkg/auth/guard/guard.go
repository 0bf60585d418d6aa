// Package guard decides from the credentials of an HTTP request what it may do.
package guard

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth"
	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
)

// Guards decide who may use a route. Their errors are *httpapi.Error.
type Guards struct {
	keys    *auth.Keyring
	cfg     config.Config
	origins *http.CrossOriginProtection
}

// New checks requests against a keyring and the tokens in cfg.
func New(keys *auth.Keyring, cfg config.Config) *Guards {
	return &Guards{keys: keys, cfg: cfg, origins: trustedOrigins(cfg.PublicURL)}
}

// Credential returns the key or token in a request's headers, or "".
func Credential(h http.Header) string {
	authorization := h.Get("Authorization")
	if scheme, value, _ := strings.Cut(authorization, " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(value)
	}
	return cmp.Or(h.Get("X-Api-Key"), h.Get("X-Codon-Api-Key"))
}

// Writer returns the key that credential is, if it may send events.
func (g *Guards) Writer(credential string) (*auth.Key, error) {
	if credential == "" {
		return nil, unauthorized("API key required").With("hint", "Send a key with the write scope as 'Authorization: Bearer <key>'.")
	}
	key, err := g.keys.Lookup(credential)
	switch {
	case errors.Is(err, auth.ErrUnknownKey):
		return nil, unauthorized("Invalid API key")
	case errors.Is(err, auth.ErrRevokedKey):
		return nil, unauthorized("API key has been revoked")
	case err != nil:
		return nil, keysUnavailable(err)
	case !key.Can(auth.ScopeWrite):
		return nil, httpapi.NewError(http.StatusForbidden, "Insufficient scope — key requires 'write' permission").With("granted", key.Scopes)
	}
	return key, nil
}

// Metrics admits the holder of METRICS_TOKEN.
func (g *Guards) Metrics(c *gin.Context) error {
	if Credential(c.Request.Header) == "" && g.open(c, g.cfg.MetricsToken) {
		return nil
	}
	return checkToken(c, g.cfg.MetricsToken, "METRICS_TOKEN", "Metrics not configured", "Invalid metrics token")
}

// open reports whether a request needs no token. The Host header is checked
// because a web page can point its own domain at 127.0.0.1.
func (g *Guards) open(c *gin.Context, token string) bool {
	return token == "" && g.cfg.Local() && config.IsLoopback((&url.URL{Host: c.Request.Host}).Hostname())
}

func checkToken(c *gin.Context, token, setting, unset, wrong string) error {
	switch {
	case token == "":
		return httpapi.NewError(http.StatusServiceUnavailable, unset).With("hint", "Start the server with "+setting+" set.")
	case !matches(Credential(c.Request.Header), token):
		return unauthorized(wrong)
	}
	return nil
}

// matches compares hashes, so that timing gives away not even the length.
func matches(given, token string) bool {
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(token))
	return token != "" && subtle.ConstantTimeCompare(a[:], b[:]) == 1
}

func unauthorized(text string) *httpapi.Error {
	return httpapi.NewError(http.StatusUnauthorized, text)
}

func keysUnavailable(cause error) error {
	return httpapi.Unavailable("This key is new to this server, and the database cannot be reached to check it.", cause)
}
