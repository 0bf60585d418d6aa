package config_test

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMistakesInSignInSettingsStopTheStart(t *testing.T) {
	right := map[string]string{"PUBLIC_URL": "https://aep.example.com/", "OIDC_ISSUER": "https://id.example.com/", "OIDC_CLIENT_ID": "aep"}
	cfg, err := load(right, false)
	require.NoError(t, err)
	assert.Equal(t, []string{"https://aep.example.com", "https://id.example.com/"}, []string{cfg.PublicURL, cfg.OIDC.Issuer})

	for _, mistake := range [][2]string{
		{"PUBLIC_URL", ""}, {"PUBLIC_URL", "aep.example.com"},
		{"OIDC_ISSUER", ""}, {"OIDC_ISSUER", "http://id.example.com"},
		{"OIDC_CLIENT_ID", ""}, {"OIDC_SCOPES", "email"},
		{"OIDC_GROUP_ROLES", `[{"group":"a","role":"admin"}]`},
		{"OIDC_GROUP_ROLES", `[{"group":"a","tenant":"acme","allTenants":true,"role":"admin"}]`},
		{"OIDC_GROUP_ROLES", `[{"group":"a","tenant":"acme","role":"owner"}]`},
		{"OIDC_GROUP_ROLES", `[{"tenant":"acme","role":"admin"}]`},
	} {
		env := maps.Clone(right)
		env[mistake[0]] = mistake[1]
		_, err := load(env, false)
		assert.ErrorContains(t, err, mistake[0]+" must", mistake[1])
	}
}
