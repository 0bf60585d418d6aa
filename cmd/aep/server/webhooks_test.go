package server

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAConsumerWithoutTheSecretsKeyLeavesWebhooksToAnother(t *testing.T) {
	r := newRig(t, "WEBHOOK_TARGET_ALLOWLIST=127.0.0.1")
	target := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer target.Close()
	front := r.start(Ingest | Query)
	secretsKey := r.env["SECRETS_KEY"]
	r.env["SECRETS_KEY"] = ""
	r.env["WEBHOOKS_ENABLED"] = "false"
	keyless := r.start(Consumer)

	key := front.newKey("")
	require.Equal(t, http.StatusCreated, front.post("/webhooks", key, `{"target_url":"`+target.URL+`"}`).status)
	require.Equal(t, http.StatusAccepted, front.send(key, "a").status)
	r.awaitStored(1)
	require.NoError(t, keyless.stop())
	require.Equal(t, 1, r.count(`SELECT count(*) FROM webhook_deliveries WHERE attempts = 0`))

	r.env["SECRETS_KEY"], r.env["WEBHOOKS_ENABLED"] = secretsKey, ""
	r.start(Consumer)
	eventually(t, "it is delivered", func() bool { return r.count(`SELECT count(*) FROM webhook_deliveries WHERE status = 'success'`) == 1 })
}
