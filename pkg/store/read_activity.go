package store

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// TenantTotals counts what one tenant has stored.
type TenantTotals struct {
	Tenant                      string
	Events, Sessions, Workflows int64
}

// Tenants lists, by name, the tenants in view that have a key or stored events.
func (s *Store) Tenants(ctx context.Context, tenant string) ([]TenantTotals, error) {
	args := arguments{aep.Types}
	ofTenant := args.ofTenant(tenant)
	tenants, err := ReadAll(ctx, s, Lookup, `
		SELECT tenant,
			coalesce(sum(n) FILTER (WHERE name = ANY ($1::text[])), 0)::bigint,
			coalesce(sum(n) FILTER (WHERE name = '`+totalSessions+`'), 0)::bigint,
			coalesce(sum(n) FILTER (WHERE name = '`+totalWorkflows+`'), 0)::bigint
		FROM (
			SELECT tenant, name, n FROM totals WHERE `+ofTenant+`
			UNION ALL
			SELECT tenant, '', 0 FROM api_keys WHERE revoked_at IS NULL AND `+ofTenant+`
		) t GROUP BY tenant`,
		args, func(t *TenantTotals) []any { return []any{&t.Tenant, &t.Events, &t.Sessions, &t.Workflows} })
	slices.SortFunc(tenants, func(a, b TenantTotals) int { return strings.Compare(a.Tenant, b.Tenant) })
	return tenants, err
}

// HourlyCount is how many events of one type have their time in one hour.
type HourlyCount struct {
	Hour time.Time
	Type aep.Type
	N    int64
}

// HourlyCounts returns the counts of the hours that overlap a window, earliest
// first. It reads no events.
func (s *Store) HourlyCounts(ctx context.Context, tenant string, w Window) ([]HourlyCount, error) {
	args := arguments{w.Since.Truncate(time.Hour), w.Until}
	// The index begins with the tenant, so each tenant's hours are read in turn.
	counts, err := ReadAll(ctx, s, Lookup, `
		SELECT hour, type, sum(n)::bigint FROM (SELECT DISTINCT tenant FROM totals WHERE `+args.ofTenant(tenant)+`) t, LATERAL (
			SELECT hour, type, n FROM hourly_counts WHERE tenant = t.tenant AND hour >= $1 AND hour < $2 ORDER BY hour
		) h GROUP BY hour, type HAVING sum(n) > 0`,
		args, func(c *HourlyCount) []any { return []any{&c.Hour, (*string)(&c.Type), &c.N} })
	slices.SortFunc(counts, func(a, b HourlyCount) int { return a.Hour.Compare(b.Hour) })
	return counts, err
}
