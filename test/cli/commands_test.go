package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

func TestEmitSendsEveryFlag(t *testing.T) {
	s := start(t)
	args := emitArgs("ses", "--id", "evt", "--time", "2026-06-05T12:00:00+02:00", "--role", "subagent", "--parent", "up", "--cause", "why",
		"--subject", "about", "--idem", "once", "--labels", `{"env":"test"}`, "--payload", `{"n": 9007199254740993}`)
	assert.Equal(t, "accepted evt\n", s.ok(args...))
	assert.Equal(t, "duplicate evt\n", s.ok(args...))
	assert.True(t, decoded[aep.Result](s, args...).Duplicate)

	assert.Equal(t, []aep.Event{{
		SpecVersion: "0.2.0", ID: "evt", Time: "2026-06-05T12:00:00+02:00", Source: "agent://me", Type: aep.TaskCreated, SessionID: "ses",
		TraceID: "trc", ParentSessionID: "up", Role: aep.Subagent, CausationID: "why", Subject: "about", IdempotencyKey: "once",
		Labels: map[string]string{"env": "test"}, Payload: []byte(`{"n":9007199254740993}`),
	}}, decoded[struct{ Events []aep.Event }](s, "session", "ses").Events)
	assert.Equal(t, "2026-06-05T12:00:00+02:00\ttask.created\tevt\t{\"n\":9007199254740993}\n", s.ok("session", "ses"))
	assert.Empty(t, s.ok("session", "ses", "--type", "task.failed"))
	assert.Empty(t, s.ok("session", "ses", "--q", "absent"))

	s.ok("export", "ses", "--out", "ses.csv")
	csv, err := os.ReadFile(filepath.Join(s.dir, "ses.csv"))
	require.NoError(t, err)
	assert.Equal(t, s.ok("export", "ses", "--format", "CSV"), string(csv))
	assert.Contains(t, string(csv), "ses,trc,")

	assert.EqualValues(t, 1, decoded[aep.Metrics](s, "metrics", "--since", "2026-06-05").Accepted)
	assert.Zero(t, decoded[aep.Metrics](s, "metrics", "--until", "2026-06-05 10:00").Accepted)
}

func TestEmitSigns(t *testing.T) {
	s := start(t).withKey("--secret", "s3cret")
	assert.Contains(t, s.exits(1, emitArgs("ses")...).stderr, "--secret")
	s.ok(emitArgs("ses", "--secret", "s3cret")...)
}

func TestSessionsFollowsCursors(t *testing.T) {
	s := start(t)
	var events []string
	for i := range 450 {
		events = append(events, event(fmt.Sprint("e", i), fmt.Sprint("s", i), "{}"))
	}
	require.Zero(t, s.pipe(strings.Join(events, "\n"), "import").code)
	assert.Len(t, lines(s.ok("sessions")), 450)
	assert.Len(t, decoded[struct{ Sessions []aep.Session }](s, "sessions", "--limit", "3").Sessions, 3)
	assert.Empty(t, decoded[struct{ Sessions []aep.Session }](s, "sessions", "--status", "failed").Sessions)
	assert.Len(t, lines(s.terminal(100, "sessions")), 1+50+1, "a heading, a screenful and a note")
	assert.Len(t, lines(s.terminal(100, "sessions", "--limit", "0")), 1+450)
	assert.Len(t, lines(s.ok("sessions", "--key", server.DashboardToken, "--tenant", s.tenant)), 450)
	assert.Regexp(t, `(?m)^s\d+$`, s.ok("__complete", "session", ""))
}

func TestErrorsSayWhatToDo(t *testing.T) {
	s := start(t)
	port, err := rig.FreePort()
	require.NoError(t, err)
	for advice, args := range map[string][]string{
		"missing --source, --session, --trace": {"emit", "--type", "task.created"},
		"choose from task.created":             {"emit", "--type", "task.made"},
		"--payload is not a JSON object":       emitArgs("s", "--payload", "{task:1}"),
		"/time must match":                     emitArgs("s", "--time", "noon"),
		"export AEP_API_KEY=":                  {"sessions", "--key", "aep_wrong"},
		"Start a server with `aep dev`":        {"demo", "--server", "http://127.0.0.1:" + port},
		"must look like http://":               {"sessions", "--server", "localhost:" + port},
		"give a number of seconds":             {"sessions", "--timeout", "soon"},
		"give a date":                          {"sessions", "--since", "06/05/2026"},
		"Usage: aep session ID":                {"session"},
		"`aep sessions` lists":                 {"workflow", "absent"},
		"Give the ADMIN_TOKEN":                 {"admin", "keys", "list", "--admin-token", "wrong"},
		"`aep admin keys list`":                {"admin", "keys", "delete", "absent"},
		`unknown command "lst"`:                {"admin", "keys", "lst"},
		"--speed 0 --rounds N":                 {"demo", "--loop", "--speed", "0"},
		"no events to check":                   {"validate"},
	} {
		failed := s.exits(1, args...)
		assert.Contains(t, failed.stderr, advice)
		assert.Empty(t, failed.stdout)
	}
	assert.NotContains(t, s.ok("--help"), server.AdminToken)
}

