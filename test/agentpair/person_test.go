package agentpair_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
)

const passphrase = "only the person knows this"

func TestAPersonWithAPassphrase(t *testing.T) {
	t.Parallel()
	alice, bob := startProcess(t), newProcess(t)
	unlock := func() *terminal { return bob.atTerminal("unlock").types("Passphrase:", passphrase).shows("is running") }
	approve := func(words ...string) *terminal {
		return bob.atTerminal(append([]string{"approve"}, words...)...).types("Approve?", "yes").types("Passphrase:", passphrase)
	}

	bob.refused("agent_not_initialized", "list_bonds", nil)
	bob.atTerminal("init").types("Passphrase:", passphrase).types("Once more:", passphrase).exits(0)
	bob.refused("agent_locked", "list_bonds", nil)
	bob.atTerminal("unlock").types("Passphrase:", "a guess").shows("the passphrase is wrong").exits(1)
	running := unlock()
	bob.id = bob.ok("list_bonds", nil).Get("agent_id").Str

	code := args{"code": alice.ok("pair_init", invitation("bonded_contact")).Get("code").Str}
	bob.ok("pair_join", code)
	running.shows("Pair with another agent?")
	screen := approve().exits(0)
	for _, want := range []string{"Peer      " + alice.id, "You       " + bob.id, "│ sensors", "until it is revoked", "Paired with " + alice.id} {
		assert.Contains(t, screen, want)
	}
	alice.ok("pair_init_complete", code)

	const hostile = "A secret goal\x1b[2J\u202e\n  Peer      ed25519:someone-else"
	thread := alice.ok("session_open", opening(bob.id, hostile, 4)).Get("thread").Str
	request := bob.ok("inbox", nil).Get("envelopes.0")

	// A model with a shell gets nowhere with the command, in a pipe or in a terminal of its own.
	piped := bob.command("approve")
	piped.Stdin = strings.NewReader("yes\n")
	assert.Error(t, piped.Run())
	for _, words := range [][]string{{"approve"}, {"approve", "--code"}} {
		bob.atTerminal(words...).types("Approve?", "yes").types("Passphrase:", "a guess").shows("the passphrase is wrong").exits(1)
	}
	running.shows("An answer was refused")
	assert.Equal(t, "pending", bob.status(thread).Get("status").Str)

	screen = approve("--code", request.Get("pending_id").Str[:8]).exits(0)
	shown := screen + bob.output("status") + bob.output("status", "--json") + running.screen.String()
	assert.NotRegexp(t, "[\x1b\u202e]", shown)
	assert.Contains(t, screen, `│ A secret goal\u001b[2J\u202e`)
	assert.Contains(t, screen, "│   Peer      ed25519:someone-else")

	// Nor does it get anywhere with the files.
	approvalCode := regexp.MustCompile(`is (\d{6})\.`).FindStringSubmatch(screen)[1]
	require.NoError(t, filepath.WalkDir(bob.dir, func(path string, entry fs.DirEntry, err error) error {
		info, _ := entry.Info()
		assert.Zero(t, info.Mode().Perm()&0o077, path)
		if entry.Type().IsRegular() {
			content, _ := os.ReadFile(path)
			assert.NotRegexp(t, `\b`+approvalCode+`\b|`+passphrase, string(content), path)
			assert.Equal(t, path == request.Get("approval_path").Str, strings.Contains(string(content), "A secret goal"), path)
		}
		return err
	}))
	bob.ok("human_approve", args{"pending_id": request.Get("pending_id").Str, "decision": "approve", "approval_code": approvalCode})

	hash := alice.ok("artifact_put", args{"thread": thread, "content": "40 sensors at 960"}).Get("artifact_hash").Str
	for _, p := range []*process{alice, bob} {
		p.ok("session_sign", args{"thread": thread, "artifact_hash": hash})
	}
	alice.approve(thread)
	require.NoError(t, running.cmd.Process.Kill())
	<-running.ended
	bob.refused("agent_locked", "inbox", nil)
	running = unlock()

	assert.Regexp(t, `(?s)Bonds\n`+alice.id+`.*Sessions\n`+thread+`  signed.*Waiting for you\n\w{8}  Ratify`, bob.output("status"))
	assert.Equal(t, "40 sensors at 960", bob.output("artifact", hash))
	bob.atTerminal("approve").types("Approve?", "").exits(0)
	screen = approve().exits(0)
	for _, want := range []string{"Peer      " + alice.id, "A secret goal", "│ 40 sensors at 960", "Hash      " + hash, "Both of you have ratified " + hash} {
		assert.Contains(t, screen, want)
	}

	record := gjson.Get(bob.output("status", "--json"), "sessions.0")
	assert.True(t, agentpair.Verify(bob.id, []byte(hash), record.Get("signature").Str))
	evidence, err := agentpair.ParseEnvelope([]byte(record.Get("evidence.ratified").Str), bob.id)
	require.NoError(t, err)
	assert.Equal(t, []string{alice.id, "nego.ratified", thread}, []string{evidence.From, evidence.Type, evidence.Thread})

	assert.Contains(t, bob.output("revoke", alice.id), "Revoked")
	running.types("has ended: ratified", "\x03").exits(0)
}

func TestAPersonSaysNo(t *testing.T) {
	t.Parallel()
	alice, bob := startProcess(t), startProcess(t)
	code := args{"code": alice.ok("pair_init", invitation("bonded_contact")).Get("code").Str}
	bob.ok("pair_join", code)
	bob.stop() // the command then runs the agent itself
	bob.atTerminal("approve").types("Approve?", "perhaps").types("Approve?", "no").types("A reason", "I do not know you").shows("Declined").exits(0)
	assert.JSONEq(t, `{"untrusted":true,"source":"peer","data":"I do not know you"}`, alice.refused("rejected", "pair_init_complete", code).Get("reason").Raw)
}

func TestSeveralMCPServersShareOneAgent(t *testing.T) {
	t.Parallel()
	first := startProcess(t)
	first.ok("list_bonds", nil)
	second := newProcess(t, first.env...)
	code := args{"code": second.ok("pair_init", invitation("bonded_contact")).Get("code").Str}
	assert.Contains(t, first.refused("pair_not_found", "pair_join", code).Raw, "this agent's own")
	first.stop()
	assert.Equal(t, first.id, second.ok("list_bonds", nil).Get("agent_id").Str)
}
