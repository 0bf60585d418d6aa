package webhook

import (
	"net/url"
	"strings"
)

// All is the type that asks for every event, session and alert.
const All = "all"

// IsAtSlack reports whether a target gets Slack's format, and only its few types, by default.
func IsAtSlack(target string) bool {
	parsed, err := url.Parse(target)
	return err == nil && strings.EqualFold(parsed.Hostname(), "hooks.slack.com")
}
