package api

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
)

func randomJSON(r *rand.Rand, depth int) string {
	text := func() string {
		return `"` + strings.Repeat([]string{"a", "😀", `\ud83d`, `\"`, `\u0000`}[r.IntN(5)], r.IntN(1<<r.IntN(10))) + `"`
	}
	items := make([]string, r.IntN(8))
	switch kind := r.IntN(5); {
	case kind == 0:
		return []string{"null", "false", "-1.0", strings.Repeat("9", 1+r.IntN(400))}[r.IntN(4)]
	case kind == 1 || depth == 0:
		return text()
	case kind == 2:
		for i := range items {
			items[i] = randomJSON(r, depth-1)
		}
		return "[" + strings.Join(items, ",") + "]"
	}
	for i := range items {
		items[i] = text() + ":" + randomJSON(r, depth-1)
	}
	return "{" + strings.Join(items, ",") + "}"
}

func TestPreviewsAreSmallValidAndKeepShortMembers(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var previews Previewer
	for range 300 {
		event := fmt.Sprintf(`{"payload":%s,"extensions":%s,"\u0069d":"e","payload":{"a":%s,"b":%s,"duration_ms":9007199254740993}}`,
			randomJSON(r, 1), randomJSON(r, 2), randomJSON(r, 5), randomJSON(r, 5))
		preview := previews.Of([]byte(event))
		require.True(t, jsontext.Value(preview).IsValid(eventjson.AsStored), "%s", preview)
		require.Less(t, len(preview), 12_000)

		var fields eventjson.Fields
		require.NoError(t, fields.Read(preview))
		require.Equal(t, "e", eventjson.Text(fields.ID))
		require.Contains(t, string(fields.Payload), `"duration_ms":9007199254740993}`)
	}
}

func TestPreviewsKeepTheNoteOfRedactionAndNoOtherExtension(t *testing.T) {
	const note = `"aep.redacted":[{"rule":"aws","field":"payload.out"}]`
	other := `"other":"` + strings.Repeat("x", wholeEventBytes) + `"`
	var previews Previewer
	require.JSONEq(t, `{"extensions":{`+note+`},"truncated":true}`, string(previews.Of([]byte(`{"extensions":{`+other+`,`+note+`}}`))))
	require.JSONEq(t, `{"truncated":true}`, string(previews.Of([]byte(`{"extensions":{`+other+`}}`))))
}
