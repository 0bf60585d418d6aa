package aep

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

// AlertRule says when to be told. It has a Query and one of the four limits, or else Failures.
type AlertRule struct {
	Name string `json:"name,omitempty"`

	// Query has Of, one measure, Filters and Only. A run counts when it ends.
	Query *Query `json:"query,omitzero"`
	// Window is how far back each check looks: whole minutes up to an hour, or whole hours up to a day. The default is 10m.
	Window string `json:"window,omitempty"`
	// Above and Below are in the measure's unit. AboveUsual and BelowUsual are multiples of its usual level.
	Above      *float64 `json:"above,omitzero"`
	Below      *float64 `json:"below,omitzero"`
	AboveUsual *float64 `json:"above_usual,omitzero"`
	BelowUsual *float64 `json:"below_usual,omitzero"`
	// For is how long the limit must stay crossed, such as 5m. The default is to fire at once.
	For string `json:"for,omitempty"`
	// MinCount is how many runs, steps or scores the window must have.
	MinCount int64 `json:"min_count,omitzero"`

	Failures *FailureWatch `json:"failures,omitzero"`

	// WebhookIDs are those to call. Without any, they are all that ask for the notice's type.
	WebhookIDs []string `json:"webhook_ids,omitempty"`
	// Enabled is true unless set.
	Enabled *bool `json:"enabled,omitzero"`
}

// FailureWatch fires for each group of failures that is new or has come back, in a run that Filters chooses.
type FailureWatch struct {
	// Kind is KindError unless set.
	Kind    FailureKind `json:"kind,omitempty"`
	Filters Filter      `json:"filters,omitzero"`
}

// AlertState says how a rule stands.
type AlertState string

// The states. A pending rule's limit is crossed, but not yet for long enough. A rule of failures never fires for longer than a moment, and is AlertOK.
const (
	AlertOK       AlertState = "ok"
	AlertPending  AlertState = "pending"
	AlertFiring   AlertState = "firing"
	AlertDisabled AlertState = "disabled"
)

// Alert is a stored rule, and what its last check found.
type Alert struct {
	ID     string `json:"id"`
	Tenant string `json:"tenant_id"`
	AlertRule
	// Description is the rule in words.
	Description string     `json:"description"`
	State       AlertState `json:"state"`
	StateSince  time.Time  `json:"state_since"`
	// CheckedAt is zero before the first check. Value and Threshold are nil if it found none, and Reading has them in words.
	CheckedAt time.Time `json:"checked_at,omitzero"`
	Value     *float64  `json:"value,omitzero"`
	Threshold *float64  `json:"threshold,omitzero"`
	Reading   string    `json:"reading,omitempty"`
	// Problem says why the rule cannot be judged at present.
	Problem   string    `json:"problem,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
}

// The types of a Notice. A webhook can ask for the first two.
const (
	NoticeFired   = "alert.fired"
	NoticeCleared = "alert.cleared"
	NoticeTest    = "test"
)

// Notice is what an alert tells.
type Notice struct {
	Type string `json:"type"`
	// AlertID is empty in the test of a webhook, and in a preview.
	AlertID string    `json:"alert_id,omitempty"`
	Name    string    `json:"name,omitempty"`
	Time    time.Time `json:"time"`
	Message string    `json:"message"`

	Value     *float64 `json:"value,omitzero"`
	Threshold *float64 `json:"threshold,omitzero"`
	FailureID string   `json:"failure_id,omitempty"`
	// More counts the groups that were found along with this one, and get no call of their own.
	More int `json:"more,omitzero"`
}

// AlertPreview is what a rule would have done in the last week.
type AlertPreview struct {
	Description string    `json:"description"`
	Since       time.Time `json:"since"`
	Until       time.Time `json:"until"`
	// StepSeconds is the time between the checks that were played through. It is 0 for a rule of failures.
	StepSeconds int64 `json:"step_seconds"`
	// Fired counts the times that it would have fired. Notices has the latest 100 of all it would have told, newest first.
	Fired   int      `json:"fired"`
	Notices []Notice `json:"notices"`
	// Points has, for each hour, the check that came nearest to firing.
	Points []AlertPoint `json:"points"`
}

// AlertPoint is one check of a preview.
type AlertPoint struct {
	Time      time.Time `json:"time"`
	Value     *float64  `json:"value"`
	Threshold *float64  `json:"threshold"`
}

// QueuedDelivery names a call that a webhook is about to get.
type QueuedDelivery struct {
	WebhookID  string `json:"webhook_id"`
	DeliveryID string `json:"delivery_id"`
}

func alertPath(id string) string { return "/alerts/" + url.PathEscape(id) }

// Alerts returns all rules, newest first.
func (c *Client) Alerts(ctx context.Context) ([]Alert, error) {
	var reply struct {
		Alerts []Alert `json:"alerts"`
	}
	err := c.Do(ctx, http.MethodGet, "/alerts", nil, nil, &reply)
	return reply.Alerts, err
}

// Alert returns one rule.
func (c *Client) Alert(ctx context.Context, id string) (alert Alert, err error) {
	err = c.Do(ctx, http.MethodGet, alertPath(id), nil, nil, &alert)
	return alert, err
}

// AlertHistory returns the latest 100 things that a rule has told in 30 days, newest first.
func (c *Client) AlertHistory(ctx context.Context, id string) ([]Notice, error) {
	var reply struct {
		Notices []Notice `json:"notices"`
	}
	err := c.Do(ctx, http.MethodGet, alertPath(id)+"/history", nil, nil, &reply)
	return reply.Notices, err
}

// PreviewAlert says when a rule would have fired in the last week. It stores nothing.
func (c *Client) PreviewAlert(ctx context.Context, rule AlertRule) (preview AlertPreview, err error) {
	err = c.Do(ctx, http.MethodPost, "/alerts/preview", nil, rule, &preview)
	return preview, err
}

// CreateAlert stores a rule. Like those below, it needs a key with both scopes.
func (c *Client) CreateAlert(ctx context.Context, rule AlertRule) (alert Alert, err error) {
	err = c.Do(ctx, http.MethodPost, "/alerts", nil, rule, &alert)
	return alert, err
}

// ReplaceAlert puts a rule in the place of a stored one. If that is firing, it goes on until the new one clears.
func (c *Client) ReplaceAlert(ctx context.Context, id string, rule AlertRule) (alert Alert, err error) {
	err = c.Do(ctx, http.MethodPut, alertPath(id), nil, rule, &alert)
	return alert, err
}

// DeleteAlert deletes a rule and its history.
func (c *Client) DeleteAlert(ctx context.Context, id string) error {
	return c.Do(ctx, http.MethodDelete, alertPath(id), nil, nil, nil)
}

// TestAlert sends a test to each webhook that the rule would call.
func (c *Client) TestAlert(ctx context.Context, id string) ([]QueuedDelivery, error) {
	var reply struct {
		Deliveries []QueuedDelivery `json:"deliveries"`
	}
	err := c.Do(ctx, http.MethodPost, alertPath(id)+"/test", nil, nil, &reply)
	return reply.Deliveries, err
}
