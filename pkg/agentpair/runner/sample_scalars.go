package runner

import (
	"cmp"
	jsonv1 "encoding/json"
	"math"
	"math/big"
	"regexp/syntax"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

// literal writes a value from the schema, whose numbers are encoding/json's.
func (s *sampler) literal(value any) {
	text, err := jsonv1.Marshal(value)
	compact := jsontext.Value(text)
	// Formatting undoes the escapes that encoding/json adds for HTML.
	s.err = cmp.Or(s.err, err, compact.Format())
	s.out = append(s.out, compact...)
}

func (s *sampler) number(all []*jsonschema.Schema, whole bool) {
	const spread = 1e8
	low, high, step := math.Inf(-1), math.Inf(1), 0.01
	if whole {
		step = 1
	}
	for _, schema := range all {
		step = float(schema.MultipleOf, step)
	}
	for _, schema := range all {
		low = max(low, math.Ceil(float(schema.Minimum, low*step)/step), math.Floor(float(schema.ExclusiveMinimum, math.Inf(-1))/step)+1)
		high = min(high, math.Floor(float(schema.Maximum, high*step)/step), math.Ceil(float(schema.ExclusiveMaximum, math.Inf(1))/step)-1)
	}
	if math.IsInf(low, 0) {
		low = min(0, high-spread)
	}
	if math.IsInf(high, 0) {
		high = low + spread
	}
	n := (low + math.Floor(s.random.Float64()*(high-low+1))) * step
	if math.IsInf(n, 0) || math.IsNaN(n) {
		n = math.MaxFloat64
	}
	// Fifteen digits hide the error of the multiplication.
	s.out = strconv.AppendFloat(s.out, n, 'g', 15, 64)
}

func float(exact *big.Rat, otherwise float64) float64 {
	if exact == nil {
		return otherwise
	}
	n, _ := exact.Float64()
	return n
}

var formatSamples = map[string]string{
	"date-time": "2030-01-31T17:00:00.000Z", "date": "2030-01-31", "time": "17:00:00Z", "duration": "P1DT12H",
	"email": "someone@example.com", "hostname": "host.example.com", "ipv4": "192.0.2.100", "ipv6": "2001:db8:1234:5678:9abc:def0:1234:5678",
	"uri": "https://example.com/a/path", "uri-reference": "/a/path", "uuid": "123e4567-e89b-42d3-a456-426614174000",
}

// textSpread is how much longer than it must be a text with no upper bound can get.
const textSpread = 20

func (s *sampler) text(all []*jsonschema.Schema) {
	for _, schema := range all {
		if schema.Format != nil && formatSamples[schema.Format.Name] != "" {
			s.literal(formatSamples[schema.Format.Name])
			return
		}
	}
	var text []rune
	for _, schema := range all {
		if schema.Pattern == nil {
			continue
		}
		// One byte of a pattern can stand for a class with hundreds of ranges.
		s.steps += 10 * len(schema.Pattern.String())
		if !s.going() {
			return
		}
		if pattern, err := syntax.Parse(schema.Pattern.String(), syntax.Perl); err == nil {
			text = s.match(nil, pattern)
			break
		}
	}
	low, high := lengths(all, textSpread, func(schema *jsonschema.Schema) (low, high *int) { return schema.MinLength, schema.MaxLength })
	if text == nil {
		low += s.random.IntN(high - low + 1)
	}
	for len(text) < min(low, maxSampleBytes) {
		text = append(text, 'a'+s.random.Int32N(26))
	}
	s.literal(string(text))
}

// match appends a text that the pattern matches.
func (s *sampler) match(text []rune, pattern *syntax.Regexp) []rune {
	parts, low, high := pattern.Sub, 1, 1
	switch pattern.Op {
	case syntax.OpLiteral:
		return append(text, pattern.Rune...)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return append(text, 'x')
	case syntax.OpCharClass:
		return append(text, printableIn(pattern.Rune))
	case syntax.OpAlternate:
		parts = []*syntax.Regexp{pick(s, parts)}
	case syntax.OpQuest:
		low = 0
	case syntax.OpStar, syntax.OpPlus:
		high = textSpread
	case syntax.OpRepeat:
		low, high = pattern.Min, pattern.Max
		if high < 0 {
			high = low + textSpread
		}
	}
	for range low + s.random.IntN(high-low+1) {
		for _, part := range parts {
			if len(text) <= maxSampleBytes && s.going() {
				text = s.match(text, part)
			}
		}
	}
	return text
}

// printableIn takes a class as pairs of bounds. It avoids the control characters that begin a negated one.
func printableIn(class []rune) rune {
	for i := 0; i < len(class); i += 2 {
		if class[i+1] >= '0' {
			return max(class[i], '0')
		}
	}
	return append(class, '0')[0]
}
