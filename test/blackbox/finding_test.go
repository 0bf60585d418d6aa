package blackbox

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

// threeRuns has a dear one of ann's, a wordy and slow one of bob's, and a failed one of ann's.
func threeRuns(t *testing.T) apitest.Key {
	key := server.NewTenant(t)
	run := func(id string, from, to int, end string, about object, model string, tokens int) {
		key.Send(
			event(id).In(id).With("trace_id", id).At(minute(from)).With("payload", about),
			event(id+"-end").In(id).Of(end).With("trace_id", id).With("causation_id", id).At(minute(to)).
				With("payload", object{"model": model, "usage": object{"input_tokens": tokens}}))
	}
	run("dear", 0, 1, "task.completed", object{"user_id": "ann", "environment": "prod", "release": "1", "tags": []string{"a", "b"}}, "gpt-4o", 1000)
	run("slow", 2, 9, "task.completed", object{"user_id": "bob", "environment": "prod", "release": "2", "tags": []string{"a"}}, "gpt-4o-mini", 2000)
	run("failed", 10, 12, "task.failed", object{"user_id": "ann", "environment": "test", "release": "2"}, "gpt-4o", 400)
	return key
}

func TestRunsAreSortedAndFilteredByWhatTheirRowsShow(t *testing.T) {
	t.Parallel()
	key := threeRuns(t)
	for query, want := range map[string][][]string{
		"sort=time":                  {{"failed", "slow"}, {"dear"}},
		"sort=duration":              {{"slow", "failed"}, {"dear"}},
		"sort=cost":                  {{"dear", "failed"}, {"slow"}},
		"sort=tokens":                {{"slow", "dear"}, {"failed"}},
		"sort=errors":                {{"failed", "slow"}, {"dear"}},
		"user_id=bob":                {{"slow"}},
		"environment=prod&release=2": {{"slow"}},
		"tag=a&tag=b":                {{"dear"}},
		"model=gpt-4o-mini":          {{"slow"}},
	} {
		assert.Equal(t, want, pages(key.Client, "/workflows?limit=2&"+query, "workflows.#.trace_id"), query)
	}
	key.Get("/workflows?sort=price").Expect(http.StatusBadRequest)
	key.Get("/workflows?sort=tokens&cursor=" + key.Read("/workflows?sort=cost&limit=1").Text("next_cursor")).Expect(http.StatusBadRequest)
}

func TestUsersAreRankedByTheirChosenRuns(t *testing.T) {
	t.Parallel()
	key := threeRuns(t)
	const figures = "users.#.[user_id,runs,failed_runs,total_tokens,cost_usd]"
	assert.JSONEq(t, `[["ann",2,1,1400,0.0035],["bob",1,0,2000,0.0003]]`, key.Read("/users?sort=cost").Raw(figures))
	assert.JSONEq(t, `[["ann",1,0,1000,0.0025]]`, key.Read("/users?sort=cost&release=1").Raw(figures))
	assert.Equal(t, [][]string{{"bob"}, {"ann"}}, pages(key.Client, "/users?sort=tokens&limit=1", "users.#.user_id"))
	assert.Empty(t, server.NewTenant(t).Read("/users?sort=runs").Texts("users.#.user_id"))
}
