//go:build upgrade

package upgrade

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

func testKeys(t *testing.T, u *upgrade) {
	const tenant, secret, takenOver = "keys", "the signing secret", "aep_a_key_from_the_reference_server"
	newKey := func(fields apitest.Object) apitest.Key {
		fields["tenantId"] = tenant
		return u.release.NewKey(t, fields)
	}
	reader, writer := newKey(apitest.Object{"scopes": []string{"read"}, "label": "日本"}), newKey(apitest.Object{"scopes": []string{"write"}, "rateLimitRpm": 6000})
	signer, revoked := newKey(apitest.Object{"hmacSecret": secret}), newKey(apitest.Object{})
	u.release.Admin(t).Delete("/admin/keys/" + revoked.ID).Expect(http.StatusOK)
	u.release.Admin(t).Post("/admin/keys", apitest.Object{
		"tenantId": tenant, "keyHash": fmt.Sprintf("%x", sha256.Sum256([]byte(takenOver))), "keyPrefix": takenOver[:12],
	}).Expect(http.StatusCreated)
	const own = `keys.#(tenantId=="keys")#`
	listed := u.release.Admin(t).Read("/admin/keys").Value(own)
	require.Len(t, listed.Array(), 5)

	today := u.replace(t)
	reader, writer, signer, revoked = today.with(t, reader), today.with(t, writer), today.with(t, signer), today.with(t, revoked)
	assert.Empty(t, differences("keys", listed, today.Admin(t).Read("/admin/keys").Value(own)))

	plain := event("plain", "ses").JSON()
	reader.Post("/events", plain).Expect(http.StatusForbidden)
	writer.Get("/sessions").Expect(http.StatusUnauthorized)
	revoked.Post("/events", plain).Expect(http.StatusUnauthorized)
	revoked.Get("/sessions").Expect(http.StatusUnauthorized)
	assert.Equal(t, "6000", writer.Post("/events", plain).Header.Get("X-RateLimit-Limit"))

	signedWith := func(secret string) string {
		signed, err := aep.Sign([]byte(event("signed", "ses").JSON()), secret)
		require.NoError(t, err)
		return string(signed)
	}
	signer.Post("/events", event("unsigned", "ses")).Expect(http.StatusUnauthorized)
	signer.Post("/events", signedWith("another secret")).Expect(http.StatusUnauthorized)
	send(t, signer, signedWith(secret))

	assertTimeline(t, reader, "ses", []string{plain, signedWith(secret)})
	assert.Equal(t, 2, today.Client(t, takenOver).Read("/metrics").Int("accepted"))
}

func testProjects(t *testing.T, u *upgrade) {
	_, tiered := u.release.NewProject(t, apitest.Object{"name": "Tiered", "tier": "team", "eventsPerSecond": 500})
	key, limited := u.release.NewProject(t, apitest.Object{"name": "Limited", "eventQuota": 3})
	send(t, key, numbered("ses", 0, 2)...)
	require.Len(t, timeline(key, "ses"), 2)
	before := record(t, u.release.Admin(t), tiered, limited)

	today := u.replace(t)
	key = today.with(t, key)
	before.assertSame(t, today.Admin(t))
	send(t, key, numbered("ses", 2, 3)...)
	assert.Equal(t, 3, key.Post("/events", event("too many", "ses")).Expect(http.StatusTooManyRequests).Int("usage"))
	assertTimeline(t, key, "ses", numbered("ses", 0, 3))
}

func testRedaction(t *testing.T, u *upgrade) {
	inProject, project := u.release.NewProject(t, apitest.Object{})
	inDefault := u.release.NewTenant(t)
	keys := map[string]apitest.Key{project + "/redaction": inProject, "/admin/projects/default/redaction?tenant=" + inDefault.Tenant: inDefault}
	withSecrets := func(id string) string {
		return event(id, "ses").WithRaw("payload", `{"pin":1234,"note":"123-45-6789 and postgres://me:hunter2@db","kept":"as sent"}`).JSON()
	}
	const redacted = `{"pin":"[REDACTED]","note":"[REDACTED] and postgres://me:[REDACTED]@db","kept":"as sent"}`
	rules := answers{}
	for path, key := range keys {
		u.release.Admin(t).Do(http.MethodPut, path,
			`{"presets":["credentials"],"fields":["pin"],"patterns":[{"name":"ssn","regex":"\\d{3}-\\d\\d-\\d{4}"}]}`).Expect(http.StatusOK)
		rules[path] = settled(t, u.release.Admin(t), path)
		// A pod that knows a key that was made after the rules has the rules too.
		send(t, u.release.NewKey(t, apitest.Object{"tenantId": key.Tenant}), event("first", "other").JSON())
		send(t, key, withSecrets("before"))
	}

	today := u.replace(t)
	rules.assertSame(t, today.Admin(t))
	for _, key := range keys {
		key = today.with(t, key)
		send(t, key, withSecrets("after"))
		awaitCount(t, key, 3)
		assert.Equal(t, "["+redacted+","+redacted+"]", key.Read("/sessions/ses/events").Raw("events.#.payload"))
	}
}
