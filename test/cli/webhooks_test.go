package cli

import (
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

func TestRedactionCommands(t *testing.T) {
	s := start(t)
	assert.Contains(t, s.exits(1, "admin", "redaction", "show", "default").stderr, "Name the tenant")
	assert.Contains(t, s.exits(1, "admin", "redaction", "show", "none").stderr, "there is no project")
	s.ok("admin", "redaction", "set", "default", "--tenant-id", s.tenant, "--preset", "credentials", "--pattern", `pin=\d{4,6}`)
	assert.Contains(t, s.ok("admin", "redaction", "show", "default", "--tenant-id", s.tenant), "preset\tcredentials\npattern\tpin=")

	s = s.withKey()
	s.ok("import", s.write("events.ndjson", apitest.NewEvent("a").WithRaw("payload", `{"t":"it is 4711"}`).JSON()))
	assert.Contains(t, s.ok("export", "ses"), "it is [REDACTED]")
	assert.Contains(t, s.exits(0, "admin", "redaction", "clear", "default", "--tenant-id", s.tenant).stderr, "no rules")
}
