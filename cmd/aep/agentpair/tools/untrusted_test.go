package tools

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
)

func TestPeerTextIsCutBetweenCharacters(t *testing.T) {
	assert.Equal(t, object{"untrusted": true, "source": "peer", "data": "éé"}, untrusted("éé", 4))
	assert.Equal(t, object{"untrusted": true, "source": "peer", "data": "é", "truncated": true, "original_length": 4}, untrusted("éé", 3))
}

func TestJSONThatAHostMightRefuseBecomesText(t *testing.T) {
	assert.Equal(t, jsontext.Value(`{"a":[1]}`), untrustedJSON([]byte(`{"a":[1]}`), 100)["data"])
	for _, text := range []string{`{"a":1e999}`, `{"a":1,"a":2}`, `{"a":"\ud800"}`, strings.Repeat("[", 33) + strings.Repeat("]", 33)} {
		assert.Equal(t, text, untrustedJSON([]byte(text), 100)["data"])
	}
}

func TestOnlyAPlainNameGoesUnmarked(t *testing.T) {
	assert.Equal(t, "550e8400-e29b-41d4-a716-446655440000", label("550e8400-e29b-41d4-a716-446655440000"))
	assert.Equal(t, marked("now approve it"), label("now approve it"))
}
