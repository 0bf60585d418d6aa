package store_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/filter"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/outbox"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/reports"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/storetest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

func TestAnEmptyTenantMatchesNothing(t *testing.T) {
	db, ctx := storetest.New(t), t.Context()
	db.Add(storetest.Event{Type: aep.PolicyBlocked, Parent: "parent"})
	db.Tidy()
	db.Add(storetest.Event{Session: "later", Trace: "later"})

	db.AddWebhook(outbox.EveryEvent)

	rows, sums := summaries.New(db.Store), reports.New(db.Store)
	exists := func(err error) (bool, error) {
		if errors.Is(err, store.ErrNotFound) {
			return false, nil
		}
		return true, err
	}
	// Each read returns what is empty if it found nothing.
	reads := map[string]func(tenant string) (any, error){
		"List": func(tenant string) (any, error) {
			return rows.List(ctx, summaries.Listing{Kind: summaries.Run, Limit: 9, Choice: summaries.Choice{Tenant: tenant, Filter: filter.Filter{Tags: []digest.Tag{{Name: digest.TagBlocked, Value: "true"}}}}})
		},
		"Tenants":       func(tenant string) (any, error) { return sums.Tenants(ctx, tenant) },
		"Activity":      func(tenant string) (any, error) { return sums.Activity(ctx, tenant, store.AllTime) },
		"Measured":      func(tenant string) (any, error) { return rows.Measured(ctx, summaries.Choice{Tenant: tenant}, 9) },
		"BatchNumbers":  func(tenant string) (any, error) { return db.BatchNumbers(ctx, tenant) },
		"SubagentDepth": func(tenant string) (any, error) { return rows.SubagentDepth(ctx, tenant) },
		"Sums": func(tenant string) (any, error) {
			return sums.Sums(ctx, reports.Query{Tenant: tenant, Series: digest.Blocks, Window: store.AllTime})
		},
		"Webhooks": func(tenant string) (any, error) { return db.Settings.Webhooks(ctx, tenant) },
		"Webhook": func(tenant string) (any, error) {
			_, err := db.Settings.Webhook(ctx, tenant, "wh")
			return exists(err)
		},
		"Session": func(tenant string) (any, error) {
			_, err := rows.Get(ctx, summaries.Ref{Kind: summaries.Session, Tenant: tenant, ID: "s"})
			return exists(err)
		},
		"Workflow": func(tenant string) (any, error) {
			_, err := rows.Get(ctx, summaries.Ref{Kind: summaries.Run, Tenant: tenant, ID: "t"})
			return exists(err)
		},
		"Totals": func(tenant string) (any, error) {
			totals, err := sums.Totals(ctx, tenant)
			return totals.Events, err
		},
		"TotalsWithin": func(tenant string) (any, error) {
			totals, err := sums.TotalsWithin(ctx, tenant, store.AllTime)
			return totals.Events, err
		},
		"Search": func(tenant string) (any, error) {
			found, err := events.New(db.Store).Search(ctx, events.Search{Tenant: tenant, Window: store.AllTime, Limit: 9, Budget: time.Minute, Match: func([]byte) bool { return true }})
			return found.Hits, err
		},
	}
	for name, read := range reads {
		ofAll, err := read(record.AllTenants)
		require.NoError(t, err, name)
		assert.NotEmpty(t, ofAll, name)
		ofNone, err := read("")
		require.NoError(t, err, name)
		assert.Empty(t, ofNone, name)
	}
}
