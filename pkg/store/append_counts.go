package store

import (
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// The rows of totals that are not event types.
const (
	totalSessions         = "sessions"
	totalSubagentSessions = "subagent_sessions"
	totalWorkflows        = "workflows"
)

// counter is a row of totals and, for an event type, of hourly_counts.
type counter struct {
	tenant, project, name string
	partition             int32
	hour                  int64 // Unix seconds
}

// counts are amounts to add to counters.
type counts map[counter]int64

// countEvents counts each row as n: 1 as it is stored, and -1 as it is removed.
func countEvents(rows []*eventRow, n int64) counts {
	c := counts{}
	for _, row := range rows {
		c[counter{row.Tenant, row.Project, string(row.Type), row.partition, row.Time.Truncate(time.Hour).Unix()}] += n
	}
	return c
}

// addSummaries adds to one of the totals that are not event types.
func (c counts) addSummaries(name string, d *delta, n int64) {
	c[counter{tenant: d.earliest.Tenant, name: name, partition: d.earliest.partition}] += n
}

func (c counts) queue(batch *pgx.Batch) {
	var tenants, projects, names []string
	var partitions []int32
	var hours []time.Time
	var amounts []int64
	for counter, n := range c {
		tenants, projects, names = append(tenants, counter.tenant), append(projects, counter.project), append(names, counter.name)
		partitions, hours, amounts = append(partitions, counter.partition), append(hours, time.Unix(counter.hour, 0)), append(amounts, n)
	}
	batch.Queue(`
		WITH added AS (
			SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::integer[], $5::timestamptz[], $6::bigint[])
				a (tenant, project, name, partition, hour, n)
		), hourly AS (
			INSERT INTO hourly_counts AS t (tenant, hour, project, partition, type, n)
			SELECT tenant, hour, project, partition, name, n FROM added WHERE project <> '' ORDER BY 1, 2, 3, 4, 5
			ON CONFLICT (tenant, hour, project, partition, type) DO UPDATE SET n = t.n + excluded.n
		)
		INSERT INTO totals AS t (tenant, project, partition, name, n)
		SELECT tenant, project, partition, name, sum(n) FROM added GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4
		ON CONFLICT (tenant, project, partition, name) DO UPDATE SET n = t.n + excluded.n`,
		tenants, projects, names, partitions, hours, amounts)
}

// queueRemoval is queue for one tenant's counters, and deletes those that reach 0.
func (c counts) queueRemoval(batch *pgx.Batch, tenant string) {
	c.queue(batch)
	hours := map[time.Time]bool{}
	for counter := range c {
		hours[time.Unix(counter.hour, 0)] = true
	}
	batch.Queue(`DELETE FROM totals WHERE tenant = $1 AND n = 0`, tenant)
	batch.Queue(`DELETE FROM hourly_counts WHERE tenant = $1 AND hour = ANY($2) AND n = 0`, tenant, slices.Collect(maps.Keys(hours)))
}
