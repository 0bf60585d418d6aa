package cli

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

func TestLangfusesExportImportsWithItsScoresOnce(t *testing.T) {
	t.Parallel()
	api, err := apitest.Connect(server.Target)
	require.NoError(t, err)
	// The rate has room for fewer scores than come at once.
	key, _ := api.NewProject(t, apitest.Object{"eventsPerSecond": 3})
	s := newShell(t, server.Target).with("AEP_API_KEY=" + key.Raw)

	const trace = `"trace_id":"5b8efff7-9803-8103-d269-b633813fc60c",`
	observations := s.write("observations.jsonl",
		`{"id":"call",`+trace+`"type":"GENERATION","name":"chat","parent_observation_id":"root","start_time":"2026-06-05 12:00:01.000000","end_time":"2026-06-05 12:00:02.000000",`+
			`"provided_model_name":"gpt-4o","usage_details":{"input":100,"output":20,"total":120},"cost_details":{"total":0.5}}`,
		`{"id":"root",`+trace+`"type":"AGENT","name":"planner","parent_observation_id":"","start_time":"2026-06-05 12:00:00.000000","end_time":"2026-06-05 12:00:03.000000",`+
			`"input":"What should I pack?","output":"A hat.","user_id":"user-7","session_id":"chat-42","tags":["beta"]}`)
	score := func(id, members string) string {
		return fmt.Sprintf(`{"id":%q,"name":%[1]q,"timestamp":"2026-06-05 12:01:00.000000",%s}`, id, members)
	}
	scores := s.write("scores.jsonl",
		score("a", trace+`"data_type":"BOOLEAN","value":1`),
		score("b", trace+`"observation_id":"call","data_type":"NUMERIC","value":0.25`),
		score("run", `"trace_id":null,"dataset_run_id":"d","data_type":"NUMERIC","value":1`),
		score("c", trace+`"data_type":"CATEGORICAL","value":0,"string_value":"rude"`),
		score("d", `"session_id":"chat-42","data_type":"NUMERIC","value":4`))

	assert.Contains(t, s.exits(2, "validate", observations, scores).stdout, "2 valid events and 4 scores, 1 invalid.")
	for _, summary := range []string{"Imported 2 events and 4 scores; 1 failed.\n", "Imported 0 events and 4 scores; 2 already there; 1 failed.\n"} {
		imported := s.exits(2, "import", observations, scores)
		assert.Equal(t, summary, imported.stdout)
		assert.Contains(t, imported.stderr, "scores.jsonl:3: event 3 (run): the score is of no trace or session")
	}

	const id = "5b8efff798038103d269b633813fc60c"
	assert.Equal(t, `[["`+id+`","planner","completed","A hat.","user-7","chat-42",100,0.5,["a","b","c"]]]`,
		key.Read("/workflows").Raw("workflows.#.[trace_id,name,status,output,user_id,conversation_id,usage.input_tokens,usage.cost_usd,scores.#.name]"))
	stored := key.Read("/scores")
	assert.ElementsMatch(t, []string{"true", "0.25", "rude", "4"}, stored.Texts("scores.#.value"))
	assert.Equal(t, key.Read("/sessions/"+id+"/events").Text(`events.#(subject=="chat").id`), id+"-"+stored.Text(`scores.#(id=="b").step_id`))
}
