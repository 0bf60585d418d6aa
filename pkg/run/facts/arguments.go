package facts

import (
	"math"
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/scan"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp/dialect"
)

// maxHashDepth bounds the stack. What lies deeper is hashed as written.
const maxHashDepth = 32

// hashArguments is 0 for arguments that were kept back, which would make any calls look alike.
func hashArguments(v scan.Value) uint64 {
	if v.IsNull() || dialect.IsWithheld(v.Head(MaxTextBytes)) {
		return 0
	}
	json := scan.New(v.Structured()) // spans and models give arguments as JSON in a string
	return hashValue(&json, maxHashDepth) | 1
}

func hashValue(json *scan.Scanner, depth int) uint64 {
	first := json.Peek()
	sum := uint64(first)
	switch {
	case first == '{' && depth > 0:
		for name := range json.Members {
			sum += mix(xxhash.Sum64String(name), hashValue(json, depth-1))
		}
		return sum
	case first == '[' && depth > 0:
		place := uint64(0)
		for range json.Items {
			place++
			sum += mix(place, hashValue(json, depth-1))
		}
		return sum
	}
	const maxExactFloat = 1 << 53
	v := json.Value()
	if v.IsString() {
		return mix('"', xxhash.Sum64String(v.Str()))
	}
	if n, ok := v.Number(); ok && math.Abs(n) < maxExactFloat {
		return mix('0', math.Float64bits(n))
	}
	return xxhash.Sum64String(string(v))
}

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a^0x9e3779b97f4a7c15, b^0xc2b2ae3d27d4eb4f)
	return high ^ low
}
