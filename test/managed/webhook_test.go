//go:build docker && linux

package managed

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

func TestAWebhookOverTLSNeedsATrustedCertificate(t *testing.T) {
	calls := make(chan string, 100)
	receiver := httptest.NewTLSServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { calls <- r.Header.Get("X-AEP-Delivery-Id") }))
	t.Cleanup(receiver.Close)
	authority := filepath.Join(t.TempDir(), "authority.pem")
	require.NoError(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: receiver.Certificate().Raw}), 0o600))

	cluster, server := start(t)
	key := server.NewTenant(t)
	log := "/webhooks/" + key.Post("/webhooks", apitest.Object{"target_url": receiver.URL}).Expect(http.StatusCreated).Text("id") + "/deliveries"
	delivery := func(condition string) apitest.Reply {
		return key.ReadUntil(log, func(r apitest.Reply) bool { return r.Has("deliveries.#(" + condition + ")") })
	}

	key.Send(apitest.NewEvent("a"))
	assert.Contains(t, delivery(`last_error%"?*"`).Text("deliveries.0.last_error"), "certificate")
	assert.Empty(t, calls)

	for _, pod := range cluster.Pods(rig.RoleConsumer) {
		require.NoError(t, pod.Stop())
	}
	trusting, err := cluster.NewPod(rig.RoleConsumer, "SSL_CERT_FILE="+authority)
	require.NoError(t, err)
	require.NoError(t, trusting.Start(t.Context()))
	id := delivery(`status=="success"`).Text("deliveries.0.id")
	assert.Equal(t, id, <-calls)
}
