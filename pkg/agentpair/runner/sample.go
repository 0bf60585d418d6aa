package runner

import (
	"cmp"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	// maxSampleBytes is far past the limit that an instance is held to.
	maxSampleBytes = 1 << 20
	// These stop a schema that refers to itself without end, or is made to waste time.
	maxSampleSteps, maxSampleDepth = 1_000_000, 100
)

var (
	errTooLong    = errors.New("the instance is too long to finish")
	errNoInstance = errors.New("no instance of the schema could be made")
	errVacuous    = errors.New("it says nothing of a payload")
)

// sampler writes a random instance of a schema. It honours the keywords that
// decide a size, and has every optional property. It ignores those that only
// rule instances out, such as not, if and uniqueItems.
type sampler struct {
	random *rand.Rand
	out    []byte
	// within holds the schemas of the values that are being written.
	within       map[*jsonschema.Schema]int
	steps, depth int
	err          error
}

// sample returns an instance as compact JSON, or with errTooLong the start of one.
func sample(schema *jsonschema.Schema, seed [32]byte) ([]byte, error) {
	s := &sampler{random: rand.New(rand.NewChaCha8(seed)), within: map[*jsonschema.Schema]int{}}
	s.value([]*jsonschema.Schema{schema}, false)
	return s.out, s.err
}

// going counts a step, and reports whether to go on.
func (s *sampler) going() bool {
	s.steps++
	switch {
	case len(s.out) > maxSampleBytes:
		s.err = cmp.Or(s.err, errTooLong)
	case s.steps > maxSampleSteps || s.depth > maxSampleDepth:
		s.err = cmp.Or(s.err, errNoInstance)
	}
	return s.err == nil
}

func pick[T any](s *sampler, from []T) T { return from[s.random.IntN(len(from))] }

// expand returns all the schemas that one value must satisfy, with one branch of each choice.
func (s *sampler) expand(schemas []*jsonschema.Schema) (all []*jsonschema.Schema) {
	seen := map[*jsonschema.Schema]bool{nil: true}
	for len(schemas) > 0 && s.going() {
		schema := schemas[0]
		schemas = schemas[1:]
		if seen[schema] {
			continue
		}
		seen[schema] = true
		all = append(all, schema)
		schemas = append(append(schemas, schema.Ref, schema.RecursiveRef), schema.AllOf...)
		if schema.DynamicRef != nil {
			schemas = append(schemas, schema.DynamicRef.Ref)
		}
		for _, branches := range [][]*jsonschema.Schema{schema.AnyOf, schema.OneOf} {
			if len(branches) > 0 {
				schemas = append(schemas, pick(s, branches))
			}
		}
	}
	return all
}

// value writes one value. It is least, with nothing optional, inside a schema that has recurred.
func (s *sampler) value(schemas []*jsonschema.Schema, least bool) {
	all := s.expand(schemas)
	for _, schema := range all {
		least = least || s.within[schema] > 0
		s.within[schema]++
		defer func() { s.within[schema]-- }()
	}
	s.depth++
	defer func() { s.depth-- }()

	for _, schema := range all {
		switch {
		case forbidsAll(schema):
			s.err = cmp.Or(s.err, errNoInstance)
		case schema.Const != nil:
			s.literal(*schema.Const)
			return
		case schema.Enum != nil && len(schema.Enum.Values) > 0:
			s.literal(pick(s, schema.Enum.Values))
			return
		}
	}
	switch kind := s.kind(all); {
	case !s.going():
	case kind == "" && s.depth == 1:
		s.err = errVacuous
	case kind == "object":
		s.object(all, least)
	case kind == "array":
		s.array(all, least)
	case kind == "integer" || kind == "number":
		s.number(all, kind == "integer")
	case kind == "boolean":
		s.out = strconv.AppendBool(s.out, s.random.IntN(2) == 0)
	case kind == "null":
		s.literal(nil)
	default:
		s.text(all)
	}
}

func forbidsAll(schema *jsonschema.Schema) bool {
	return schema != nil && schema.Bool != nil && !*schema.Bool
}

