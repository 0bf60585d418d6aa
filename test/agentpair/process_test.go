package agentpair_test

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

type args = apitest.Object

// process is `aep agentpair` under the official MCP client.
type process struct {
	*testing.T
	id, dir string
	env     []string
	relay   *balancer
	// told is all that the model has seen, and all that the process has written to standard error.
	told transcript

	mu      sync.Mutex
	cmd     *exec.Cmd
	session *mcp.ClientSession
}

type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(data)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// newProcess starts an MCP server whose agent is not yet made.
func newProcess(t *testing.T, env ...string) *process {
	p := &process{T: t, dir: dataDir(t), relay: newBalancer(t)}
	p.env = slices.Concat(rig.BaseEnv(), []string{"AGENTPAIR_DATA_DIR=" + p.dir, "AGENTPAIR_RELAY_URL=" + p.relay.url, "NO_COLOR=1"}, env)
	require.NoError(t, p.connect())
	t.Cleanup(func() {
		p.relay.mend()
		p.stop()
		assert.NotContains(t, p.told.String(), "DATA RACE")
	})
	return p
}

// startProcess gives an agent with no passphrase, whose codes are in its files as the contract has them.
func startProcess(t *testing.T, env ...string) *process {
	p := newProcess(t, env...)
	p.id = strings.TrimSpace(p.output("init", "--no-passphrase"))
	return p
}

func (p *process) command(words ...string) *exec.Cmd {
	binary, err := rig.Binary()
	assert.NoError(p, err)
	cmd := exec.Command(binary, append([]string{"agentpair"}, words...)...)
	cmd.Env, cmd.Stderr = p.env, &p.told
	return cmd
}

func (p *process) output(words ...string) string {
	p.Helper()
	out, err := p.command(words...).Output()
	require.NoError(p, err, p.told.String())
	return string(out)
}

func (p *process) connect() (err error) {
	p.cmd = p.command()
	p.session, err = mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(p.Context(), &mcp.CommandTransport{Command: p.cmd}, nil)
	return err
}

func (p *process) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	assert.NoError(p, p.session.Close())
}

// crash is kill -9, and a host that starts the server again.
func (p *process) crash() {
	p.mu.Lock()
	defer p.mu.Unlock()
	assert.NoError(p, p.cmd.Process.Kill())
	_ = p.session.Close()
	assert.NoError(p, p.connect())
}

// try returns an MCP error as an error. It repeats a call that a crash has cut off, as a model would.
func (p *process) try(tool string, arguments args) (gjson.Result, error) {
	current := func() *mcp.ClientSession {
		p.mu.Lock()
		defer p.mu.Unlock()
		return p.session
	}
	session := current()
	result, err := session.CallTool(p.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	switch {
	case err != nil && current() != session:
		return p.try(tool, arguments)
	case err != nil:
		return gjson.Result{}, err
	}
	text := result.Content[0].(*mcp.TextContent).Text
	_, _ = io.WriteString(&p.told, text)
	if result.IsError {
		return gjson.Result{}, errors.New(text)
	}
	structured, _ := json.Marshal(result.StructuredContent)
	assert.JSONEq(p, text, string(structured))
	return gjson.Parse(text), nil
}

func (p *process) call(tool string, arguments args) gjson.Result {
	p.Helper()
	result, err := p.try(tool, arguments)
	require.NoError(p, err, tool)
	return result
}

func (p *process) ok(tool string, arguments args) gjson.Result {
	p.Helper()
	result := p.call(tool, arguments)
	require.True(p, result.Get("ok").Bool(), "%s: %s", tool, result.Raw)
	return result
}

func (p *process) refused(code, tool string, arguments args) gjson.Result {
	p.Helper()
	result := p.call(tool, arguments)
	require.Equal(p, "false "+code, result.Get("ok").Raw+" "+result.Get("error").Str, "%s: %s", tool, result.Raw)
	return result
}

// answerTo reads the code from the file that a result names, as its person would.
func (p *process) answerTo(request gjson.Result, decision string) args {
	p.Helper()
	content, err := os.ReadFile(request.Get("approval_path").Str)
	require.NoError(p, err, request.Raw)
	return args{"pending_id": request.Get("pending_id").Str, "decision": decision, "approval_code": gjson.GetBytes(content, "approval_code").Str}
}

func (p *process) status(thread string) gjson.Result {
	p.Helper()
	return p.ok("session_status", args{"thread": thread})
}

// approve pulls, and says yes to what a session asks.
func (p *process) approve(thread string) gjson.Result {
	p.Helper()
	p.ok("inbox", nil)
	return p.ok("human_approve", p.answerTo(p.status(thread), "approve"))
}

func invitation(mode string) args {
	return args{"scope": []string{"sensors"}, "mode": mode, "profiles": allProfiles}
}

func pairProcesses(t *testing.T, mode string, env ...string) (alice, bob *process) {
	alice, bob = startProcess(t, env...), startProcess(t)
	code := args{"code": alice.ok("pair_init", invitation(mode)).Get("code").Str}
	answer := bob.answerTo(bob.ok("pair_join", code), "approve")
	answer["profiles"] = allProfiles
	bob.ok("human_approve", answer)
	alice.ok("pair_init_complete", code)
	return alice, bob
}

func opening(to, goal string, maxTurns int, criteria ...args) args {
	return args{
		"to": to, "goal": goal, "acceptance": append([]args{}, criteria...), "mandate": args{"agent_may": []string{"units"}, "human_required": []string{}},
		"budget": args{"max_turns": maxTurns, "deadline": time.Now().Add(time.Hour).UTC().Format(time.RFC3339)},
	}
}

var sizeCriterion = args{"id": "small", "test": "executable", "desc": "It fits", "runner": "payload-size"}

func openLive(alice, bob *process, maxTurns int, criteria ...args) (thread string) {
	thread = alice.ok("session_open", opening(bob.id, "Agree on a format", maxTurns, criteria...)).Get("thread").Str
	bob.approve(thread)
	alice.ok("inbox", nil)
	return thread
}

func turn(thread, kind, body string) args { return args{"thread": thread, "type": kind, "body": body} }
