package config_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestWebhooksAreRetriedForATimeOrANumberOfTimes(t *testing.T) {
	for _, tc := range []struct {
		env                   map[string]string
		retries               int
		retryFor, longestWait time.Duration
	}{
		{nil, 4, 24 * time.Hour, 5 * time.Minute},
		{map[string]string{"WEBHOOK_RETRY_FOR": "72h", "WEBHOOK_BACKOFF_MAX_MS": "2000"}, 4, 72 * time.Hour, 2 * time.Second},
		{map[string]string{"WEBHOOK_MAX_RETRIES": "0"}, 0, 0, 30 * time.Second},
		{map[string]string{"WEBHOOK_MAX_RETRIES": "10", "WEBHOOK_BACKOFF_MAX_MS": "3600000"}, 10, 0, time.Hour},
	} {
		c, err := load(tc.env, false)
		require.NoError(t, err)
		require.Equal(t, []any{tc.retries, tc.retryFor, tc.longestWait}, []any{c.Webhooks.Retries, c.Webhooks.RetryFor, c.Webhooks.BackoffMax}, tc.env)
	}
	_, err := load(map[string]string{"WEBHOOK_MAX_RETRIES": "3", "WEBHOOK_RETRY_FOR": "1h"}, false)
	require.ErrorContains(t, err, "set only one")
}
