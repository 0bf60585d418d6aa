package eventjson_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
)

func TestClipEndsBetweenCharacters(t *testing.T) {
	for limit, want := range []string{"", "", "", "", "😀", "😀a", "😀a", "😀aé", "😀aé"} {
		assert.Equal(t, want, eventjson.Clip("😀aé", limit))
	}
}
