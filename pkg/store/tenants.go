package store

import (
	"context"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
)

// TenantsInView returns a tenant by itself, or for record.AllTenants every one that has events.
func TenantsInView(ctx context.Context, db Reader, tenant string) ([]string, error) {
	if tenant != record.AllTenants {
		return []string{tenant}, nil
	}
	// Each step jumps to the next tenant in the index, past all the counters of the last.
	return ReadAll(ctx, db, Lookup, `
		WITH RECURSIVE found (tenant) AS (
			SELECT min(tenant) FROM totals
			UNION ALL
			SELECT (SELECT min(tenant) FROM totals WHERE tenant > found.tenant) FROM found WHERE tenant IS NOT NULL
		)
		SELECT tenant FROM found WHERE tenant IS NOT NULL`, nil, Only[string])
}
