package steps

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
)

// Version names the events that a run had at some time, so that nothing need be kept for its readers.
// They are those that arrived up to the last, unless one has since been removed or slipped in, which the count shows.
type Version struct {
	lastSeq int64
	events  int
}

const versionFormat = "%d.%d"

// VersionOf returns a run's version.
func VersionOf(r *run.Run) Version {
	v := Version{events: len(r.Entries)}
	for i := range r.Entries {
		v.lastSeq = max(v.lastSeq, r.Entries[i].Event.Seq)
	}
	return v
}

func (v Version) String() string { return fmt.Sprintf(versionFormat, v.lastSeq, v.events) }

// ParseVersion is the reverse of Version.String.
func ParseVersion(text string) (v Version, err error) {
	if _, err := fmt.Sscanf(text, versionFormat, &v.lastSeq, &v.events); err != nil || v.events < 1 || v.String() != text {
		return Version{}, errors.New("not a version")
	}
	return v, nil
}

// Changes turn one list of steps into another.
type Changes struct {
	// Whole says that Steps replace the whole list. Otherwise each is new, or replaces the one with its ID.
	Whole   bool
	Steps   []Step
	Removed []string
}

// Since returns how a run's steps differ from those of an earlier version. They are whole
// for the zero Version, and for any other whose events can no longer be told.
func Since(earlier Version, r *run.Run, prices *usage.Prices) Changes {
	var events []*facts.Event
	for i := range r.Entries {
		if e := r.Sent(i); e.Seq <= earlier.lastSeq {
			events = append(events, e)
		}
	}
	switch {
	case len(events) != earlier.events || len(events) == 0:
		return Changes{Whole: true, Steps: Of(r, prices)}
	case len(events) == len(r.Entries):
		return Changes{}
	}
	return compare(Of(run.Read(events), prices), Of(r, prices))
}

func compare(before, now []Step) (changes Changes) {
	unmatched := make(map[string]*Step, len(before))
	for i := range before {
		unmatched[before[i].ID] = &before[i]
	}
	for i := range now {
		if !reflect.DeepEqual(unmatched[now[i].ID], &now[i]) {
			changes.Steps = append(changes.Steps, now[i])
		}
		delete(unmatched, now[i].ID)
	}
	for i := range before {
		if unmatched[before[i].ID] != nil {
			changes.Removed = append(changes.Removed, before[i].ID)
		}
	}
	return changes
}