func TestEventTextCannotSteerATerminal(t *testing.T) {
	s := start(t).with("NO_COLOR=1")
	const text = "a\x1b[2J\u009b\a\r\u202eb"
	s.ok("emit", "--type", "task.created", "--source", text, "--session", text, "--trace", text, "--id", text,
		"--payload", `{"task":"a\u001b[2J","k\u001b":["`+"\u009b\x7f\u202e"+`"]}`)
	steering := regexp.MustCompile(`[\x00-\x08\x0b-\x1f\x7f-\x9f\x{202e}]`)
	for _, args := range [][]string{
		{"sessions"}, {"session", text}, {"session", text, "--json"}, {"workflow", text}, {"workflow", text, "--graph"},
		{"workflow", text, "--graph", "--json"}, {"export", text}, {"export", text, "--format", "csv"},
	} {
		shown := s.terminal(300, args...)
		assert.Contains(t, shown, `a\u001b[2J`, args)
		assert.NotRegexp(t, steering, shown, args)
		if args[0] != "export" {
			assert.NotRegexp(t, steering, s.ok(args...), args)
		}
	}
	assert.NotRegexp(t, steering, s.exits(2, "validate", s.write("bad.json", event(`\u001b[2J`, "s", "1"), text)).stdout)
}

func TestTailFiltersAndEndsOnInterrupt(t *testing.T) {
	s := start(t)
	tail := s.background(s.command("tail", "--type", "task.updated,task.failed", "--q", "WANTED", "--json"))
	tail.await(tail.stderr, "Connected")
	s.ok(emitArgs("s", "--payload", `{"note":"wanted, but of another type"}`)...)
	wanted := event("e2", "s", `{"note":"wanted","n":1.50}`)
	s.ok("import", s.write("a.json", event("e1", "s", "{}"), wanted))
	assert.Equal(t, wanted+"\n", tail.await(tail.stdout, "e2"))
	assert.NoError(t, tail.interrupt())
}

func TestInitAndAdmin(t *testing.T) {
	t.Parallel()
	s := newShell(t, server.Target)
	made := decoded[struct{ Key, ID string }](s, "init", "--tenant", s.tenant)
	s = s.with("AEP_API_KEY=" + made.Key)
	assert.Contains(t, s.ok("session", "ses_init"), "task.created")
	assert.Regexp(t, made.ID+".*\tactive\t.*aep-cli-init", s.ok("admin", "keys", "list"))

	s.ok("admin", "keys", "delete", made.ID)
	assert.Regexp(t, made.ID+".*\trevoked\t", s.ok("admin", "keys", "list"))
	s.exits(1, "sessions")
	s.withKey("--scopes", "read").exits(1, emitArgs("s")...)

	assert.Equal(t, "No dead letters.\n", s.exits(0, "admin", "dead-letters", "list").stderr)
	assert.Equal(t, "Replayed 0 dead letters.\n", s.ok("admin", "dead-letters", "replay"))
}

func TestDemoTellsItsStories(t *testing.T) {
	s := start(t)
	played := decoded[struct {
		Events int64
		Runs   []struct {
			Trace string `json:"trace_id"`
		}
	}](s, "demo", "--speed", "0", "--rounds", "2", "--history=false")
	metrics := decoded[aep.Metrics](s, "metrics")
	assert.Equal(t, played.Events, metrics.Accepted)
	assert.Len(t, metrics.ByType, len(aep.Types), "every type appears")
	assert.EqualValues(t, 16, metrics.WorkflowCount)
	assert.Empty(t, s.ok("sessions", "--status", "running"))

	research := played.Runs[2].Trace
	assert.EqualValues(t, 1, decoded[aep.Workflow](s, "workflow", research).ErrorCount, "the timeout is reported four times")
	assert.Regexp(t, "(?s)"+strings.Join([]string{
		"\nagent://research-lead\tcompleted", "\n\\|  `- agent://fact-checker\tcompleted", "\n`- agent://writer\tcompleted",
	}, ".*"), s.ok("workflow", research))
	assert.Regexp(t, `(?s)├─ agent://data-analyst .*failed.*├─ agent://data-analyst .*completed`, s.terminal(120, "workflow", research))

	graph := decoded[aep.Graph](s, "workflow", research, "--graph")
	assert.Len(t, graph.RootIDs, 1, "every other event has a cause")
	assert.Len(t, lines(s.ok("workflow", research, "--graph")), 3+len(graph.Nodes))
	first, err := aep.ParseTime(graph.Nodes[0].Time)
	require.NoError(t, err)
	last, err := aep.ParseTime(graph.Nodes[len(graph.Nodes)-1].Time)
	require.NoError(t, err)
	assert.Greater(t, last.Sub(first), 5*time.Second, "times are spread out")
	assert.True(t, last.Before(time.Now()))
	for _, line := range lines(s.with("NO_COLOR=1").terminal(60, "workflow", research, "--graph"))[3:] {
		assert.Less(t, len([]rune(line)), 60)
	}
}

func TestDemoLoopsUntilInterrupted(t *testing.T) {
	s := start(t)
	demo := s.background(s.command("demo", "--loop", "--speed", "100", "--history=false"))
	demo.await(demo.stdout, "Published")
	require.NoError(t, demo.interrupt())
	demo.await(demo.stdout, "aep workflow trc_")
}

func TestDemoWithoutAKeyNamesTheOneThatDevKeeps(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), ".aep")
	dev, err := rig.StartDev(t.Context(), dir)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, dev.Stop()) })
	require.Eventually(t, func() bool { return strings.Contains(dev.Processes[0].Log(), "API key ") }, time.Minute, 10*time.Millisecond)

	s := newShell(t, dev.Target)
	assert.Contains(t, s.exits(1, "demo").stderr, "`aep dev` prints a key")
	s.dir = filepath.Dir(dir)
	advice := regexp.MustCompile(`export .*`).FindString(s.exits(1, "demo").stderr)
	aep := s.binary
	s.binary = "sh"
	assert.Contains(t, s.ok("-c", advice+`; "$0" demo --speed 0 --history=false`, aep), "Sent ")
}
