package upkeep

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/writer"
)

const (
	// Loose blocks are merged once none has come for quietFor, or the first has waited for longestWait, or they fill a step.
	quietFor, longestWait = time.Second, 30 * time.Second
	// A project is looked at for as long as it has a loose block that is younger than watchedFor.
	watchedFor = 2 * longestWait

	compactedBlocks, compactedEvents = 1000, 5000
)

// Compact merges some loose blocks in each project of a shard. With now set, it waits for none to gather.
func (u *Upkeep) Compact(ctx context.Context, shard store.Shard, now bool) (more bool, err error) {
	if err := u.listLoose(ctx, shard); err != nil {
		return false, err
	}
	var failures []error
	for project := range u.loose {
		merged, err := u.compact(ctx, project, now)
		switch {
		case err != nil:
			failures = append(failures, fmt.Errorf("project %q of tenant %q: %w", project.ID, project.Tenant, err))
		case merged:
			more = true
		default:
			delete(u.loose, project)
		}
	}
	return more, errors.Join(failures...)
}

func (u *Upkeep) listLoose(ctx context.Context, shard store.Shard) error {
	since := u.listedAt.Add(-watchedFor)
	if shard.Lots != u.shard.Lots || !slices.Equal(shard.Mine, u.shard.Mine) {
		u.loose, since = map[events.Project]bool{}, store.AllTime.Since
	}
	now, err := u.db.Now(ctx)
	if err != nil {
		return err
	}
	projects, err := u.events.LooseProjects(ctx, shard, since)
	if err != nil {
		return err
	}
	for _, project := range projects {
		u.loose[project] = true
	}
	u.shard, u.listedAt = shard, now
	return nil
}

func (u *Upkeep) compact(ctx context.Context, project events.Project, now bool) (merged bool, err error) {
	loose, err := u.events.Loose(ctx, project, compactedBlocks)
	if err != nil {
		return false, err
	}
	chosen := u.choose(loose, now)
	if len(chosen) == 0 {
		return false, nil
	}
	kept, err := u.events.Load(ctx, chosen)
	if err == nil {
		_, err = u.writer.Replace(ctx, writer.Replacement{Blocks: chosen, Kept: kept})
	}
	if errors.Is(err, events.ErrMoved) {
		return true, nil
	}
	return err == nil, err
}

// choose returns the blocks to merge now, if any. It leaves out one that is much larger than all
// after it, so an event of a trickle is rewritten a few times and not with every later one.
func (u *Upkeep) choose(loose []events.Info, now bool) []events.Info {
	if first := slices.IndexFunc(loose, events.Info.IsStandIn); first >= 0 {
		return events.FirstStep(loose[first:], compactedEvents)
	}
	listFull, rest := len(loose) == compactedBlocks, 0
	for _, b := range loose {
		rest += b.Bytes
	}
	for len(loose) > 0 && loose[0].Bytes > 2*(rest-loose[0].Bytes) {
		rest, loose = rest-loose[0].Bytes, loose[1:]
	}
	if len(loose) < 2 {
		return nil
	}
	step := events.FirstStep(loose, compactedEvents)
	step = loose[:max(len(step), 2)]
	waited := func(b events.Info) time.Duration { return u.listedAt.Sub(b.Created) }
	quiet := !slices.ContainsFunc(loose, func(b events.Info) bool { return waited(b) < quietFor })
	// The first may be left from the last merge, and the second has waited since.
	if now || listFull || len(step) < len(loose) || quiet || waited(loose[1]) >= longestWait {
		return step
	}
	return nil
}
