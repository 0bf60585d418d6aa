package sdk_test

import (
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

func TestEventsComeBackByteForByte(t *testing.T) {
	client := newClient(t, newKey(t).Key)
	var sent [][]byte
	for i := range 5 {
		sent = append(sent, eventJSON(fmt.Sprint("e", i), "s", `{"n":18446744073709551617,"f":1.0,"s":"<\u0000\ud83d\/é>","n":2}`))
	}
	send(t, client, sent...)

	events := client.Events(t.Context(), "s", aep.EventFilter{PageSize: 2})
	for range 2 { // an iterator can be used again
		got := collect(t, events)
		require.Len(t, got, len(sent))
		for i, event := range got {
			assert.Equal(t, string(sent[i]), string(event.JSON))
			assert.Equal(t, fmt.Sprint("e", i), event.ID)
		}
	}
	assert.Len(t, collect(t, client.Events(t.Context(), "s", aep.EventFilter{Search: "E3"})), 1)
	assert.Empty(t, collect(t, client.Events(t.Context(), "s", aep.EventFilter{Type: aep.ToolCalled})))
}

func TestARunIsReadAsTheServerReadsIt(t *testing.T) {
	client := newClient(t, newKey(t).Key)
	send(t, client, eventJSON("e", "a/b", `{"error":"disk full","user_id":"ada","usage":{"input_tokens":7},"cost_usd":0.5}`))
	used := &aep.Usage{Calls: 1, InputTokens: 7, TotalTokens: 7, CostUSD: new(0.5)}

	workflow, err := client.Workflow(t.Context(), "a/b")
	require.NoError(t, err)
	assert.Equal(t, []any{"a", "ada", used, used}, []any{workflow.Name, workflow.UserID, workflow.Usage, workflow.Tree[0].Usage})

	run, err := client.Run(t.Context(), "a/b")
	require.NoError(t, err)
	require.Len(t, run.Steps, 1)
	assert.Equal(t, &aep.Failure{Origin: "e", Message: "disk full"}, run.Steps[0].Failure)
	assert.Equal(t, []any{run.Steps[0].Agent, int64(1), used}, []any{run.Agents[0].ID, run.Agents[0].FailureCount, run.Agents[0].Usage})
}

func TestAnyIDCanBeRead(t *testing.T) {
	k := newKey(t)
	client, ctx := newClient(t, k.Key), t.Context()
	ids := []string{".", "..", "-", "a/../b", `a\b`, "a b+c", "%2F", "?x=1#y", "日本"}
	for _, id := range ids {
		send(t, client, eventJSON("of "+id, id, `{}`))

		session, err := client.Session(ctx, id)
		require.NoError(t, err, id)
		assert.Equal(t, aep.Session{
			ID: id, TraceID: id, TenantID: k.Tenant, Source: "agent://a", Status: aep.Running, EventCount: 1,
			StartedAt: "2026-06-05T12:00:00Z", UpdatedAt: "2026-06-05T12:00:00Z",
		}, session)
		tree, err := client.Tree(ctx, id)
		require.NoError(t, err)
		assert.Equal(t, session, tree.Session)
		workflow, err := client.Workflow(ctx, id)
		require.NoError(t, err)
		assert.Equal(t, []aep.Node{tree}, workflow.Tree)
		graph, err := client.Graph(ctx, id)
		require.NoError(t, err)
		assert.Equal(t, collect(t, client.Events(ctx, id, aep.EventFilter{})), graph.Nodes)

		file, err := client.Export(ctx, id, aep.FormatCSV, aep.EventFilter{})
		require.NoError(t, err)
		text, err := io.ReadAll(file)
		require.NoError(t, err)
		require.NoError(t, file.Close())
		assert.Contains(t, string(text), ",of "+id+",")
	}

	assert.Len(t, collect(t, client.Sessions(ctx, aep.ListFilter{PageSize: 2})), len(ids))
	assert.Len(t, collect(t, client.Workflows(ctx, aep.ListFilter{PageSize: 2, Source: "agent://a"})), len(ids))
	assert.Empty(t, collect(t, client.Sessions(ctx, aep.ListFilter{Since: time.Date(2026, 6, 6, 0, 0, 0, 0, time.UTC)})))
	metrics, err := newClient(t, server.DashboardToken, aep.WithTenant(k.Tenant)).Metrics(ctx, aep.Window{})
	require.NoError(t, err)
	assert.EqualValues(t, len(ids), metrics.SessionCount)
	assert.EqualValues(t, len(ids), metrics.ByType[aep.TaskCreated])

	_, err = client.Session(ctx, "absent")
	require.ErrorIs(t, err, aep.ErrNotFound)
	_, err = client.Session(ctx, "")
	require.ErrorContains(t, err, "empty")
}

func TestHealth(t *testing.T) {
	health, err := newClient(t, "").Health(t.Context())
	require.NoError(t, err)
	assert.True(t, health.OK)
	assert.Equal(t, "ok", health.Checks["db"])
}

func TestAnErasureWithAnOddIDIsRefused(t *testing.T) {
	_, err := newClient(t, server.AdminToken).AwaitErasure(t.Context(), "a/b")
	var refusal *aep.APIError
	require.ErrorAs(t, err, &refusal)
	assert.False(t, refusal.Temporary())
}
