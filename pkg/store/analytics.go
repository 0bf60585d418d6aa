package store

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/klauspost/compress/zstd"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
)

var measuresTable = digestTable{
	"workflow_measures", []string{"tenant", "id", "started_at", "events", "errors", "blocks", "slowest"},
	func(w *digested, add func(...any)) {
		a := &w.digest.Activity
		add(w.tenant, w.id, a.Started, a.Events, a.Errors, a.Blocks, a.Slowest)
	},
}

var hoursTable = digestTable{
	"workflow_hours", []string{"tenant", "id", "hour", "slowest_rank", "slowest", "sessions_rank", "sessions", "blocks_rank", "blocks"},
	func(w *digested, add func(...any)) {
		for hour, h := range w.digest.Activity.Hours {
			var slowestRank, slowest, sessionsRank, sessions, blocksRank, blocks any
			if len(h.Slowest) > 0 {
				var most int64
				for _, counts := range h.Sessions {
					most = max(most, counts[rollup.Count])
				}
				slowestRank, slowest, sessionsRank, sessions = h.Slowest[0].Duration, packList(h.Slowest), most, h.Sessions.Encode(nil)
			}
			if len(h.Blocks) > 0 {
				blocksRank, blocks = h.Blocks[len(h.Blocks)-1].Time, packList(h.Blocks)
			}
			add(w.tenant, w.id, int64(hour), slowestRank, slowest, sessionsRank, sessions, blocksRank, blocks)
		}
	},
}

// Only a bad option makes these fail.
var (
	listPacker, _   = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(maxCatchUps), zstd.WithWindowSize(64<<10))
	listUnpacker, _ = zstd.NewReader(nil)
)

func packList[T any](items []T) []byte {
	encoded, _ := json.Marshal(items) // their texts are valid UTF-8
	return listPacker.EncodeAll(encoded, nil)
}

func unpackList[T any](packed []byte) (items []T, err error) {
	encoded, err := listUnpacker.DecodeAll(packed, nil)
	if err == nil {
		err = json.Unmarshal(encoded, &items)
	}
	return items, err
}

// Ranking chooses the highlights that hold the first Limit items of a list.
type Ranking struct {
	Tenants []string
	// Window is widened to whole hours.
	Window Window
	Limit  int
}

// Ref names a workflow or a session.
type Ref struct{ Tenant, ID string }

// Hours returns the first and the last hour that a window touches.
func (w Window) Hours() (first, last rollup.Hour) {
	return rollup.HourOf(w.Since), rollup.HourOf(w.Until.Add(-time.Microsecond))
}

// EachSlowest visits sets of operations among which are the slowest.
func (s *Store) EachSlowest(ctx context.Context, r Ranking, visit func(workflow Ref, _ []digest.Operation)) error {
	return eachRanked(ctx, s, r, "slowest", unpackList[digest.Operation], visit)
}

// EachLastBlocks visits sets of blocks among which are the latest.
func (s *Store) EachLastBlocks(ctx context.Context, r Ranking, visit func(workflow Ref, _ []digest.Block)) error {
	return eachRanked(ctx, s, r, "blocks", unpackList[digest.Block], visit)
}

// EachBusiest visits the sets of sessions that have those with most operations in one workflow and hour.
func (s *Store) EachBusiest(ctx context.Context, r Ranking, visit func(workflow Ref, _ rollup.Rollup)) error {
	return eachRanked(ctx, s, r, "sessions", rollup.DecodeRollup, visit)
}

// eachRanked tests the hour in the index, so a narrow window reads no rows outside it.
func eachRanked[T any](ctx context.Context, s *Store, r Ranking, list string, decode func([]byte) (T, error), visit func(Ref, T)) error {
	first, last := r.Window.Hours()
	sql := fmt.Sprintf(`
		SELECT h.tenant, h.id, h.%[1]s FROM unnest($1::text[]) t, LATERAL (
			SELECT * FROM workflow_hours WHERE tenant = t AND %[1]s_rank IS NOT NULL AND hour BETWEEN $2 AND $3
			ORDER BY %[1]s_rank DESC, hour DESC LIMIT $4
		) h ORDER BY %[1]s_rank DESC, hour DESC, key LIMIT $4`, list)
	return eachDecoded(ctx, s, sql, []any{r.Tenants, int64(first), int64(last), r.Limit}, decode, visit)
}

