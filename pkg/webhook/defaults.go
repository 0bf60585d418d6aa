package webhook

import (
	"net/url"
	"strings"
)

// All, among a webhook's types, asks for every event, session and alert.
const All = "all"

// IsAtSlack reports whether a target gets Slack's format, and only its few types, by default.
func IsAtSlack(target string) bool {
	parsed, err := url.Parse(target)
	return err == nil && strings.EqualFold(parsed.Hostname(), "hooks.slack.com")
}
