package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

const standardAlertRules = 1000

// runAlerts sends batches for -alerts-time to a server with no alert rules, and then to one with -alert-rules.
func runAlerts(ctx context.Context, t *trial) error {
	o := t.options
	var sent [2]outcome
	for i, rules := range []int{0, o.alertRules} {
		one := &trial{result: t.result, options: o, yardstick: t.yardstick}
		if err := one.play(ctx, scenario{name: fmt.Sprint("alerts-", rules), run: func(ctx context.Context, t *trial) (err error) {
			sent[i], err = t.storeWithRules(ctx, rules)
			return err
		}}, t.seed+uint64(100+i)*1000); err != nil {
			return fmt.Errorf("with %d rules: %w", rules, err)
		}
		t.addRate(fmt.Sprintf("Events stored with %s alert rules, until readable", count(rules)), sent[i], nil)
	}
	t.add(figure{Measure: "The rate with rules, of that with none", Value: 100 * sent[1].rate() / sent[0].rate(), Unit: "%", Target: atLeast(95, o.alertRules >= standardAlertRules)})
	return nil
}

func (t *trial) storeWithRules(ctx context.Context, rules int) (sent outcome, err error) {
	c := t.client
	url, key := c.Query[0]+"/alerts", c.tenants[0].key
	made := make([]aep.Alert, 0, rules)
	defer func() {
		for _, rule := range made {
			err = errors.Join(err, c.do(context.WithoutCancel(ctx), http.MethodDelete, url+"/"+rule.ID, key, nil, io.Discard))
		}
	}()
	for i := range rules {
		var rule aep.Alert
		body, err := json.Marshal(benchRule(i))
		if err := cmp.Or(err, c.call(ctx, http.MethodPost, url, key, body, &rule)); err != nil {
			return sent, err
		}
		made = append(made, rule)
	}

	l, start := t.options.batches(math.MaxInt32), time.Now()
	l.limit = t.options.alertsTime
	sent, err = c.store(ctx, l)
	if err != nil || rules == 0 {
		return sent, err
	}
	// A rate that was kept by checking nothing would say little.
	var reply struct{ Alerts []aep.Alert }
	err = c.call(ctx, http.MethodGet, url, key, nil, &reply)
	checked := 0
	for _, rule := range reply.Alerts {
		if rule.CheckedAt.After(start) {
			checked++
		}
	}
	t.note("%s of the %s rules were checked during the %.0f s of load. Each five share a query.", count(checked), count(rules), sent.stored.Seconds())
	return sent, err
}

// benchRule varies what is counted, the window, the filter and the measure. One rule in a hundred is for new failures.
func benchRule(i int) aep.AlertRule {
	measures := []string{"count", "failure_rate", "cost_usd", "duration_ms_p95", "total_tokens"}
	filters := []aep.Filter{{}, {Environment: "production"}, {Status: aep.Failed}, {Tool: "search"}}
	query := i / len(measures)
	if i%100 == 99 {
		return aep.AlertRule{Failures: &aep.FailureWatch{Filters: filters[i/100%len(filters)]}}
	}
	rule := aep.AlertRule{
		Query:  &aep.Query{Of: []string{"workflows", "steps"}[query%2], Measures: aep.Texts{measures[i%len(measures)]}, Filters: filters[query/2%len(filters)]},
		Window: fmt.Sprint(5+query/8%50, "m"), For: "1m", Above: new(0.5),
	}
	if i%len(measures) == 2 {
		rule.Above, rule.AboveUsual = nil, new(3.0)
	}
	return rule
}
