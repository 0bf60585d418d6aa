//go:build docker

package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/store/block"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// findings are what is wrong with the store. The first three hold event ids.
type findings struct {
	lost, twice, foreign, miscounted []string
	// orphans are the objects that no block has, and that are not waiting to be deleted.
	orphans                        []string
	events, blocks, moved, figures int
}

func (f findings) String() string {
	return fmt.Sprintf("store: %d events in %d blocks, %d lost, %d stored twice, %d not as sent; %d summaries and totals, %d wrong; %d objects, %d orphans",
		f.events, f.blocks, len(f.lost), len(f.twice), len(f.foreign), f.figures, len(f.miscounted), f.moved, len(f.orphans))
}

// audit reads every stored event, in one snapshot with the sums over them. It takes what it knows of an
// event from its JSON, and shares with the store only the decoding of blocks and pointers, and package run.
func (c *cluster) audit() (f findings) {
	c.t.Helper()
	c.awaitRereads()
	// An object that is listed before the snapshot has its block in it, or has lost it since.
	objects := c.listObjects()
	conn := c.connect("aep")
	defer conn.Close(c.ctx)
	_, err := conn.Exec(c.ctx, `BEGIN ISOLATION LEVEL REPEATABLE READ`)
	c.must(err)
	eachRow := func(sql string, targets []any, row func() error) {
		rows, _ := conn.Query(c.ctx, sql)
		_, err := pgx.ForEachRow(rows, targets, row)
		c.must(err)
	}

	copies, counted := map[eventID]int{}, newRecount()
	var id int64
	var tenant string
	var data []byte
	eachRow(`SELECT id, tenant, data FROM blocks`, []any{&id, &tenant, &data}, func() (err error) {
		f.blocks++
		if data == nil {
			f.moved++
			data, err = os.ReadFile(c.objectPath(id))
			c.must(err)
		}
		return block.Decode(data, func(events []block.Event) error {
			for _, stored := range events {
				e := counted.add(id, tenant, stored)
				copies[e.id]++
				if copies[e.id] == 2 {
					f.twice = append(f.twice, e.id)
				}
				if !c.ledger.holds(tenant, e.id, stored.JSON) || !e.agreesWith(stored) {
					f.foreign = append(f.foreign, e.id)
				}
			}
			f.events += len(events)
			return nil
		})
	})
	f.lost = c.ledger.missingFrom(copies)

	want := counted.figures()
	f.figures = len(want)
	var name, value string
	var pointers []byte
	eachRow(storedFigures, []any{&name, &value, &pointers}, func() error {
		if pointers != nil {
			value = words(value, blocksOf(pointers))
		}
		if want[name] != value {
			f.miscounted = append(f.miscounted, fmt.Sprintf("%s is %q, want %q", name, value, want[name]))
		}
		delete(want, name)
		return nil
	})
	for name := range want {
		f.miscounted = append(f.miscounted, name+" is missing")
	}

	eachRow(`SELECT id FROM blocks UNION ALL SELECT id FROM stale_objects`, []any{&id}, func() error {
		delete(objects, filepath.Base(c.objectPath(id)))
		return nil
	})
	for name := range c.listObjects() {
		if objects[name] {
			f.orphans = append(f.orphans, name)
		}
	}
	return f
}

// awaitRereads waits for the summaries that are stale, and for those of long runs, which are exact only after a rest.
func (c *cluster) awaitRereads() {
	c.t.Helper()
	c.await("summaries to be read again", func() bool { return !c.exists(`SELECT FROM summaries WHERE stale OR reread_at IS NOT NULL`) })
}

// spelled gives a time as it was sent. Its column begins with a letter that says how much it shares with another's.
func spelled(column, near string) string {
	return fmt.Sprintf(`CASE WHEN ascii(%[1]s) < ascii('A') THEN %[1]s
		ELSE left(to_char(%[2]s AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'), ascii(%[1]s) - ascii('A')) || substr(%[1]s, 2) END`, column, near)
}

// storedFigures spells each summary and total as recount.figures does, but for a summary's blocks.
var storedFigures = `
	WITH s AS (
		SELECT *, concat_ws(' ', event_count, error_count,
			(ARRAY['running', 'stalled', 'waiting', 'completed', 'failed'])[1 + CASE status WHEN 0 THEN if_silent ELSE status END],
			` + spelled("started_text", "started_at") + `, (extract(epoch FROM started_at) * 1e6)::bigint,
			` + spelled("updated_text", "active_at") + `, (extract(epoch FROM updated_at) * 1e6)::bigint, source) AS said,
			coalesce((SELECT pointers FROM older_pointers WHERE key = coalesce(session_key, trace_key)), '') || coalesce(pointers, '') AS all_pointers
		FROM summaries
	)
	SELECT concat_ws(' ', 'session', tenant, session_id), concat_ws(' ', said, trace_id, parent_id, role), all_pointers FROM s WHERE kind & 1 > 0
	UNION ALL SELECT concat_ws(' ', 'workflow', tenant, trace_id), said, all_pointers FROM s WHERE kind & 2 > 0
	UNION ALL SELECT concat_ws(' ', 'member', tenant, trace_id, session_id), event_count::text, NULL FROM s WHERE kind = 3
	UNION ALL SELECT concat_ws(' ', 'member', tenant, trace_id, m.session_id), m.event_count::text, NULL FROM members m LEFT JOIN s USING (trace_key)
	UNION ALL SELECT concat_ws(' ', 'total', tenant, name), sum(n)::text, NULL FROM totals GROUP BY 1
	UNION ALL SELECT concat_ws(' ', 'hour', tenant, extract(epoch FROM hour)::bigint, type), sum(n)::text, NULL FROM hourly_counts GROUP BY 1`

// blocksOf keeps a block that is pointed to twice, as its events would be read twice.
func blocksOf(pointers summaries.Pointers) (ids []int64) {
	for p := range pointers.All {
		ids = append(ids, p.Block)
	}
	slices.Sort(ids)
	return ids
}

func (c *cluster) objectPath(block int64) string {
	return filepath.Join(c.objectDir, fmt.Sprintf("%016x", block))
}

func (c *cluster) listObjects() map[string]bool {
	names := map[string]bool{}
	if c.objects != nil {
		files, err := os.ReadDir(c.objectDir)
		c.must(err)
		for _, file := range files {
			names[file.Name()] = true
		}
	}
	return names
}
