package facts

import (
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

func labelHashes(labels gjson.Result) (hashes []uint64) {
	members(labels, func(name string, v gjson.Result) { hashes = append(hashes, xxhash.Sum64String(name+"="+v.Str)) })
	return hashes
}

// Pattern returns facts to compare others with. What is empty is left open, and
// each label is written name=value.
func Pattern(kind aep.Type, source, tool string, labels []string) Event {
	var r Reader
	e := Event{Type: kind, Source: source, Tool: r.share(tool, maxTextBytes)}
	for _, label := range labels {
		e.Labels = append(e.Labels, xxhash.Sum64String(label))
	}
	return e
}

// Fits reports whether the event has all that a Pattern gives.
func (e *Event) Fits(pattern *Event) bool {
	return (pattern.Type == "" || pattern.Type == e.Type) &&
		(pattern.Source == "" || pattern.Source == e.Source) &&
		(pattern.Tool == "" || pattern.Tool == e.Tool) &&
		!slices.ContainsFunc(pattern.Labels, func(label uint64) bool { return !slices.Contains(e.Labels, label) })
}
