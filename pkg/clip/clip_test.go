package clip_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aep-pipeline/aep-pipeline/pkg/clip"
)

func TestPrefixEndsBetweenCharacters(t *testing.T) {
	for limit, want := range []string{"", "", "", "", "😀", "😀a", "😀a", "😀aé", "😀aé"} {
		assert.Equal(t, want, clip.Prefix("😀aé", limit))
	}
}
