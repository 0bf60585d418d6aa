package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

func TestRedactionCommands(t *testing.T) {
	s := start(t)
	assert.Contains(t, s.exits(1, "admin", "redaction", "show", "default").stderr, "Name the tenant")
	assert.Contains(t, s.exits(1, "admin", "redaction", "show", "none").stderr, "there is no project")
	s.ok("admin", "redaction", "set", "default", "--tenant-id", s.tenant, "--preset", "credentials", "--pattern", `pin=\d{4,6}`)
	assert.Contains(t, s.ok("admin", "redaction", "show", "default", "--tenant-id", s.tenant), "preset\tcredentials\npattern\tpin=")

	assert.Contains(t, s.ok("admin", "redaction", "list"), s.tenant+"\tdefault\tcredentials\t0\t1\n")
	assert.Contains(t, s.exits(1, "admin", "redaction", "set", "default", "--tenant-id", s.tenant, "--field", "a", "--field", "").stderr, "fields[1]")

	s = s.withKey()
	s.ok("import", s.write("events.ndjson", apitest.NewEvent("a").WithRaw("payload", `{"t":"it is 4711"}`).JSON()))
	assert.Contains(t, s.ok("export", "ses"), "it is [REDACTED]")
	assert.Contains(t, s.exits(0, "admin", "redaction", "clear", "default", "--tenant-id", s.tenant).stderr, "no rules")
}