// kind chooses among the types that all the schemas allow, or else guesses from their keywords.
func (s *sampler) kind(all []*jsonschema.Schema) (guess string) {
	var kinds []string
	for _, schema := range all {
		switch {
		case schema.Types != nil && kinds == nil:
			kinds = schema.Types.ToStrings()
		case schema.Types != nil:
			allowed := schema.Types.ToStrings()
			if shared := slices.DeleteFunc(slices.Clone(kinds), func(kind string) bool { return !slices.Contains(allowed, kind) }); len(shared) > 0 {
				kinds = shared
			} else {
				kinds = []string{"integer"} // which is what number and integer share
			}
		case len(schema.Properties)+len(schema.Required) > 0:
			guess = "object"
		case schema.Items != nil || schema.Items2020 != nil || schema.PrefixItems != nil || schema.MinItems != nil:
			guess = "array"
		}
	}
	if len(kinds) > 1 {
		kinds = slices.DeleteFunc(kinds, func(kind string) bool { return kind == "null" && s.depth < maxSampleDepth/2 })
	}
	if len(kinds) == 0 {
		return guess
	}
	return pick(s, kinds)
}

func (s *sampler) object(all []*jsonschema.Schema, least bool) {
	members := map[string][]*jsonschema.Schema{}
	var others []*jsonschema.Schema
	var atLeast int
	for _, schema := range all {
		s.steps += len(schema.Required) + len(schema.Properties)
		for _, name := range schema.Required {
			members[name] = nil
		}
		for name, property := range schema.Properties {
			if !least && !forbidsAll(property) {
				members[name] = nil
			}
		}
		if other, ok := schema.AdditionalProperties.(*jsonschema.Schema); ok {
			others = append(others, other)
		}
		atLeast = max(atLeast, *cmp.Or(schema.MinProperties, new(0)))
	}
	// A map of like values has at least one.
	if len(others) > 0 && !least {
		atLeast = max(atLeast, len(members)+1)
	}
	for i := 0; len(members) < atLeast && s.going(); i++ {
		members["key"+strconv.Itoa(i)] = nil
	}
	s.out = append(s.out, '{')
	for i, name := range slices.Sorted(maps.Keys(members)) {
		var schemas []*jsonschema.Schema
		for _, schema := range all {
			if property := schema.Properties[name]; s.going() && property != nil {
				schemas = append(schemas, property)
			}
		}
		if !s.going() {
			return
		}
		if schemas == nil {
			schemas = slices.Clone(others)
		}
		s.comma(i)
		s.literal(name)
		s.out = append(s.out, ':')
		s.value(schemas, least)
	}
	s.out = append(s.out, '}')
}

func (s *sampler) array(all []*jsonschema.Schema, least bool) {
	const spread = 5
	length, most := lengths(all, spread, func(schema *jsonschema.Schema) (low, high *int) { return schema.MinItems, schema.MaxItems })
	if least {
		most = length
	}
	length += s.random.IntN(most - length + 1)
	s.out = append(s.out, '[')
	for i := 0; i < length && s.going(); i++ {
		var schemas []*jsonschema.Schema
		for _, schema := range all {
			schemas = append(schemas, itemSchema(schema, i))
		}
		if slices.ContainsFunc(schemas, forbidsAll) {
			break
		}
		s.comma(i)
		s.value(schemas, least)
	}
	s.out = append(s.out, ']')
}

// itemSchema knows both spellings of a tuple: that of draft 2020-12, and the older one.
func itemSchema(schema *jsonschema.Schema, i int) *jsonschema.Schema {
	tuple, isTuple := schema.Items.([]*jsonschema.Schema)
	each, _ := schema.Items.(*jsonschema.Schema)
	switch {
	case i < len(schema.PrefixItems):
		return schema.PrefixItems[i]
	case i < len(tuple):
		return tuple[i]
	case isTuple && schema.AdditionalItems == false:
		return &jsonschema.Schema{Bool: new(false)}
	case isTuple:
		each, _ = schema.AdditionalItems.(*jsonschema.Schema)
	}
	return cmp.Or(schema.Items2020, each)
}

// lengths returns the bounds that the schemas set. With no upper one, it is spread above the lower.
func lengths(all []*jsonschema.Schema, spread int, bounds func(*jsonschema.Schema) (low, high *int)) (low, high int) {
	// Anything longer ends in errTooLong all the same.
	const ceiling = 1 << 30
	var highs []int
	for _, schema := range all {
		least, most := bounds(schema)
		if least != nil {
			low = max(low, min(*least, ceiling))
		}
		if most != nil {
			highs = append(highs, min(*most, ceiling))
		}
	}
	if highs == nil {
		return low, low + spread
	}
	return low, max(low, slices.Min(highs))
}

func (s *sampler) comma(i int) {
	if i > 0 {
		s.out = append(s.out, ',')
	}
}
