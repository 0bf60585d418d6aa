package main

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/aep-pipeline/aep-pipeline/test/frameworks"
	"github.com/aep-pipeline/aep-pipeline/test/frameworks/internal/otlpjson"
)

// rename is a path of this machine, and what a recording has in its place.
type rename struct{ from, to string }

// machineAttribute matches, in OTLP's JSON, an attribute that describes this machine, up to the end of its value.
var machineAttribute = regexp.MustCompile(
	`("key":\s*"(?:host|host\.name|host\.id|os\.version|os\.description|process\.owner)",\s*"value":\s*\{\s*"stringValue":\s*")[^"]*`)

// anonymize takes this machine out of the requests. One with nothing to take out keeps its bytes.
func anonymize(requests []frameworks.Request, paths []rename) ([]frameworks.Request, error) {
	// One path may lie within another.
	paths = slices.SortedFunc(slices.Values(paths), func(a, b rename) int { return len(b.from) - len(a.from) })
	requests = slices.Clone(requests)
	for i, request := range requests {
		text, err := otlpjson.Decode(request)
		if err != nil {
			return nil, err
		}
		edited := machineAttribute.ReplaceAll(text, []byte("${1}example"))
		for _, path := range paths {
			edited = bytes.ReplaceAll(edited, []byte(path.from), []byte(path.to))
		}
		if bytes.Equal(edited, text) {
			continue
		}
		requests[i].Body, err = otlpjson.Encode(request, edited)
		if err != nil {
			return nil, err
		}
	}
	return requests, nil
}
