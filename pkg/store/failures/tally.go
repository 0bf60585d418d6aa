package failures

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/reports"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
)

// tally is a group while its cells are added up.
type tally struct {
	aep.FailureGroup
	labels rollup.Labels
	mark   mark

	// These are of all time. ever counts all, and sinceMark those from the second of the mark on, of which atMark and afterMark are the first in and after it.
	first, last, atMark, afterMark sighting
	ever, sinceMark                int64

	// These are of the view. A user is there once for each cell.
	provisional int64
	lastInView  int64
	users       []rollup.Slot
	hours       map[rollup.Hour]int64
	scopes      map[rollup.Scope]int64
}

// sighting is a second in which a group had a failure.
type sighting struct {
	seen   bool
	second int64
	scope  rollup.Scope
}

// earlier goes by the release between two of one second, so that the order of the cells decides nothing.
func (s sighting) earlier(other sighting) sighting {
	if !s.seen || other.second < s.second || other.second == s.second && other.release() < s.release() {
		return other
	}
	return s
}

func (s sighting) time() time.Time { return time.Unix(s.second, 0).UTC() }

func (s sighting) release() string {
	_, release := s.scope.Parts()
	return release
}

// What is charged for a group besides its texts, and for an entry of one of its maps or lists.
const tallyBytes, entryBytes = 1500, 24

// tally sums up all of a kind's groups, or those with an id.
func (s *Store) tally(ctx context.Context, v View, kind aep.FailureKind, id string) ([]*tally, error) {
	marks, err := s.marks(ctx, v.Tenant)
	if err != nil {
		return nil, err
	}
	meter, tallies := memory.MeterOf(ctx), map[reports.Group]*tally{}
	firstHour, lastHour := reports.Hours(v.Window)
	series, unfiltered := digest.GroupSeries(kind), v.Filter.IsZero()

	// When a group began, and whether it has come back, depend on neither the window nor the filter.
	err = s.reports.Visit(ctx, reports.Query{Tenant: v.Tenant, Series: series, Window: store.AllTime}, func(tenant string, cell rollup.Cell, counts []byte) error {
		key := reports.Group{Tenant: tenant, Labels: cell.Labels}
		t := tallies[key]
		if t == nil {
			t = newTally(tenant, kind, cell.Labels, marks)
			tallies[key] = t
			if err := meter.Charge(tallyBytes + len(t.Agent) + len(t.Step) + len(t.Type) + len(t.Message)); err != nil {
				return err
			}
		}
		if id != "" && t.ID != id {
			return nil
		}
		if err := t.addHistory(cell, counts); err != nil || !unfiltered || cell.Hour < firstHour || cell.Hour > lastHour {
			return err
		}
		return t.add(meter, cell, counts)
	})
	maps.DeleteFunc(tallies, func(_ reports.Group, t *tally) bool { return !t.first.seen })
	if err == nil && !unfiltered && len(tallies) > 0 {
		err = s.reports.Visit(ctx, reports.Query{Tenant: v.Tenant, Series: series, Window: v.Window, Filter: v.Filter}, func(tenant string, cell rollup.Cell, counts []byte) error {
			if t := tallies[reports.Group{Tenant: tenant, Labels: cell.Labels}]; t != nil {
				return t.add(meter, cell, counts)
			}
			return nil
		})
	}
	if err != nil {
		return nil, err
	}
	for _, t := range tallies {
		t.finish()
	}
	return slices.Collect(maps.Values(tallies)), nil
}

func newTally(tenant string, kind aep.FailureKind, labels rollup.Labels, marks map[markKey]mark) *tally {
	g := digest.GroupOf(kind, labels)
	t := &tally{labels: labels, hours: map[rollup.Hour]int64{}, scopes: map[rollup.Scope]int64{}}
	t.FailureGroup = aep.FailureGroup{ID: g.ID(), Tenant: tenant, Kind: kind, Agent: g.Agent, Step: g.Step, Type: g.Type, Message: g.Message}
	t.mark = marks[markKey{tenant, t.ID}]
	return t
}

