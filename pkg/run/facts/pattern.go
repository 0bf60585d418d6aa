package facts

import (
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/scan"
)

func labelHashes(labels scan.Value) []uint64 {
	hashes, label := make([]uint64, 0, 16), make([]byte, 0, 128) // both stay on the stack for the usual labels
	for name, v := range labels.Members {
		hashes = append(hashes, xxhash.Sum64(append(append(append(label, name...), '='), v.Str()...)))
	}
	return append([]uint64(nil), hashes...)
}

// Pattern returns facts to compare others with. What is empty is left open, and
// each label is written name=value.
func Pattern(kind aep.Type, source, tool string, labels []string) Event {
	e := Event{Type: kind, Source: source, Tool: own(tool, MaxTextBytes)}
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
