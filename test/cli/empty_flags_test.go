package cli

import (
	"strings"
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

func TestAnEmptyFilterIsRefused(t *testing.T) {
	s := start(t)
	for command, flags := range map[string]string{
		"export bulk --dry-run": "user conversation environment release tag score", "workflows --tag a": "tag", "sessions": "source user",
		"scores": "name trace", "search": "tool label", "failures": "began-in release", "query": "since until user", "session s": "q",
		"export s": "q", "tail": "session trace type source q", "regression-set": "user", "diff t": "release",
		"alerts preview --above 1": "environment", "webhooks update wh_1 --enable": "environment",
	} {
		for flag := range strings.FieldsSeq(flags) {
			assert.Contains(t, s.exits(1, append(strings.Fields(command), "--"+flag, "")...).stderr, "--"+flag+" is empty", command)
		}
	}
}

func TestAnEmptyFlagDoesNotMakeAFreerKey(t *testing.T) {
	s := start(t)
	for _, flag := range []string{"--project", "--secret", "--tenant-id"} {
		assert.Contains(t, s.exits(1, "admin", "keys", "create", "--label", "a", flag, "").stderr, flag+" is empty")
	}
}