// unpackedPerByte is about how much larger a rollup or a packed list is in memory than stored.
const unpackedPerByte = 16

// eachDecoded runs a query whose rows are a tenant, an id and something encoded.
func eachDecoded[T any](ctx context.Context, s *Store, sql string, args []any, decode func([]byte) (T, error), visit func(Ref, T)) error {
	var ref Ref
	var stored pgtype.DriverBytes
	meter := memory.MeterOf(ctx)
	return s.read(ctx, survey, sql, args, func(rows pgx.Rows) error {
		_, err := pgx.ForEachRow(rows, []any{&ref.Tenant, &ref.ID, &stored}, func() error {
			defer meter.Mark()()
			if err := meter.Charge(unpackedPerByte * len(stored)); err != nil {
				return err
			}
			value, err := decode(stored)
			if err == nil {
				visit(ref, value)
			}
			return err
		})
		return err
	})
}

// SessionOperations sums the operations of each session in all its workflows, over a window's whole hours.
func (s *Store) SessionOperations(ctx context.Context, sessions []Ref, window Window) (map[Ref]rollup.Counts, error) {
	sums := make(map[Ref]rollup.Counts, len(sessions))
	tenants, ids := make([]string, len(sessions)), make([]string, len(sessions))
	for i, session := range sessions {
		tenants[i], ids[i], sums[session] = session.Tenant, session.ID, rollup.Counts{}
	}
	first, last := window.Hours()
	return sums, eachDecoded(ctx, s, `
		SELECT t, trace, h.sessions FROM (
			SELECT DISTINCT t, trace_id AS trace FROM unnest($1::text[], $2::text[]) s (t, i),
				LATERAL (
					(SELECT trace_id FROM workflow_sessions WHERE tenant = t AND session_id <> trace_id AND `+byIndexOn("session_id", "i")+`)
					UNION ALL SELECT i COLLATE "C" -- the index leaves out a session that is its own trace
				) m
		) traces,
			LATERAL (SELECT key AS wanted FROM workflows WHERE tenant = t AND `+byIndexOn("id", "trace")+` LIMIT 1) w,
			LATERAL (SELECT sessions FROM workflow_hours WHERE key = wanted AND hour BETWEEN $3 AND $4 AND sessions IS NOT NULL ORDER BY hour) h`,
		[]any{tenants, ids, int64(first), int64(last)}, rollup.DecodeRollup, func(workflow Ref, r rollup.Rollup) {
			for cell, counts := range r {
				if sum := sums[Ref{workflow.Tenant, cell.Labels[0]}]; sum != nil {
					sum.Add(counts, 1)
				}
			}
		})
}

// Measured is a workflow's measures.
type Measured struct {
	Ref
	digest.Measures
}

// Measures returns those of at most limit workflows that started in a window, the last to start first.
func (s *Store) Measures(ctx context.Context, tenant string, window Window, limit int) ([]Measured, error) {
	var args arguments
	since, until := args.add(window.Since), args.add(window.Until)
	choice := fmt.Sprintf(`started_at >= %s AND started_at < %s ORDER BY started_at DESC`, since, until)
	if tenant != record.AllTenants {
		// With "tenant =", the index of all tenants would also give this order.
		choice = fmt.Sprintf(`(tenant, started_at) >= (%[1]s, %[2]s) AND (tenant, started_at) < (%[1]s, %[3]s)
			ORDER BY tenant DESC, started_at DESC`, args.add(tenant), since, until)
	}
	return ReadAll(ctx, s, survey, `SELECT tenant, id, events, errors, blocks, slowest FROM workflow_measures WHERE `+choice+` LIMIT `+args.add(limit), args,
		func(m *Measured) []any { return []any{&m.Tenant, &m.ID, &m.Events, &m.Errors, &m.Blocks, &m.Slowest} })
}
