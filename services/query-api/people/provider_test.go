package people

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/config"
)

func TestAnAddressCountsOnlyIfTheProviderVouchesForIt(t *testing.T) {
	for _, c := range []struct {
		verified     any
		trust, taken bool
	}{
		{true, false, true}, {"true", false, true}, {nil, true, true},
		{nil, false, false}, {false, true, false}, {"false", true, false},
	} {
		email := claims{"email": "Ada@Example.com", "email_verified": c.verified}.email(config.OIDC{TrustEmail: c.trust})
		assert.Equal(t, c.taken, email == "ada@example.com", "%+v", c)
	}
	assert.NotEqual(t, "kim@example.com", claims{"email": "\u212Aim@example.com", "email_verified": true}.email(config.OIDC{}))
}

func TestOnlyGroupsThatGiveARoleAreKept(t *testing.T) {
	o := config.OIDC{GroupsClaim: "roles", GroupRoles: []config.GroupRole{{Group: "a"}, {Group: "a"}, {Group: "b"}}}
	assert.Equal(t, []string{"a"}, claims{"roles": []any{"z", map[string]any{}, "a"}, "groups": []any{"b"}}.groups(o))
	assert.Equal(t, []string{"b"}, claims{"roles": "b"}.groups(o))
	assert.Empty(t, claims{}.groups(o))
}

func TestOfflineAccessIsAskedForWhereTheProviderListsIt(t *testing.T) {
	const offered = `["openid","offline_access"]`
	for _, c := range []struct{ listed, variable, value, want string }{
		{offered, "", "", "openid email offline_access"},
		{offered, "OIDC_SCOPES", "openid groups", "openid groups offline_access"},
		{offered, "OIDC_SCOPES", "offline_access openid", "offline_access openid"},
		{offered, "OIDC_OFFLINE_ACCESS", "false", "openid email"},
		{`["openid"]`, "", "", "openid email"},
		{`null`, "", "", "openid email"},
	} {
		discovery := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = fmt.Fprintf(w, `{"issuer":"http://%s","scopes_supported":%s}`, r.Host, c.listed)
		}))
		t.Cleanup(discovery.Close)
		env := map[string]string{"PUBLIC_URL": "https://aep.example.com", "OIDC_ISSUER": discovery.URL, "OIDC_CLIENT_ID": "aep", c.variable: c.value}
		cfg, err := config.Load(func(name string) string { return env[name] }, false)
		require.NoError(t, err)
		found, err := (&provider{cfg: cfg}).client(t.Context())
		require.NoError(t, err)
		assert.Equal(t, c.want, strings.Join(found.oauth.Scopes, " "), "%+v", c)
	}
}
