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
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/storetest"
)

func TestAnEmptyTenantMatchesNothing(t *testing.T) {
	db, ctx := storetest.New(t), t.Context()
	db.Add(storetest.Event{Type: aep.PolicyBlocked, Parent: "parent"})
	_, err := db.CatchUp(ctx, storetest.Tenant)
	require.NoError(t, err)
	db.Add(storetest.Event{Session: "later", Trace: "later"})

	_, err = db.Settings.CreateWebhook(ctx, settings.Webhook{ID: "wh", Tenant: storetest.Tenant, EventTypes: []string{store.EveryEvent}, SealedSecret: []byte{1}})
	require.NoError(t, err)

	listing := func(tenant string) store.Listing {
		return store.Listing{Tenant: tenant, Started: store.AllTime, Limit: 9}
	}
	exists := func(err error) (bool, error) {
		if errors.Is(err, store.ErrNotFound) {
			return false, nil
		}
		return true, err
	}
	// Each read returns what is empty if it found nothing.
	reads := map[string]func(tenant string) (any, error){
		"Sessions":      func(tenant string) (any, error) { return db.Sessions(ctx, listing(tenant), "") },
		"Workflows":     func(tenant string) (any, error) { return db.Workflows(ctx, listing(tenant)) },
		"Tenants":       func(tenant string) (any, error) { return db.Tenants(ctx, tenant) },
		"HourlyCounts":  func(tenant string) (any, error) { return db.HourlyCounts(ctx, tenant, store.AllTime) },
		"Measures":      func(tenant string) (any, error) { return db.Measures(ctx, tenant, store.AllTime, 9) },
		"BatchNumbers":  func(tenant string) (any, error) { return db.BatchNumbers(ctx, tenant) },
		"SubagentDepth": func(tenant string) (any, error) { return db.SubagentDepth(ctx, tenant) },
		"TaggedWorkflows": func(tenant string) (any, error) {
			return db.TaggedWorkflows(ctx, listing(tenant), digest.Tag{Name: digest.TagBlocked, Value: "true"})
		},
		"Sums": func(tenant string) (any, error) {
			return db.Sums(ctx, store.RollupQuery{Tenant: tenant, Series: digest.Blocks, Window: store.AllTime})
		},
		"Webhooks": func(tenant string) (any, error) { return db.Settings.Webhooks(ctx, tenant) },
		"Webhook": func(tenant string) (any, error) {
			_, err := db.Settings.Webhook(ctx, tenant, "wh")
			return exists(err)
		},
		"Session": func(tenant string) (any, error) {
			_, err := db.Session(ctx, tenant, "s")
			return exists(err)
		},
		"Workflow": func(tenant string) (any, error) {
			_, err := db.Workflow(ctx, tenant, "t")
			return exists(err)
		},
		"Totals": func(tenant string) (any, error) {
			totals, err := db.Totals(ctx, tenant)
			return totals.Events, err
		},
		"TotalsWithin": func(tenant string) (any, error) {
			totals, err := db.TotalsWithin(ctx, tenant, store.AllTime)
			return totals.Events, err
		},
		"DigestsCurrent": func(tenant string) (any, error) {
			current, err := db.DigestsCurrent(ctx, tenant)
			return !current, err
		},
		"Search": func(tenant string) (any, error) {
			found, err := db.Search(ctx, store.Search{Tenant: tenant, Window: store.AllTime, Limit: 9, Budget: time.Minute, Match: func([]byte) bool { return true }})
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
