package openapi

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
)

func TestOpenAPITopicsCannotHideEachOther(t *testing.T) {
	first := &fstest.MapFile{Data: []byte("paths: {/a: {}}\ncomponents: {schemas: {A: {}}}")}
	for second, problem := range map[string]string{
		"paths: {/a: {}}":                "/a is defined in another file too",
		"components: {schemas: {A: {}}}": "A is defined in another file too",
		"path: {/b: {}}":                 `"path"`,
	} {
		_, err := joinTopics(fstest.MapFS{"a.yaml": first, "b.yaml": {Data: []byte(second)}})
		assert.ErrorContains(t, err, "b.yaml")
		assert.ErrorContains(t, err, problem)
	}
}
