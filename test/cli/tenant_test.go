package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// A script whose $TENANT is unset must not get every tenant's events.
func TestAnEmptyTenantIsRefused(t *testing.T) {
	s := start(t)
	for _, command := range [][]string{{"sessions"}, {"export", "bulk", "--dry-run"}} {
		assert.Contains(t, s.exits(1, append(command, "--tenant", "")...).stderr, "--tenant is empty")
	}
}
