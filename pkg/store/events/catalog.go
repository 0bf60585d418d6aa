package events

import (
	"context"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// Info is what is known of a block without opening it.
type Info struct {
	ID                          int64
	Project                     string
	Events, Bytes               int
	FirstReceived, LastReceived time.Time
	Created                     time.Time
}

// IsStandIn reports whether the block only stands for rows of the first release.
func (b Info) IsStandIn() bool { return b.ID < 0 }

const infoColumns = `id, project, event_count, bytes, first_received, last_received, created_at`

func (b *Info) fields() []any {
	return []any{&b.ID, &b.Project, &b.Events, &b.Bytes, &b.FirstReceived, &b.LastReceived, &b.Created}
}

// Project names the events that may share a block.
type Project struct{ Tenant, ID string }

// Oldest returns up to limit of a project's blocks that have an event which arrived before a time, by their first arrival.
func (s *Store) Oldest(ctx context.Context, p Project, before time.Time, limit int) ([]Info, error) {
	return store.ReadAll(ctx, s.reader, store.Survey, `
		SELECT `+infoColumns+` FROM blocks WHERE tenant = $1 AND project = $2 AND first_received < $3 ORDER BY first_received LIMIT $4`,
		[]any{p.Tenant, p.ID, before, limit}, (*Info).fields)
}

// Projects returns those in which a tenant has events.
func (s *Store) Projects(ctx context.Context, tenant string) ([]Project, error) {
	return store.ReadAll(ctx, s.reader, store.Lookup, `SELECT DISTINCT tenant, project FROM totals WHERE tenant = $1 AND project <> ''`,
		[]any{tenant}, func(p *Project) []any { return []any{&p.Tenant, &p.ID} })
}

// Holding returns the blocks of some sessions or runs as they are now.
func (s *Store) Holding(ctx context.Context, refs ...summaries.Ref) (blocks []Info, err error) {
	err = s.db.Snapshot(ctx, func(tx store.Tx) error {
		located, err := summaries.Locate(ctx, tx, refs...)
		if err != nil {
			return err
		}
		blocks, err = store.ReadAll(ctx, tx, store.Survey, `SELECT `+infoColumns+` FROM blocks WHERE id = ANY ($1)`, []any{blocksOf(located...)}, (*Info).fields)
		return err
	})
	return blocks, err
}

// CountBefore counts the events of a project that arrived before a time.
func (s *Store) CountBefore(ctx context.Context, p Project, before time.Time) (n int64, err error) {
	err = s.db.Snapshot(ctx, func(tx store.Tx) error {
		var partly []int64
		if err := tx.QueryRow(ctx, `
			SELECT coalesce(sum(event_count) FILTER (WHERE last_received < $3), 0), array_agg(id) FILTER (WHERE last_received >= $3)
			FROM blocks WHERE tenant = $1 AND project = $2 AND first_received < $3`, p.Tenant, p.ID, before).Scan(&n, &partly); err != nil {
			return err
		}
		return s.In(tx).Fetch(ctx, partly, func(b Block) error {
			for i := range b.Events {
				if b.Events[i].Received.Before(before) {
					n++
				}
			}
			return nil
		})
	})
	return n, err
}

// LooseProjects returns those of a shard that have gained a loose block since a time of Postgres's clock.
func (s *Store) LooseProjects(ctx context.Context, shard store.Shard, since time.Time) ([]Project, error) {
	return store.ReadAll(ctx, s.reader, store.Survey, `
		SELECT DISTINCT tenant, project FROM (SELECT tenant, project FROM blocks WHERE loose AND created_at >= $3 ORDER BY created_at) b WHERE `+store.InShard,
		shard.Args(since), func(p *Project) []any { return []any{&p.Tenant, &p.ID} })
}

// Loose returns up to limit of a project's loose blocks, in order of arrival.
func (s *Store) Loose(ctx context.Context, p Project, limit int) ([]Info, error) {
	return store.ReadAll(ctx, s.reader, store.Lookup, `
		SELECT `+infoColumns+` FROM blocks WHERE loose AND tenant = $1 AND project = $2 ORDER BY first_seq LIMIT $3`,
		[]any{p.Tenant, p.ID, limit}, (*Info).fields)
}
