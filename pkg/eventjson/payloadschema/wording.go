package payloadschema

import (
	"fmt"
	"math/big"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// appendProblems adds "<pointer> <problem>" for a failure and for its causes.
func appendProblems(problems []string, failure *jsonschema.ValidationError) []string {
	for _, text := range describe(failure.ErrorKind) {
		problems = append(problems, aep.EchoPointer(failure.InstanceLocation...)+" "+text)
	}
	switch failure.ErrorKind.(type) {
	case *kind.PropertyNames, *kind.Contains, *kind.MinContains:
		// Their causes would blame values that are not at fault.
		return problems
	}
	for _, cause := range failure.Causes {
		problems = appendProblems(problems, cause)
	}
	return problems
}

// describe words a failure as the protocol's other messages are worded. The
// library's own texts differ, and quote the payload's values.
func describe(failure jsonschema.ErrorKind) []string {
	switch k := failure.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		return nil // only their causes say anything
	case *kind.Required:
		return each("must have required property '%s'", k.Missing)
	case *kind.AdditionalProperties:
		return each("must NOT have additional property '%s'", k.Properties)
	case *kind.DependentRequired:
		return []string{dependency(k.Prop, k.Missing)}
	case *kind.Dependency:
		return []string{dependency(k.Prop, k.Missing)}
	}
	return []string{sentence(failure)}
}

func sentence(failure jsonschema.ErrorKind) string {
	switch k := failure.(type) {
	case *kind.Type:
		return "must be " + strings.Join(k.Want, ",")
	case *kind.Enum:
		return "must be equal to one of the allowed values"
	case *kind.Const:
		return "must be equal to constant"
	case *kind.Format:
		return `must match format "` + k.Want + `"`
	case *kind.Pattern:
		return `must match pattern "` + k.Want + `"`
	case *kind.MinLength:
		return fmt.Sprintf("must NOT have fewer than %d characters", k.Want)
	case *kind.MaxLength:
		return fmt.Sprintf("must NOT have more than %d characters", k.Want)
	case *kind.MinItems:
		return fmt.Sprintf("must NOT have fewer than %d items", k.Want)
	case *kind.MaxItems:
		return fmt.Sprintf("must NOT have more than %d items", k.Want)
	case *kind.MinProperties:
		return fmt.Sprintf("must NOT have fewer than %d properties", k.Want)
	case *kind.MaxProperties:
		return fmt.Sprintf("must NOT have more than %d properties", k.Want)
	case *kind.Minimum:
		return "must be >= " + decimal(k.Want)
	case *kind.Maximum:
		return "must be <= " + decimal(k.Want)
	case *kind.ExclusiveMinimum:
		return "must be > " + decimal(k.Want)
	case *kind.ExclusiveMaximum:
		return "must be < " + decimal(k.Want)
	case *kind.MultipleOf:
		return "must be multiple of " + decimal(k.Want)
	case *kind.UniqueItems:
		return fmt.Sprintf("must NOT have duplicate items (items %d and %d are identical)", k.Duplicates[0], k.Duplicates[1])
	case *kind.PropertyNames:
		return "property name '" + aep.Echo(k.Property) + "' must be valid"
	case *kind.AnyOf:
		return "must match a schema in anyOf"
	case *kind.OneOf:
		return "must match exactly one schema in oneOf"
	case *kind.Not:
		return `must NOT match the schema in "not"`
	case *kind.FalseSchema:
		return "must NOT be present"
	case *kind.RefCycle:
		return "cannot be checked: the schema's $ref leads back to itself"
	}
	return `must pass "` + strings.Join(failure.KeywordPath(), "/") + `" keyword validation`
}

func each(format string, names []string) []string {
	texts := make([]string, len(names))
	for i, name := range names {
		texts[i] = fmt.Sprintf(format, aep.Echo(name))
	}
	return texts
}

func dependency(present string, missing []string) string {
	return "must have property " + strings.Join(missing, ", ") + " when property " + present + " is present"
}

func decimal(number *big.Rat) string {
	if number.IsInt() {
		return number.Num().String()
	}
	f, _ := number.Float64()
	return string(jsontext.AppendFloat(nil, f, 64))
}
