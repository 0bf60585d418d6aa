package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAConsumerThatCouldSignNoWebhookDoesNotStart(t *testing.T) {
	refused := start(t).exits(1, "consumer")
	assert.Contains(t, refused.stdout+refused.stderr, "SECRETS_KEY, or else WEBHOOKS_ENABLED=false, must be set")
}
