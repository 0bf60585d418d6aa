package people

import (
	"testing"

	"github.com/stretchr/testify/assert"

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
