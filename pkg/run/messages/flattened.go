package messages

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/scan"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp/dialect"
)

// unflatten returns the entries of a list that was sent as an attribute for each leaf.
func unflatten(attributes scan.Value, list dialect.Fact) (entries []entry) {
	var leaves object
	for name, v := range attributes.Members {
		if of, path := dialect.Flattened(name); of == list {
			leaves = append(leaves, member{path, v})
		}
	}
	for _, leaves := range branches(leaves) {
		entries = append(entries, entry{leaves: leaves})
	}
	return entries
}

func firstStep(path string) string {
	step, _, _ := strings.Cut(path, ".")
	return step
}

// branches groups leaves by the first steps of their paths, with numbers in their order.
func branches(leaves object) (groups []object) {
	slices.SortStableFunc(leaves, func(a, b member) int {
		x, y := firstStep(a.name), firstStep(b.name)
		return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
	})
	for from, to := 0, 0; from < len(leaves); from = to {
		for to < len(leaves) && firstStep(leaves[to].name) == firstStep(leaves[from].name) {
			to++
		}
		groups = append(groups, leaves[from:to])
	}
	return groups
}

// appendBranch writes the JSON of what leaves with one first step have below it.
func appendBranch(out []byte, leaves object, depth int) []byte {
	below := make(object, 0, len(leaves))
	for _, leaf := range leaves {
		if _, path, deeper := strings.Cut(leaf.name, "."); deeper {
			below = append(below, member{path, leaf.value})
		}
	}
	if len(below) == 0 || depth > maxDepth {
		return append(out, leaves[0].value...)
	}
	brackets := "{}"
	if _, err := strconv.Atoi(firstStep(below[0].name)); err == nil {
		brackets = "[]"
	}
	out = append(out, brackets[0])
	for i, group := range branches(below) {
		if i > 0 {
			out = append(out, ',')
		}
		if brackets == "{}" {
			out, _ = jsontext.AppendQuote(out, firstStep(group[0].name)) // invalid UTF-8 is replaced
			out = append(out, ':')
		}
		out = appendBranch(out, group, depth+1)
	}
	return append(out, brackets[1])
}
