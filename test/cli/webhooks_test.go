package cli

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

// The webhook is never enabled and the tenant sends nothing, so no call is made.
func TestWebhookCommands(t *testing.T) {
	s := start(t).withKey()
	assert.Regexp(t, `^whsec_\w+\n$`, s.ok("webhooks", "create", "--url", "https://hooks.invalid/a", "--events", "session.failed, task.failed", "--disabled"))
	id := strings.TrimSpace(decoded[struct{ Webhooks []struct{ ID string } }](s, "webhooks", "list").Webhooks[0].ID)
	assert.Contains(t, s.ok("webhooks", "get", id), "\tdisabled\tsession.failed,task.failed\thttps://hooks.invalid/a")
	assert.Contains(t, s.ok("webhooks", "update", id, "--events", "*", "--disable"), "\tdisabled\t*\t")
	assert.Contains(t, s.exits(1, "webhooks", "update", id, "--events", "oops").stderr, "session.stalled")
	assert.Contains(t, s.ok("webhooks", "deliveries", id, "--since", "1h", "--json"), `"deliveries": []`)
	assert.Equal(t, "Deleted "+id+".\n", s.ok("webhooks", "delete", id))
	assert.Contains(t, s.exits(1, "webhooks", "get", id).stderr, "there is no webhook")
	assert.Contains(t, s.exits(1, "webhooks", "get", "").stderr, "the webhook's id is empty")
}

// No webhook is enabled, so no call is made.
func TestANewWebhookHearsOfFailuresAndAlertsByDefault(t *testing.T) {
	s := start(t)
	types := func(flags ...string) string {
		return strings.Join(decoded[struct {
			Types []string `json:"event_types"`
		}](s, append([]string{"webhooks", "create", "--disabled", "--url", "http://127.0.0.1/hook"}, flags...)...).Types, " ")
	}
	const all = "* session.failed session.stalled alert.fired alert.cleared"
	assert.Equal(t, all, types())
	assert.Equal(t, all, types("--events", "all,alert.fired,all"))
	assert.Equal(t, "*", types("--events", "*"))
	assert.Equal(t, "session.failed alert.fired alert.cleared", types("--format", "slack"))
}

func TestRedeliveryAndTheAdminsWebhookCommands(t *testing.T) {
	target := httptest.NewServer(http.NotFoundHandler())
	defer target.Close()
	s := start(t).withKey()
	hook := decoded[struct {
		ID    string
		KeyID string `json:"key_id"`
	}](s, "webhooks", "create", "--url", target.URL)
	s.ok("emit", "--type", "task.created", "--source", "agent://a", "--session", "s", "--trace", "t")
	failed := func() (id string) {
		apitest.Eventually(t, "a failed delivery", func() bool {
			id = regexp.MustCompile(`whd_\w+`).FindString(s.exits(0, "webhooks", "deliveries", hook.ID, "--status", "failed").stdout)
			return id != ""
		})
		return id
	}

	id := failed()
	assert.Equal(t, "Queued 0 failed calls again.\n", s.ok("webhooks", "redeliver", hook.ID, "--until", "1h"))
	assert.Equal(t, "Queued 1 failed call again.\n", s.ok("webhooks", "redeliver", hook.ID, "--since", "1h"))
	assert.Equal(t, "Queued "+id+" again.\n", s.ok("webhooks", "redeliver", hook.ID, "--delivery", failed()))
	assert.Contains(t, s.exits(1, "webhooks", "redeliver", hook.ID, "--delivery", "whd_none").stderr, "there is no delivery")
	assert.Contains(t, s.exits(1, "webhooks", "redeliver", hook.ID, "--delivery", "").stderr, "--delivery is empty")

	revoked := s.exits(0, "admin", "keys", "delete", hook.KeyID)
	assert.Regexp(t, hook.ID+`.*\tdisabled\t.*\(revoked\)`, revoked.stdout)
	assert.Contains(t, revoked.stderr, "aep admin webhooks enable")
	s.ok("admin", "webhooks", "enable", hook.ID)
	assert.Regexp(t, hook.ID+".*\tenabled\t", s.ok("admin", "webhooks", "list"))
	assert.Contains(t, s.ok("admin", "webhooks", "disable", hook.ID), "\tdisabled\t")
	s.ok("admin", "webhooks", "delete", hook.ID)
	assert.Contains(t, s.exits(1, "admin", "webhooks", "delete", hook.ID).stderr, "aep admin webhooks list")

	s = s.withKey()
	keyID := decoded[struct {
		KeyID string `json:"key_id"`
	}](s, "webhooks", "create", "--url", target.URL).KeyID
	assert.Contains(t, s.ok("admin", "keys", "delete", keyID, "--keep-webhooks"), "\tenabled\t")
}
