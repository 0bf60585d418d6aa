// Package dispatch owns the call that tells a tenant's server of an event: what it
// says, and how it is signed and retried.
//
// The store queues deliveries along with their events. dispatcher.go claims
// them, body.go says what each call holds, and send.go makes it.
package dispatch

import (
	"context"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth/secrets"
	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/alerts"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/outbox"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/pkg/webhook"
)

const (
	// pollInterval is the most that an idle dispatcher adds to the delay of a delivery.
	pollInterval = 250 * time.Millisecond
	storeTimeout = 10 * time.Second
	// maxProbePause is the longest that a target which is down goes uncalled while a delivery is due.
	maxProbePause = time.Second
	// leaseMargin is how long a claim outlasts its call, for the result to be recorded.
	leaseMargin = 15 * time.Second
	// drainGrace lets open calls end on shutdown, rather than be made twice.
	drainGrace = 3 * time.Second
)

// Options are what a dispatcher is made of.
type Options struct {
	Config   config.Webhooks
	Settings *settings.Store
	Outbox   *outbox.Outbox
	Alerts   *alerts.Store
	// Secrets may be nil only while webhooks are not enabled.
	Secrets *secrets.Box
	Guard   webhook.Guard
	Log     *slog.Logger
	Metrics prometheus.Registerer
}

// Dispatcher makes the deliveries that are due. Any number may share a store.
// Only its loop asks Postgres, so it never takes more than one connection from storage.
type Dispatcher struct {
	Options
	sender   sender
	attempts *prometheus.CounterVec

	slots   slots
	results chan result
	// unreadable are the webhooks whose secret has been reported as such.
	unreadable map[string]bool
}

type result struct {
	webhook string
	outbox.AttemptResult
	// unavailable says that the fault was the target's as a whole, and not this delivery's.
	unavailable bool
}

// New returns one that is not running yet.
func New(o Options) *Dispatcher {
	return &Dispatcher{
		Options: o, sender: newSender(o.Config, o.Guard),
		slots:   slots{perWebhook: o.Config.MaxConcurrent, probePause: min(o.Config.BackoffBase, maxProbePause), targets: map[string]*target{}},
		results: make(chan result, maxCalls), unreadable: map[string]bool{},
		attempts: promauto.With(o.Metrics).NewCounterVec(prometheus.CounterOpts{
			Name: "aep_webhook_attempts_total", Help: "Calls to webhook targets, by the status they left their delivery in.",
		}, []string{"status"}),
	}
}

// Run delivers until ctx ends.
func (d *Dispatcher) Run(ctx context.Context) error {
	if !d.Config.Enabled {
		return nil
	}
	defer d.sender.client.CloseIdleConnections()
	calls, endCalls := context.WithCancel(context.WithoutCancel(ctx))
	defer endCalls()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(drainGrace, endCalls) })()

	for failing := false; ctx.Err() == nil; {
		err := d.startDue(calls)
		if err != nil && !failing {
			d.Log.Warn("cannot claim webhook deliveries; trying again", "error", err)
		}
		failing = err != nil
		select {
		case <-ctx.Done():
		case <-time.After(pollInterval):
		case r := <-d.results:
			d.finish(calls, r)
			for range len(d.results) {
				d.finish(calls, <-d.results)
			}
		}
	}
	for d.slots.open > 0 {
		d.finish(calls, <-d.results)
	}
	return nil
}

func (d *Dispatcher) startDue(calls context.Context) error {
	ctx, cancel := context.WithTimeout(calls, storeTimeout)
	defer cancel()
	due, err := d.Settings.DueWebhooks(ctx)
	if err != nil {
		return err
	}
	d.slots.forgetIdle(time.Now())
	for _, w := range due {
		room := d.slots.room(w.ID, time.Now())
		if room == 0 {
			continue
		}
		secret, err := d.Secrets.Open(w.SealedSecret, w.ID)
		if err != nil {
			if !d.unreadable[w.ID] {
				d.Log.Error("this webhook's deliveries stay pending", "webhook", w.ID, "error", err)
			}
			d.unreadable[w.ID] = true
			continue
		}
		attempts, err := d.Outbox.ClaimDeliveries(ctx, w, room, d.Config.Timeout+leaseMargin)
		if err != nil {
			return err
		}
		if err := d.Alerts.Complete(ctx, w.Tenant, store.Column(attempts, func(a outbox.Attempt) *aep.Notice { return a.Notice })); err != nil {
			d.Log.Warn("an alert goes out without the text of its group of failures", "webhook", w.ID, "error", err)
		}
		for _, a := range attempts {
			d.slots.take(w.ID)
			go func() { d.results <- d.sender.send(calls, w, secret, a) }()
		}
	}
	return nil
}

// finish leaves a result that it cannot record to the end of its claim, when the call is made again.
func (d *Dispatcher) finish(calls context.Context, r result) {
	d.slots.release(r.webhook, r.unavailable, time.Now())
	d.attempts.WithLabelValues(string(r.Status)).Inc()
	ctx, cancel := context.WithTimeout(calls, storeTimeout)
	defer cancel()
	if err := d.Outbox.FinishAttempt(ctx, r.AttemptResult); err != nil && calls.Err() == nil {
		d.Log.Warn("cannot record a webhook call; it will be made again", "webhook", r.webhook, "error", err)
	}
}
