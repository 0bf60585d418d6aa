// Package cli tests the aep command as people run it: a process, against a real server.
package cli

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

var server *rig.Deployment

func TestMain(m *testing.M) {
	var err error
	server, err = rig.StartDev(context.Background(), "", "WEBHOOK_TARGET_ALLOWLIST=127.0.0.1")
	if err != nil {
		log.Fatal(err)
	}
	code := m.Run()
	if err := server.Stop(); err != nil {
		log.Fatal(err)
	}
	os.Exit(code)
}

// shell is a person's terminal: a directory, and the variables they have set.
type shell struct {
	t           *testing.T
	binary, dir string
	env         []string
	tenant      string
}

// newShell has the server's address and its admin token, but no key.
func newShell(t *testing.T, target rig.Target) shell {
	binary, err := rig.Binary()
	require.NoError(t, err)
	s := shell{t: t, binary: binary, dir: t.TempDir(), env: rig.BaseEnv(), tenant: rand.Text()}

	return s.with("AEP_SERVER="+target.Ingest[0], "ADMIN_TOKEN="+target.AdminToken, "TERM=xterm", "TZ=UTC")
}

// start begins a test in a shell that has the key of a new tenant.
func start(t *testing.T) shell {
	t.Parallel()
	return newShell(t, server.Target).withKey()
}

func (s shell) with(env ...string) shell {
	s.env = append(s.env[:len(s.env):len(s.env)], env...)
	return s
}

func (s shell) withKey(flags ...string) shell {
	key := s.ok(append([]string{"admin", "keys", "create", "--label", "test", "--tenant-id", s.tenant}, flags...)...)
	return s.with("AEP_API_KEY=" + strings.TrimSpace(key))
}

func (s shell) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(s.t.Context(), 3*time.Minute)
	s.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, s.binary, args...)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

type outcome struct {
	code           int
	stdout, stderr string
}

func (s shell) pipe(stdin string, args ...string) outcome {
	var stdout, stderr bytes.Buffer
	cmd := s.command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	require.NoError(s.t, cmd.Start())
	_ = cmd.Wait() // the exit code says the same
	return outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// exits runs a command that must end with code.
func (s shell) exits(code int, args ...string) outcome {
	s.t.Helper()
	o := s.pipe("", args...)
	require.Equal(s.t, code, o.code, "aep %q\n%s%s", args, o.stdout, o.stderr)
	return o
}

func (s shell) ok(args ...string) string {
	s.t.Helper()
	return s.exits(0, args...).stdout
}

// decoded runs a command with --json.
func decoded[T any](s shell, args ...string) (value T) {
	s.t.Helper()
	require.NoError(s.t, json.Unmarshal([]byte(s.ok(append(args, "--json")...)), &value))
	return value
}

// terminal runs a command on a terminal of a width, and returns all that the terminal got.
func (s shell) terminal(width uint16, args ...string) string {
	cmd := s.command(args...)
	screen, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 50, Cols: width})
	require.NoError(s.t, err)
	defer screen.Close()
	shown, _ := io.ReadAll(screen) // Linux ends it with EIO
	require.NoError(s.t, cmd.Wait(), "%s", shown)
	return strings.ReplaceAll(string(shown), "\r\n", "\n")
}

// mcp connects to `aep mcp` until the test ends.
func (s shell) mcp() *mcp.ClientSession {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(s.t.Context(), &mcp.CommandTransport{Command: s.command("mcp")}, nil)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = session.Close() })
	return session
}

// toolText calls a tool, and returns its text, which may be an error's.
func toolText(t *testing.T, session *mcp.ClientSession, name string, arguments apitest.Object) string {
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: arguments})
	require.NoError(t, err)
	return result.Content[0].(*mcp.TextContent).Text
}

// background is a command that goes on while the test does.
type background struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr string
}

func (s shell) background(cmd *exec.Cmd) background {
	dir := s.t.TempDir()
	b := background{cmd, s.t, filepath.Join(dir, "stdout"), filepath.Join(dir, "stderr")}
	for path, stream := range map[string]*io.Writer{b.stdout: &cmd.Stdout, b.stderr: &cmd.Stderr} {
		file, err := os.Create(path)
		require.NoError(s.t, err)
		defer file.Close()
		*stream = file
	}
	require.NoError(s.t, cmd.Start())
	return b
}

// await returns a stream of the command once it holds text.
func (b background) await(stream, text string) (printed string) {
	b.t.Helper()
	require.EventuallyWithT(b.t, func(t *assert.CollectT) {
		content, _ := os.ReadFile(stream)
		printed = string(content)
		assert.Contains(t, printed, text)
	}, 3*apitest.Patience, 10*time.Millisecond)
	return printed
}

func (b background) interrupt() error {
	require.NoError(b.t, b.Process.Signal(os.Interrupt))
	return b.Wait()
}

func (s shell) write(name string, lines ...string) string {
	require.NoError(s.t, os.WriteFile(filepath.Join(s.dir, name), []byte(strings.Join(lines, "\n")+"\n"), 0o600))
	return name
}

// event is a line of NDJSON. All have the same time.
func event(id, session, payload string) string {
	return fmt.Sprintf(`{"specversion":"0.2.0","id":"%s","time":"2026-06-05T12:00:00Z","source":"agent://test","type":"task.updated",`+
		`"session_id":"%s","trace_id":"trc","payload":%s}`, id, session, payload)
}

func emitArgs(session string, more ...string) []string {
	return append([]string{"emit", "--type", "task.created", "--source", "agent://me", "--session", session, "--trace", "trc"}, more...)
}

func lines(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }
