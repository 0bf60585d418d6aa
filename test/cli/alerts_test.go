package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAlertCommands(t *testing.T) {
	s := start(t).withKey()
	rule := []string{"--measure", "failure_rate", "--environment", "production", "--above", "7%", "--for", "10m"}
	const words = "The failure rate of runs (environment production) over 10 minutes is above 7% for 10 minutes."
	assert.Contains(t, s.ok(append([]string{"alerts", "preview"}, rule...)...), words+"\nIt would have fired 0 times")
	id := decoded[struct{ ID string }](s, append([]string{"alerts", "create", "--title", "Prod"}, rule...)...).ID
	assert.Contains(t, s.ok("alerts", "list"), id+"\tok\t-\tProd: "+words)
	assert.Contains(t, s.ok("alerts", "replace", id, "--of", "steps", "--measure", "cost", "--window", "1h", "--above", "3x"),
		"The cost of steps over 1 hour is above 3 times the usual.")
	assert.Contains(t, s.ok("alerts", "replace", id, "--new-failures", "--kind", "loop"), "A group of loops is new")
	assert.Contains(t, s.ok("alerts", "disable", id), "\tdisabled\t")
	assert.Contains(t, s.ok("alerts", "history", id, "--json"), `"notices": []`)
	assert.Contains(t, s.exits(1, "alerts", "test", id).stderr, "No enabled webhook")
	assert.Contains(t, s.exits(1, "alerts", "create", "--above", "many").stderr, "20, 5% or 3x")
	s.ok("alerts", "delete", id)
	assert.Contains(t, s.exits(1, "alerts", "enable", id).stderr, "there is no alert")

	hook := decoded[struct{ ID string }](s, "webhooks", "create", "--url", "https://hooks.invalid/a", "--disabled", "--format", "slack", "--release", "1.5").ID
	assert.Contains(t, s.ok("webhooks", "get", hook), "\tslack\trelease=1.5")
	assert.Contains(t, s.ok("webhooks", "update", hook, "--all-runs"), "\tslack\tall")
	assert.Contains(t, s.exits(1, "webhooks", "test", hook).stderr, "disabled")
}
