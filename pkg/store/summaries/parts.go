package summaries

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/filter"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
)

// Part is some columns of a row. To read a few takes a fraction of the time that all do.
type Part string

// The parts that sums are made of.
const (
	PartTenant       Part = "tenant"
	PartID           Part = "trace_id"
	PartStart        Part = "started_at"
	PartActive       Part = "active_at"
	PartCounts       Part = "event_count error_count status"
	PartDuration     Part = "from_us to_us"
	PartStatus       Part = "status"
	PartName         Part = "name"
	PartSource       Part = "source"
	PartUser         Part = "user_id"
	PartConversation Part = "conversation"
	PartEnvironment  Part = "environment"
	PartRelease      Part = "release"
	PartTags         Part = "tags"
	PartUsage        Part = "usage"
	// PartShare comes with the key, the earliest and latest time, and the count of events.
	PartShare Part = "share excerpt tenant trace_key started_at updated_at event_count"
)

var columnNames = strings.Fields(strings.ReplaceAll(columns, ",", " "))

// selection returns the columns of some parts, and the fields of a row that they go to.
func (s *Summary) selection(parts []Part) (selected string, fields []any) {
	var wanted, names []string
	for _, part := range parts {
		wanted = append(wanted, strings.Fields(string(part))...)
	}
	for i, field := range s.fields() {
		name := columnNames[i]
		if !slices.Contains(wanted, name) {
			continue
		}
		if name == "excerpt" { // only Long needs it
			name = `CASE WHEN excerpt IS NOT NULL THEN ''::bytea END`
		}
		names, fields = append(names, name), append(fields, field)
	}
	return strings.Join(names, ", "), fields
}

// EachWith is Each for rows that have only some parts. With PartShare, a long run has that of all its hours as its Share.
func (s *Store) EachWith(ctx context.Context, c Choice, parts []Part, visit func(*Summary) error) error {
	return s.eachWith(ctx, c, parts, store.AllTime, visit)
}

func (s *Store) eachWith(ctx context.Context, c Choice, parts []Part, hours store.Window, visit func(*Summary) error) error {
	var row Summary
	var long []Summary
	selected, fields := row.selection(parts)
	if err := s.each(ctx, c, selected, fields, func() error {
		if !row.Long() {
			return visit(&row)
		}
		const rowBytes = 2000
		long = append(long, row)
		return memory.MeterOf(ctx).Charge(rowBytes)
	}); err != nil {
		return err
	}
	return s.withHours(ctx, long, hours, visit)
}

func (s *Store) withHours(ctx context.Context, rows []Summary, w store.Window, visit func(*Summary) error) error {
	for _, row := range rows {
		if err := s.FillShare(ctx, &row, w); err != nil {
			return err
		}
		if err := visit(&row); err != nil {
			return err
		}
	}
	return nil
}

// FillShare gives a row that is long the share of its hours in a window. Any other has its Share already.
func (s *Store) FillShare(ctx context.Context, row *Summary, w store.Window) error {
	if !row.Long() {
		return nil
	}
	share := rollup.Rollup{}
	err := EachHour(ctx, s.db, row, rollup.HourOf(w.Since), rollup.HourOf(w.Until.Add(-time.Microsecond)), func(h *Hour) { share.Add(h.Share, 1) })
	row.Share = share.Encode(nil)
	return err
}

// lingering is how long a run must last to be in the index summaries_lingering.
const lingering = 10 * time.Minute

// EachOverlapping visits the runs that a filter chooses and that overlap a window, with PartShare and some more parts.
// A long run has the share of its hours in the window.
func (s *Store) EachOverlapping(ctx context.Context, tenant string, f filter.Filter, w store.Window, parts []Part, visit func(*Summary) error) error {
	c := Choice{Tenant: tenant, Filter: f, Started: store.Window{Since: w.Since.Add(-lingering), Until: w.Until}}
	if err := s.eachWith(ctx, c, append(slices.Clip(parts), PartShare), w, func(row *Summary) error {
		if row.Updated.Before(w.Since) {
			return nil
		}
		return visit(row)
	}); err != nil {
		return err
	}

	tenants, err := store.TenantsInView(ctx, s.db, tenant)
	if err != nil {
		return err
	}
	keys, err := store.ReadAll(ctx, s.db, store.Survey, `
		SELECT trace_key FROM unnest($1::text[]) t, LATERAL (
			SELECT trace_key FROM summaries WHERE tenant = t AND kind >= 2 AND updated_at - started_at > interval '10 minutes'
				AND updated_at >= $2 AND started_at < $3 ORDER BY updated_at
		) s`, []any{tenants, w.Since, c.Started.Since}, func(key *record.Key) []any { return []any{(*someKey)(key)} })
	if err != nil {
		return err
	}
	return s.EachAmong(ctx, Choice{Tenant: tenant, Filter: f}, keys, func(rows []Summary) error { return s.withHours(ctx, rows, w, visit) })
}

// EachAmong is Among for any number of keys, a few rows at a time. visit may use the store.
func (s *Store) EachAmong(ctx context.Context, c Choice, keys []record.Key, visit func([]Summary) error) error {
	const rowsAtOnce = 200
	for some := range slices.Chunk(keys, rowsAtOnce) {
		rows, err := s.Among(memory.WithMeter(ctx, nil), c, some)
		if err != nil {
			return err
		}
		if err := visit(rows); err != nil {
			return err
		}
	}
	return nil
}
