package blackbox

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

func sendTurns(key apitest.Key, turns ...apitest.Turn) {
	var events []apitest.Event
	for _, turn := range turns {
		events = append(events, turn.Events()...)
	}
	key.SendBatch(events)
}

func scoreRun(key apitest.Key, trace string, value any) {
	key.Post("/scores", object{"trace_id": trace, "name": "thumbs", "value": value}).Expect(http.StatusAccepted)
}

func TestAConversationHasEachMessageOnceWhateverThePages(t *testing.T) {
	t.Parallel()
	key, other := server.NewTenant(t), server.NewTenant(t)
	id := apitest.Unique("chat/é")
	var turns []apitest.Turn
	var history []object
	want := []string{"Be brief."}
	for i := range 12 {
		turn := apitest.Turn{Trace: fmt.Sprint("t", i), Conversation: id, User: "ada", Minute: i, History: history, Question: "yes", Order: "A1", Answer: fmt.Sprint("Done ", i)}
		turns, want = append(turns, turn), append(want, "yes", "", "refunded", turn.Answer)
		history = slices.Concat(history[max(0, len(history)-3):], []object{apitest.Said("user", "yes"), apitest.Said("assistant", turn.Answer)})
	}
	slices.Reverse(turns)
	sendTurns(key, turns...)
	sendTurns(other, apitest.Turn{Trace: "t0", Conversation: id, Question: "Theirs"})
	scoreRun(key, "t3", false)

	path := "/conversations/" + url.PathEscape(id)
	for _, limit := range []string{"1", "5", "50"} {
		assert.Equal(t, want, slices.Concat(pages(key.Client, path+"?limit="+limit, "turns.#.messages.#.text|@flatten")...), limit)
	}
	page := key.Read(path + "?skip=3&limit=1")
	assert.JSONEq(t, `[12,"ada","yes","Done 11",13200,0]`, page.Raw("[runs,user_id,input,output,usage.total_tokens,scores.0.value]"))
	assert.JSONEq(t, `[4,"t3","completed",0.0035,"thumbs","refund"]`, page.Raw("turns.0.[number,trace_id,status,usage.cost_usd,scores.0.name,messages.1.tool_calls.0.name]"))
	assert.Equal(t, "[]", key.Read(path+"?skip=99").Raw("turns"))

	assert.Equal(t, "Theirs", other.Read(path).Text("input"))
	server.NewTenant(t).Get(path).Expect(http.StatusNotFound)
	assert.ElementsMatch(t, []string{key.Tenant, other.Tenant}, server.Dashboard(t).Get(path).Expect(http.StatusConflict).Texts("tenants"))
	for _, bad := range []string{"skip=-1", "cursor=AAAA", "limit=0"} {
		key.Get(path + "?" + bad).Expect(http.StatusBadRequest)
	}
}

func TestConversationsAreListedByAnyOfTheirRuns(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	sendTurns(key,
		apitest.Turn{Trace: "a1", Conversation: "a", Minute: 1, Question: "First", Error: "No such order"},
		apitest.Turn{Trace: "b1", Conversation: "b", Minute: 2, Question: "Pay", Waits: true},
		apitest.Turn{Trace: "a2", Conversation: "a", Minute: 3, Question: "Second", Answer: "Done"},
		apitest.Turn{Trace: "alone", Minute: 4, Question: "In none"},
	)
	scoreRun(key, "a2", 0)
	assert.Equal(t, [][]string{{"a"}, {"b"}}, pages(key.Client, "/conversations?limit=1", "conversations.#.conversation_id"))
	for _, query := range []string{"status=failed", "score=thumbs%3C0.5"} {
		assert.JSONEq(t, `[["a","completed","First",2,1]]`, key.Read("/conversations?"+query).Raw("conversations.#.[conversation_id,status,input,runs,failed_runs]"))
	}
	assert.Equal(t, "No such order", key.Read("/conversations/a").Text("turns.0.messages.3.error"))

	assert.False(t, key.Read("/workflows/b1").Has("resumed_by"))
	sendTurns(key, apitest.Turn{Trace: "b3", Conversation: "b", Minute: 6}, apitest.Turn{Trace: "b2", Conversation: "b", Minute: 5})
	assert.JSONEq(t, `["waiting","b2"]`, key.Read("/workflows/b1").Raw("[status,resumed_by]"))
	assert.Equal(t, []string{"b2"}, key.Read("/conversations/b").Texts("turns.#.resumed_by"))
}

func TestAListSumsUpOnlyTheLatestRunsOfAnEndlessConversation(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	var events []apitest.Event
	for i := range 1001 {
		id := fmt.Sprint("t", i)
		events = append(events, event(id).In(id).With("trace_id", id).With("payload", object{"conversation_id": "default"}))
	}
	key.SendBatch(events)
	assert.JSONEq(t, `[1000,true]`, key.Read("/conversations").Raw("conversations.0.[runs,truncated]"))
	assert.JSONEq(t, `[1001,[1001]]`, key.Read("/conversations/default?skip=1000").Raw("[runs,truncated,turns.#.number]"))
}