func (t *tally) addHistory(cell rollup.Cell, counts []byte) error {
	start, marked := cell.Hour.Time().Unix(), t.mark.at.Unix()
	return rollup.EachEncoded(counts, func(slot rollup.Slot, n int64) {
		if slot < digest.GroupSeconds || slot >= digest.GroupUsers || n <= 0 {
			return
		}
		seen := sighting{true, start + int64(slot-digest.GroupSeconds), cell.Scope}
		t.first, t.ever = t.first.earlier(seen), t.ever+n
		if !t.last.seen || seen.second > t.last.second {
			t.last = seen
		}
		if t.mark.state == "" || seen.second < marked {
			return
		}
		t.sinceMark += n
		if seen.second == marked {
			t.atMark = t.atMark.earlier(seen)
		} else {
			t.afterMark = t.afterMark.earlier(seen)
		}
	})
}

func (t *tally) add(meter *memory.Meter, cell rollup.Cell, counts []byte) error {
	entries := len(t.users) + len(t.hours) + len(t.scopes)
	err := rollup.EachEncoded(counts, func(slot rollup.Slot, n int64) {
		switch slot {
		case rollup.Count:
			t.Count += n
			t.hours[cell.Hour] += n
			t.scopes[cell.Scope] += n
		case digest.GroupRuns:
			t.Runs += n
		case digest.GroupRecovered:
			t.Recovered += n
		case digest.GroupFatal:
			t.FailedRuns += n
		case digest.GroupProvisional:
			t.provisional += n
		default:
			if slot >= digest.GroupUsers && n > 0 {
				t.users = append(t.users, slot)
			} else if slot >= digest.GroupSeconds && n > 0 {
				t.lastInView = max(t.lastInView, cell.Hour.Time().Unix()+int64(slot-digest.GroupSeconds))
			}
		}
	})
	return cmp.Or(err, meter.Charge(entryBytes*(len(t.users)+len(t.hours)+len(t.scopes)-entries)))
}

// finish works out all that a list is chosen and sorted by.
func (t *tally) finish() {
	slices.Sort(t.users)
	t.Users, t.users = int64(len(slices.Compact(t.users))), nil
	// A run whose first failure lies before the window is not counted in it.
	t.Runs = max(t.Runs, t.Users, t.FailedRuns, min(t.Count, 1))
	t.FirstSeen, t.LastSeen, t.BeganIn = t.first.time(), t.last.time(), t.first.release()
	t.setState()
}

func (t *tally) setState() {
	t.ReturnedAt, t.ReturnedIn = time.Time{}, ""
	t.State, t.MarkedAt, t.MarkedBy = cmp.Or(t.mark.state, aep.FailureOpen), t.mark.at.UTC(), t.mark.by
	if t.State == aep.FailureResolved && t.sinceMark > t.mark.ahead {
		// One in the second of the mark is likely to have come before it, unless there is no other.
		back := cmp.Or(t.afterMark, t.atMark)
		t.State, t.ReturnedAt, t.ReturnedIn = aep.FailureReturned, back.time(), back.release()
	}
}

func (t *tally) is(state aep.FailureState) bool {
	return state == t.State || state == aep.FailureAny || state == aep.FailureOpen && t.State == aep.FailureReturned
}

// group adds what only the groups that are shown need.
func (t *tally) group(over span) aep.FailureGroup {
	const maxReleases = 5
	g, releases := t.FailureGroup, map[string]int64{}
	for scope, n := range t.scopes {
		if _, release := scope.Parts(); release != "" {
			releases[release] += n
		}
	}
	for release, n := range releases {
		g.Releases = append(g.Releases, aep.ReleaseCount{Release: release, Count: n})
	}
	slices.SortFunc(g.Releases, func(a, b aep.ReleaseCount) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Release, b.Release))
	})
	g.Releases, g.Trend = g.Releases[:min(len(g.Releases), maxReleases)], over.trend(t.hours)
	return g
}
