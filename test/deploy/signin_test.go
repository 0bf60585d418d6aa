//go:build deploy

package deploy_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth/role"
	"github.com/aep-pipeline/aep-pipeline/pkg/config"
)

var signIn = slices.Concat(trial, []string{
	"--set", "publicUrl=https://aep.example.com/obs,oidc.issuer=https://id.example.com:8444/realms/a,oidc.clientId=aep",
	"--set", "oidc.clientSecret.name=oidc,oidc.caSecret.name=oidc-ca",
	"--set-json", `oidc.groupRoles=[{"group":"cn=a,dc=b","tenant":"acme","role":"editor"},{"group":"ops","allTenants":true,"role":"admin"}]`,
})

func TestOnlyQueryPodsKnowAndReachTheSignInProvider(t *testing.T) {
	all := render(t, signIn)
	assert.Equal(t, []string{"aep-query-api"}, all.having(`env.#(name="OIDC_CLIENT_SECRET").valueFrom.secretKeyRef.name`, "oidc"))
	assert.Equal(t, []string{"aep-query-api"}, all.having(`env.#(name="SSL_CERT_FILE").value`, "/etc/aep/oidc-ca/ca.crt"))
	for _, workload := range all.of("Deployment", "Job", "CronJob", "Pod") {
		assert.Equal(t, nameOf(workload) == "aep-query-api", all.allows(workload, destination{address: "203.0.113.1", port: 8444}), nameOf(workload))
	}

	pod := podOf(all.find(t, "Deployment", "aep-query-api"))
	cfg, err := config.Load(func(name string) string { return settingOf(pod, name).Get("value").Str }, false)
	require.NoError(t, err)
	assert.Equal(t, []config.GroupRole{
		{Group: "cn=a,dc=b", Tenant: "acme", Role: role.Editor}, {Group: "ops", AllTenants: true, Role: role.Admin},
	}, cfg.OIDC.GroupRoles)
}

func TestMistakesInSignInValuesAreNamed(t *testing.T) {
	for setting, cause := range map[string]string{
		"publicUrl=":                        "set publicUrl",
		"oidc.clientId=":                    "set oidc.clientId",
		"oidc.issuer=http://id.example.com": "issuer",
		"oidc.groupRoles[0].role=owner":     "role",
	} {
		_, err := template.try(slices.Concat(signIn, []string{"--set", setting})...)
		assert.ErrorContains(t, err, cause, setting)
	}
}
