package digest

import (
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/groups"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
)

// The slots of a GroupSeries besides Count. GroupRuns is counted with a run's first member of the group.
const (
	GroupRuns = rollup.OwnSlots + iota
	GroupRecovered
	GroupFatal
	GroupProvisional

	// GroupSeconds is the first of a slot for each second of the hour.
	GroupSeconds = rollup.DetailSlots
	// GroupUsers is the first of a slot for each hash of a user. Of a million users, two share one with a chance of 1 in 500.
	GroupUsers rollup.Slot = 1 << 48
)

// GroupSeries is that of the groups of one kind.
func GroupSeries(kind aep.FailureKind) string { return string(kind) + "s.by" }

// GroupLabels are those of a group's cells.
func GroupLabels(g groups.Group) rollup.Labels {
	return rollup.Labels{g.Agent, g.Step, g.Type, g.Message}
}

// GroupOf is the reverse of GroupSeries and GroupLabels.
func GroupOf(kind aep.FailureKind, l rollup.Labels) groups.Group {
	return groups.Group{Kind: kind, Agent: l[0], Step: l[1], Type: l[2], Message: l[3]}
}

func (d *Digest) addGroups(r *run.Run) {
	members := groups.Of(r)
	if len(members) == 0 {
		return
	}
	user, seen := r.About().User, map[groups.Group]bool{}
	for _, m := range members {
		at := m.Event.Time
		counts := d.at(GroupSeries(m.Kind), at, GroupLabels(m.Group))
		counts[rollup.Count]++
		counts[GroupSeconds+rollup.Slot(at.Sub(at.Truncate(time.Hour))/time.Second)]++
		for slot, holds := range [...]bool{!seen[m.Group], m.Recovered, m.Fatal, m.Provisional} {
			if holds {
				counts[GroupRuns+rollup.Slot(slot)]++
			}
		}
		if user != "" {
			counts[GroupUsers+rollup.Slot(xxhash.Sum64String(user))%GroupUsers]++
		}
		if !seen[m.Group] {
			seen[m.Group] = true
			d.tag(TagFailure, m.ID())
		}
	}
}
