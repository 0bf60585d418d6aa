package payloadschema

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// The library builds a payload in memory, and then a tree of all its failures,
// at several hundred bytes for each value.
const (
	// smallValues are checked without queueing.
	smallValues = 1000
	// maxValuesAtOnce, over all payloads being checked, so take some tens of megabytes.
	maxValuesAtOnce = 100_000
	// maxExplainedWeight is the most for which the problems are listed.
	maxExplainedWeight = 150_000
)

// Check validates a payload against the schema that ref names, and lists at most
// aep.MaxProblems problems and a count of the rest. An unknown ref is no problem.
// An empty ref asks for no schema, so it counts as known.
func (s *Set) Check(ref string, payload []byte) (problems []string, known bool) {
	if ref == "" {
		return nil, true
	}
	f := s.find(ref)
	if f == nil {
		return nil, false
	}
	found := s.problems(f, payload)
	// The library visits an object's members in no fixed order.
	slices.Sort(found)
	found = slices.Compact(found)
	if len(found) > aep.MaxProblems {
		found = append(found[:aep.MaxProblems], fmt.Sprintf(" has %d more problems", len(found)-aep.MaxProblems))
	}
	for _, problem := range found {
		problems = append(problems, "payload"+problem+" (from $schema: "+aep.Echo(ref)+")")
	}
	return problems, true
}

func (s *Set) problems(f *file, payload []byte) []string {
	if len(payload) > smallValues {
		// Each value is the first in its brackets or follows a comma.
		most := bytes.Count(payload, []byte(",")) + bytes.Count(payload, []byte("[")) + bytes.Count(payload, []byte("{"))
		if weight := int64(min(most, maxValuesAtOnce)); weight > smallValues {
			_ = s.checking.Acquire(context.Background(), weight) // fails only with its context
			defer s.checking.Release(weight)
		}
	}
	value, err := decode(payload)
	if err != nil {
		return []string{" must be valid JSON"}
	}
	if len(payload) > smallValues && weigh(value, 1) > maxExplainedWeight {
		if f.opposite.Validate(value) != nil {
			return nil
		}
		return []string{" must match its schema, and has too many values for the problems to be listed"}
	}
	if failure, ok := errors.AsType[*jsonschema.ValidationError](f.schema.Validate(value)); ok {
		return appendProblems(nil, failure)
	}
	return nil
}

// weigh adds up the depths of all values, since each failure holds the path to its value.
func weigh(value any, depth int) int {
	n := depth
	switch v := value.(type) {
	case map[string]any:
		for _, member := range v {
			n += weigh(member, depth+1)
		}
	case []any:
		for _, item := range v {
			n += weigh(item, depth+1)
		}
	}
	return n
}

// Unknown returns the warning about a ref that Check does not know. It goes only
// into a reply that refuses the event for another reason.
func Unknown(ref string) string {
	return "[warn] payload $schema '" + aep.Echo(ref) + "' is not known to this server, so the payload was not checked"
}

func decode(text []byte) (any, error) {
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	return boundNumbers(value), err
}

// Numbers within these bounds are compared exactly.
const (
	maxExactLength   = 100
	maxExactExponent = len("e+99")
)

// boundNumbers puts the nearest double in place of each extreme number. The
// library makes numbers exact fractions: 1e999999 would take a million digits.
func boundNumbers(value any) any {
	switch v := value.(type) {
	case map[string]any:
		for name, member := range v {
			v[name] = boundNumbers(member)
		}
	case []any:
		for i, item := range v {
			v[i] = boundNumbers(item)
		}
	case json.Number:
		exponent := strings.IndexAny(string(v), "eE")
		if len(v) > maxExactLength || exponent >= 0 && len(v)-exponent > maxExactExponent {
			nearest, _ := v.Float64() // infinite when out of range
			return max(-math.MaxFloat64, min(nearest, math.MaxFloat64))
		}
	}
	return value
}
