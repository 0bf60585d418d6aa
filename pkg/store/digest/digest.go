// Package digest owns what reports need of one run: its share of the hourly rollups,
// the tags that it can be listed by, and its candidates for the lists of analytics.
//
// All are pure functions of the run's reading, so nothing here deals with order of arrival, resends or deletion.
package digest

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
)

// Digest is what a run adds to reports.
type Digest struct {
	Rollup rollup.Rollup
	Tags   []Tag
	Measures

	scope    rollup.Scope
	periodOf func(time.Time) rollup.Hour
}

// Measures are what runs are ranked by.
type Measures struct {
	Operations int64
	// Slowest is one more than the microseconds of the longest operation, and 0 if there is none.
	Slowest int64
	// LastBlock is when a policy last blocked something, if ever.
	LastBlock time.Time
}

// Tag is a name with a value or two.
type Tag struct{ Name, Value, Detail string }

// maxTags bounds the work for a run that names a new tool or agent at each step. It is not listed by the later ones.
const maxTags = 1000

// Of digests a run.
func Of(r *run.Run) *Digest { return ByPeriod(r, rollup.HourOf) }

// ByPeriod is Of with other periods than hours. A cell's Hour is then what periodOf makes of its times.
func ByPeriod(r *run.Run, periodOf func(time.Time) rollup.Hour) *Digest {
	about := r.About()
	d := &Digest{Rollup: rollup.Rollup{}, Tags: make([]Tag, 0, 8), scope: rollup.ScopeOf(about.Environment, about.Release), periodOf: periodOf}
	d.addWorkloads(r)
	d.addActivity(r)
	d.addGroups(r)
	return d
}

// at returns the counts of a cell, to add to.
func (d *Digest) at(series string, t time.Time, labels rollup.Labels) rollup.Counts {
	return d.Rollup.Of(rollup.Cell{Series: series, Hour: d.periodOf(t), Labels: labels, Scope: d.scope})
}

// TagOf makes a tag. An agent is the same with and without "agent://", since it is shown without.
func TagOf(name, value string) Tag {
	if name == TagAgent || name == TagBlockedAgent {
		value = cmp.Or(strings.TrimPrefix(value, "agent://"), value)
	}
	return Tag{Name: name, Value: value}
}

// tag tags the run, and returns the name of the group.
func (d *Digest) tag(name, value string) string {
	value = cmp.Or(value, Unspecified)
	d.add(TagOf(name, value))
	return value
}

func (d *Digest) add(tag Tag) {
	if len(d.Tags) < maxTags && !slices.Contains(d.Tags, tag) {
		d.Tags = append(d.Tags, tag)
	}
}
