package facts

import (
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"
)

// argumentAttributes hold the arguments of a tool's span, in each dialect.
var argumentAttributes = []string{"gen_ai.tool.call.arguments", "input.value", "traceloop.entity.input", "ai.toolCall.args"}

// maxHashDepth bounds the work, as each level is scanned anew. What lies deeper is hashed as written.
const maxHashDepth = 6

func spanArguments(span gjson.Result) (arguments gjson.Result) {
	span.Get("attributes").ForEach(func(name, v gjson.Result) bool {
		if slices.Contains(argumentAttributes, name.Str) {
			arguments = v
		}
		return !arguments.Exists()
	})
	return arguments
}

func hashArguments(v gjson.Result) uint64 {
	if v.Type == gjson.Null {
		return 0
	}
	if strings.HasPrefix(v.Str, "{") && strings.HasSuffix(v.Str, "}") && strings.Count(v.Str, "[")+strings.Count(v.Str, "{") < 1000 && gjson.Valid(v.Str) {
		v = gjson.Parse(v.Str) // spans and models give arguments as JSON in a string
	}
	return hashValue(v, maxHashDepth) | 1
}

func hashValue(v gjson.Result, depth int) uint64 {
	const maxExactFloat = 1 << 53
	switch {
	case v.Type == gjson.String:
		return mix('"', xxhash.Sum64String(v.Str))
	case v.Type == gjson.Number && math.Abs(v.Num) < maxExactFloat:
		return mix('0', math.Float64bits(v.Num))
	case v.Type != gjson.JSON || depth == 0:
		return xxhash.Sum64String(v.Raw)
	}
	sum, place := uint64(v.Raw[0]), uint64(0)
	v.ForEach(func(name, item gjson.Result) bool {
		if place++; name.Type == gjson.String {
			place = xxhash.Sum64String(name.Str)
		}
		sum += mix(place, hashValue(item, depth-1))
		return true
	})
	return sum
}

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a^0x9e3779b97f4a7c15, b^0xc2b2ae3d27d4eb4f)
	return high ^ low
}
