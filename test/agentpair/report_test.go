package agentpair_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/test/apitest"
	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

func TestAnAgentReportsItsOwnSideOnlyWithAKey(t *testing.T) {
	t.Parallel()
	pipeline, err := rig.StartDev(t.Context(), "")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, pipeline.Stop()) })
	api, err := apitest.Connect(pipeline.Target)
	require.NoError(t, err)

	for _, content := range []bool{false, true} {
		key := api.NewTenant(t)
		alice, bob := pairProcesses(t, "bonded_contact", "AEP_INGEST_URL="+pipeline.Ingest[0], "AEP_API_KEY="+key.Raw, fmt.Sprint("AGENTPAIR_REPORT_CONTENT=", content))
		listener := newBalancer(t)
		listener.inject(func(exchange) (int, []byte) {
			t.Error("an agent with no key has reported")
			return 500, nil
		})
		bob.env = append(bob.env, "AEP_INGEST_URL="+listener.url)
		bob.crash()

		thread := openLive(alice, bob, 4)
		alice.ok("session_msg", turn(thread, "propose", "my private offer"))
		bob.ok("session_msg", turn(thread, "counter", "my private reply"))
		hash := agentpair.Hash([]byte("deal"))
		bob.ok("session_sign", args{"thread": thread, "artifact_hash": hash})
		request := alice.ok("session_sign", args{"thread": thread, "artifact_hash": hash})
		alice.refused("self_approval_forbidden", "human_approve", args{"pending_id": request.Get("pending_id").Str, "decision": "approve"})
		bob.approve(thread)
		alice.approve(thread)

		trace := "agentpair:" + thread
		events := apitest.Await(t, func() apitest.Reply { return key.Get("/sessions/" + trace + ":" + alice.id + ":agent/events") },
			func(r apitest.Reply) bool { return r.Has(`events.#(type=="task.completed")`) })
		var story []string
		for _, e := range events.Value("events").Array() {
			story = append(story, fmt.Sprint(e.Get("type").Str, apitest.Texts(e.Get("payload.[direction,envelope_type,tool_name,result,policy]"))))
		}
		assert.Equal(t, []string{
			"task.created[]", "task.updated[sent nego.open]", "task.updated[received nego.open_approved]",
			"task.updated[sent nego.turn]", "task.updated[received nego.turn]", "task.updated[received nego.signed]", "task.updated[sent nego.signed]",
			"tool.called[approve_ratify]", "policy.blocked[agentpair.human_gate]", "task.updated[received nego.ratified]",
			"tool.result[approve_ratify approved]", "task.updated[sent nego.ratified]", "task.completed[]",
		}, story)
		for _, text := range []string{"Agree on a format", "my private offer", "my private reply", hash} {
			assert.Equal(t, content, strings.Contains(string(events.Body), text), text)
		}
		assert.Equal(t, []string{trace, "completed"}, key.Get("/workflows").Texts("workflows.0.[trace_id,status]"))
	}
}
