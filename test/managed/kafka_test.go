//go:build docker

package managed

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

func TestKafkaWithClientCertificateOAuthAndLeastACLs(t *testing.T) {
	cluster, server := start(t, rig.KafkaOAuth)
	awaitFullService(t, server)
	assert.NotContains(t, cluster.Logs(), "AUTHORIZATION_FAILED")

	for setting, cause := range map[string]string{
		"KAFKA_SASL_PASSWORD=not-the-password": "invalid_client",
		"KAFKA_CERT_FILE= KAFKA_KEY_FILE=":     "certificate",
	} {
		t.Run("the log explains "+setting, func(t *testing.T) { testLogExplains(t, cluster, setting, cause) })
	}
}
