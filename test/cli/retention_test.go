package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

func TestProjectsAndErasure(t *testing.T) {
	s := start(t)
	id := strings.TrimSpace(s.ok("admin", "projects", "create", "--tenant-id", s.tenant, "--tier", "free", "--event-quota", "5"))
	s = s.withKey("--project", id)
	s.ok("import", s.write("events.ndjson", apitest.NewEvent("a").JSON(), apitest.NewEvent("b").In("other").JSON()))
	assert.Contains(t, s.ok("admin", "projects", "list"), s.tenant+"\tfree\t2\t5\tunlimited\t30 days")
	assert.Contains(t, s.ok("admin", "projects", "update", id, "--event-quota", "unlimited"), "\t2\tunlimited\tunlimited\t30 days")
	assert.Contains(t, s.exits(1, "admin", "projects", "show", "none").stderr, "there is no project")

	assert.Contains(t, s.exits(1, "admin", "erase", "tenant", s.tenant).stderr, "--yes")
	assert.Contains(t, s.exits(1, "admin", "erase", "session", "other", "--yes").stderr, "tenant is missing")
	assert.Equal(t, "Erased 1 event and 1 session.\n", s.ok("admin", "erase", "session", "other", "--tenant-id", s.tenant, "--yes"))
	assert.Equal(t, "Erased 1 event and 1 session.\n", s.ok("admin", "erase", "tenant", s.tenant, "--yes"))
}

func TestATenantsRetentionInTheBuiltInProject(t *testing.T) {
	s := start(t)
	assert.Contains(t, s.exits(1, "admin", "projects", "update", "default", "--retention-days", "30").stderr, "--tenant-id")
	s.ok("admin", "projects", "update", "default", "--tenant-id", s.tenant, "--retention-days", "30")
	assert.Contains(t, s.ok("admin", "projects", "list"), "default\t"+s.tenant+"\t-\t-\t-\t-\t30 days")
	assert.NotContains(t, s.ok("admin", "projects", "update", "default", "--tenant-id", s.tenant, "--retention-days", "unlimited"), s.tenant)
}

func TestDeletingAProject(t *testing.T) {
	s := start(t)
	create := func() string { return strings.TrimSpace(s.ok("admin", "projects", "create", "--tenant-id", s.tenant)) }
	unused, used := create(), create()
	s.withKey("--project", used)
	assert.Contains(t, s.exits(1, "admin", "projects", "delete", used).stderr, "Revoke them first")
	assert.Equal(t, "Deleted project "+unused+".\n", s.ok("admin", "projects", "delete", unused))
	assert.Contains(t, s.exits(1, "admin", "projects", "delete", unused).stderr, "there is no project")
}
