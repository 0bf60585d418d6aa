// Package reports owns the sums over a tenant's events and runs. They change in the transaction that
// changes the events, so they are never behind.
//
// There are three kinds: totals, counts by the hour, and rollups. Counters are split by the partition of what
// they count, so no two writers share a row. Changes to rollups are only noted by a writer, and folded in later; reads add those that wait.
package reports

import (
	"iter"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// What is counted besides the event types. A name's place among all of them is stored.
const (
	countSessions  = "sessions"
	countSubagents = "subagent_sessions"
	countWorkflows = "workflows"
)

var countedNames = append(store.Column(aep.Types, func(t aep.Type) string { return string(t) }), countSessions, countSubagents, countWorkflows)

// The series of counts by the second. A cell has five minutes, which its one label counts from
// the start of the hour, and a slot for each second and name. That keeps a busy cell under 24 KB.
const (
	secondsSeries  = "seconds"
	secondsInCell  = 300
	slotsPerSecond = 16
)

// counter is what one amount is of. A session or a run has no project.
type counter struct {
	tenant, project, name string
	partition             int32
	// second is a Unix time.
	second int64
}

// Changes are what one transaction does to the sums. The zero value is ready.
type Changes struct {
	counts  map[counter]int64
	rollups map[string]rollup.Rollup
}

func (c *Changes) count(of counter, n int64) {
	if c.counts == nil {
		c.counts = map[counter]int64{}
	}
	c.counts[of] += n
}

// CountEvent counts an event as n: 1 as it is stored, and -1 as it is removed.
func (c *Changes) CountEvent(e *events.Event, n int64) {
	c.count(counter{e.Tenant, e.Project, string(e.Type), store.PartitionOf(e.Seq), e.Time.Unix()}, n)
}

// CountStart does the same for a session or a run.
func (c *Changes) CountStart(s summaries.Start, n int64) {
	for name := range namesOf(s) {
		c.count(counter{s.Tenant, "", name, store.PartitionOf(s.At.Seq), s.At.Time.Unix()}, n)
	}
}

func namesOf(s summaries.Start) iter.Seq[string] {
	return func(yield func(string) bool) {
		isSession := s.Lists&summaries.Session != 0
		if isSession && !yield(countSessions) || isSession && s.HasParent && !yield(countSubagents) {
			return
		}
		if s.Lists&summaries.Run != 0 {
			yield(countWorkflows)
		}
	}
}

// Rollup returns the change to a tenant's rollups, to add to.
func (c *Changes) Rollup(tenant string) rollup.Rollup {
	if c.rollups == nil {
		c.rollups = map[string]rollup.Rollup{}
	}
	if c.rollups[tenant] == nil {
		c.rollups[tenant] = rollup.Rollup{}
	}
	return c.rollups[tenant]
}

// Queue applies the changes. It takes its locks in order of key, and must come after those on summaries.
func (c *Changes) Queue(batch *pgx.Batch) {
	hourly := map[counter]int64{}
	for of, n := range c.counts {
		at := time.Unix(of.second, 0)
		inHour := of.second - rollup.HourOf(at).Time().Unix()
		slot := rollup.Slot(inHour%secondsInCell*slotsPerSecond + int64(slices.Index(countedNames, of.name)))
		cell := rollup.Cell{Series: secondsSeries, Hour: rollup.HourOf(at), Labels: rollup.Labels{strconv.FormatInt(inHour/secondsInCell, 10)}}
		c.Rollup(of.tenant).Add(rollup.Rollup{cell: {slot: n}}, 1)
		of.second -= inHour
		hourly[of] += n
	}
	maps.DeleteFunc(hourly, func(_ counter, n int64) bool { return n == 0 })
	queueCounters(batch, hourly)

	var tenants []string
	var changes [][]byte
	for tenant, change := range c.rollups {
		if len(change) > 0 {
			tenants, changes = append(tenants, tenant), append(changes, change.Encode(nil))
		}
	}
	if len(tenants) > 0 {
		batch.Queue(`INSERT INTO rollup_changes (tenant, change) SELECT * FROM unnest($1::text[], $2::bytea[])`, tenants, changes)
	}
}

func queueCounters(batch *pgx.Batch, hourly map[counter]int64) {
	if len(hourly) == 0 {
		return
	}
	counters := slices.Collect(maps.Keys(hourly))
	args := []any{
		store.Column(counters, func(c counter) string { return c.tenant }),
		store.Column(counters, func(c counter) string { return c.project }),
		store.Column(counters, func(c counter) string { return c.name }),
		store.Column(counters, func(c counter) int32 { return c.partition }),
		store.Column(counters, func(c counter) time.Time { return time.Unix(c.second, 0) }),
		store.Column(counters, func(c counter) int64 { return hourly[c] }),
	}
	const added = `unnest($1::text[], $2::text[], $3::text[], $4::integer[], $5::timestamptz[], $6::bigint[]) a (tenant, project, name, partition, hour, n)`
	batch.Queue(`
		WITH hourly AS (
			INSERT INTO hourly_counts AS t (tenant, hour, project, partition, type, n)
			SELECT tenant, hour, project, partition, name, n FROM `+added+` ORDER BY 1, 2, 3, 4, 5
			ON CONFLICT (tenant, hour, project, partition, type) DO UPDATE SET n = t.n + excluded.n
		)
		INSERT INTO totals AS t (tenant, project, partition, name, n)
		SELECT tenant, project, partition, name, sum(n) FROM `+added+` GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4
		ON CONFLICT (tenant, project, partition, name) DO UPDATE SET n = t.n + excluded.n`, args...)
	if !slices.ContainsFunc(counters, func(c counter) bool { return hourly[c] < 0 }) {
		return
	}
	batch.Queue(`
		WITH hourly AS (
			DELETE FROM hourly_counts t USING `+added+`
			WHERE (t.tenant, t.hour, t.project, t.partition, t.type, t.n) = (a.tenant, a.hour, a.project, a.partition, a.name, 0)
		)
		DELETE FROM totals t USING `+added+` WHERE (t.tenant, t.project, t.partition, t.name, t.n) = (a.tenant, a.project, a.partition, a.name, 0)`, args...)
}
