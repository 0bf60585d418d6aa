package runner

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	maxPayloadBytes = 4096
	// Compiling cannot be interrupted, and its time grows faster than these do.
	maxSchemaValues, maxSchemaDepth = 20_000, 64
)

// PayloadSize passes a JSON Schema if one random instance of it is at most 4,096
// bytes as compact JSON. The artifact seeds the choice, so that running it again
// cannot turn a failure into a pass.
func PayloadSize(_ context.Context, artifact []byte) (Result, error) {
	if err := checkSchemaSize(artifact); err != nil {
		return Result{}, err
	}
	schema, err := compile(artifact)
	if err != nil {
		return failure("it is not a JSON Schema that is whole in itself"), nil
	}
	instance, err := sample(schema, sha256.Sum256(artifact))
	if err != nil && !errors.Is(err, errTooLong) {
		return failure(err.Error()), nil
	}
	return Result{Passed: len(instance) <= maxPayloadBytes, Details: map[string]any{"byteLength": len(instance), "maxBytes": maxPayloadBytes}}, nil
}

func checkSchemaSize(artifact []byte) error {
	decoder := jsontext.NewDecoder(bytes.NewReader(artifact))
	for values := 0; decoder.PeekKind() != 0; values++ {
		token, _ := decoder.ReadToken() // PeekKind has seen it
		if values > maxSchemaValues || decoder.StackDepth() > maxSchemaDepth {
			return ErrUnusable.Because("the schema has over %d tokens, or over %d levels", maxSchemaValues, maxSchemaDepth)
		}
		// The library works with exact fractions, and 1e999999 has a million digits.
		if token.Kind() == '0' && !modestNumber.MatchString(token.String()) {
			return ErrUnusable.Because("the schema has a number that is too long")
		}
	}
	return nil
}

var modestNumber = regexp.MustCompile(`^[-.\d]{1,400}([eE][-+]?\d{1,3})?$`)

func compile(artifact []byte) (*jsonschema.Schema, error) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(artifact))
	if err != nil {
		return nil, err
	}
	const location = "artifact:///schema"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // the default reads files
	compiler.AssertFormat()                          // or else it does not keep "format"
	compiler.UseRegexpEngine(func(pattern string) (jsonschema.Regexp, error) { return unusedPattern(pattern), nil })
	if err := compiler.AddResource(location, document); err != nil {
		return nil, err
	}
	return compiler.Compile(location)
}

// unusedPattern stands for a pattern that nothing is matched against. Go's own
// engine would refuse the lookaheads that JSON Schema allows.
type unusedPattern string

func (p unusedPattern) String() string        { return string(p) }
func (unusedPattern) MatchString(string) bool { return true }
