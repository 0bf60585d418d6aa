package config

import (
	"errors"
	"math"
	"net/netip"
	"net/url"
	"strings"
	"time"
)

// Webhooks holds the settings of webhook delivery.
type Webhooks struct {
	Enabled bool
	// Allowed are the targets that need not be public.
	Allowed []AllowedTarget
	// A delivery fails once it has had Retries and RetryFor has passed since its first attempt.
	Retries  int
	RetryFor time.Duration
	// MaxConcurrent is for each webhook, in each consumer.
	MaxConcurrent                    int
	Timeout, BackoffBase, BackoffMax time.Duration
	LogRetention                     time.Duration
	// LinkBase is where links to the dashboard begin. There are none while it is empty.
	LinkBase string
	// AlertInterval is the least time between two checks of a rule.
	AlertInterval time.Duration
}

// AllowedTarget is a host in lower case, and a port or "" for any.
type AllowedTarget struct{ Host, Port string }

func loadWebhooks(e *environment) Webhooks {
	milliseconds := func(name string, fallback, most int) time.Duration {
		return time.Duration(e.integer(name, fallback, 1, most)) * time.Millisecond
	}
	// A number of retries takes the place of a time. Those few retries are worth
	// making soon; over a day, five minutes between them make about 300.
	retryFor, longestWait := e.duration("WEBHOOK_RETRY_FOR", 24*time.Hour, time.Second), 300_000
	if e.text("WEBHOOK_MAX_RETRIES", "") != "" {
		retryFor, longestWait = 0, 30_000
		if e.text("WEBHOOK_RETRY_FOR", "") != "" {
			e.refuse("WEBHOOK_MAX_RETRIES", "takes the place of WEBHOOK_RETRY_FOR; set only one of them")
		}
	}
	return Webhooks{
		Enabled:       e.boolean("WEBHOOKS_ENABLED", true),
		Allowed:       read(e, "WEBHOOK_TARGET_ALLOWLIST", nil, parseAllowedTargets),
		Retries:       e.integer("WEBHOOK_MAX_RETRIES", 4, 0, 10),
		RetryFor:      retryFor,
		MaxConcurrent: e.integer("WEBHOOK_MAX_CONCURRENT", 10, 1, 100),
		Timeout:       milliseconds("WEBHOOK_TIMEOUT_MS", 5000, 30_000),
		BackoffBase:   milliseconds("WEBHOOK_BACKOFF_BASE_MS", 1000, math.MaxInt32),
		BackoffMax:    milliseconds("WEBHOOK_BACKOFF_MAX_MS", longestWait, math.MaxInt32),
		LogRetention:  time.Duration(e.integer("WEBHOOK_LOG_DAYS", 7, 1, MaxRetentionDays)) * 24 * time.Hour,
		AlertInterval: e.duration("ALERT_INTERVAL", 30*time.Second, time.Second),
	}
}

func parseAllowedTargets(text string) (targets []AllowedTarget, _ error) {
	for entry := range strings.SplitSeq(strings.ToLower(text), ",") {
		entry = strings.TrimSpace(entry)
		if _, err := netip.ParseAddr(entry); err == nil {
			targets = append(targets, AllowedTarget{Host: entry})
		} else if u, err := url.Parse("//" + entry); err != nil || u.Host != entry || strings.ContainsAny(entry, "*;") {
			return nil, errors.New("must be a comma-separated list of host or host:port, with no scheme, path or wildcard")
		} else if entry != "" {
			targets = append(targets, AllowedTarget{strings.TrimSuffix(u.Hostname(), "."), u.Port()})
		}
	}
	return targets, nil
}