func TestARunTooLongToReadWholeKeepsItsEnd(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	events := apitest.Turn{Trace: "long", Conversation: "c", Question: "Go", Answer: "Done"}.Events()
	for i := range 5000 {
		events = append(events, event(fmt.Sprint("note", i)).In("long").With("trace_id", "long").Of("task.updated"))
	}
	key.SendBatch(events)
	read := func() apitest.Reply { return key.Get("/conversations/c") }
	page := apitest.Await(t, read, func(r apitest.Reply) bool { return r.Has("turns.0") })
	assert.JSONEq(t, `[true,["Be brief.","Go","","refunded","Done"]]`, page.Raw("turns.0.[truncated,messages.#.text]"))
}

func TestARunIsComparedWithTheNearestThatWentWell(t *testing.T) {
	t.Parallel()
	key, other := server.NewTenant(t), server.NewTenant(t)
	asks := func(trace, about, order string) apitest.Turn {
		return apitest.Turn{Trace: trace, Conversation: trace, History: []object{apitest.Said("user", about), apitest.Said("assistant", "Sure?")}, Question: "Yes", Order: order, Answer: "Done"}
	}
	bad, alsoBad := asks("bad", "Refund my lamp", "A1"), asks("also-bad", "Refund my lamp", "A1")
	bad.Error, alsoBad.Error = "No such order", "No such order"
	sendTurns(key, bad, alsoBad)
	sendTurns(other, asks("theirs", "Refund my lamp", "A1"))
	assert.Contains(t, key.Get("/workflows/bad/diff").Expect(http.StatusNotFound).Text("message"), "No run like this one")
	key.Get("/workflows/bad/diff?with=theirs").Expect(http.StatusNotFound)

	sendTurns(key, asks("disliked", "Refund my lamp", "A1"), asks("good", "Please refund the lamp", "B2"), asks("unrelated", "Where is the sofa", "C3"))
	scoreRun(key, "disliked", false)
	diff := key.Read("/workflows/bad/diff")
	require.Equal(t, "good", diff.Text("b.trace_id"))
	assert.Equal(t, "They first part at the input, in its history. Their tool calls first part at step 2 (tool refund), in its arguments, result and error.", diff.Text("summary"))
	assert.JSONEq(t, `[{"in":"both","text":"{\"order\":\""},{"in":"a","text":"A1"},{"in":"b","text":"B2"},{"in":"both","text":"\"}"}]`, diff.Raw("rows.2.changes.0.parts"))

	assert.Equal(t, "good", key.Read("/workflows/disliked/diff").Text("b.trace_id"))
	assert.Equal(t, "disliked", key.Read("/workflows/bad/diff?score=thumbs%3C0.5").Text("b.trace_id"))
	assert.Equal(t, "[null,null]", key.Read("/workflows/bad/diff?with=also-bad").Raw("[first_difference,first_action]"))
}

func TestARegressionSetHasTheChosenRunsWhole(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	long := strings.Repeat("A long line\n", 500) + "end"
	turns := []apitest.Turn{{Trace: "bad", Question: long, Order: "A1", Error: "No such order", History: []object{apitest.Said("user", "Hello")}}}
	for i := range 510 {
		turns = append(turns, apitest.Turn{Trace: fmt.Sprint("good", i), Minute: 1, Question: "Go", Answer: "Done"})
	}
	turns[1].Minute, turns[1].Answer = 2, long
	sendTurns(key, turns...)
	sendTurns(server.NewTenant(t), apitest.Turn{Trace: "theirs"})
	scoreRun(key, "bad", 0)
	read := func(query string) []string {
		return slices.Collect(strings.Lines(string(key.Read("/regression-set?" + query).Body)))
	}

	traces := map[string]bool{}
	all := read("")
	for _, line := range all {
		traces[gjson.Get(line, "trace_id").Str] = true
	}
	assert.Equal(t, []int{511, 511}, []int{len(all), len(traces)})
	assert.Equal(t, long, gjson.Get(all[0], "output").Str)
	assert.Equal(t, all[:2], read("limit=2"))
	assert.Empty(t, read("user_id=nobody"))

	failed := read("status=failed")
	require.Len(t, failed, 1)
	assert.Equal(t, long, gjson.Get(failed[0], "input").Str)
	assert.JSONEq(t, `[["Be brief.","Hello"],"","No such order",0,[{"name":"refund","arguments":"{\"order\":\"A1\"}","result":"","error":"No such order"}]]`,
		gjson.Get(failed[0], "[history.#.text,output,failure,scores.0.value,tool_calls]").Raw)
}
