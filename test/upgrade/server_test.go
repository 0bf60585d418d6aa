//go:build upgrade

package upgrade

import (
	"bytes"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

const adminToken, dashboardToken = "the-admin-token", "the-dashboard-token"

// settings are the same for both builds, as an operator's would be.
var settings = []string{
	"ADMIN_TOKEN=" + adminToken, "DASHBOARD_TOKEN=" + dashboardToken, "AUDIT_SIGNING_SECRET=the-audit-secret",
	// With ten retries a delivery stays pending for three minutes.
	"WEBHOOK_TARGET_ALLOWLIST=127.0.0.1", "WEBHOOK_MAX_RETRIES=10",
	"RELAY_RATE_LIMIT_RPM=0",
}

// server is one build, running.
type server struct {
	*apitest.Server
	rig.Deployment
	binary, relayURL string
	env              []string
}

func releaseBinary(t *testing.T) string {
	path := os.Getenv("AEP_TEST_RELEASE")
	require.FileExists(t, path, "AEP_TEST_RELEASE must name the release's binary, which `make test-upgrade` builds")
	return path
}

func todaysBinary(t *testing.T) string {
	path, err := rig.Binary()
	require.NoError(t, err)
	return path
}

func newServer(t *testing.T, binary string, env ...string) *server {
	s := &server{binary: binary, env: slices.Concat(settings, env)}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("%s logged:\n%s", binary, s.Logs())
		}
		assert.NoError(t, s.Stop())
	})
	return s
}

func startDev(t *testing.T, binary, dir string) *server {
	relayPort, err := rig.FreePort()
	require.NoError(t, err)
	s := newServer(t, binary, "AEP_DATA_DIR="+dir, "RELAY_PORT="+relayPort)
	dev := s.startPod(t, rig.RoleDev, "--relay")
	s.relayURL = "http://127.0.0.1:" + relayPort
	relay := rig.Process{URL: s.relayURL}
	apitest.Eventually(t, "the relay", func() bool { return relay.Ready(t.Context()) })
	s.connect(t, dev, dev)
	return s
}

func startCluster(t *testing.T, binary string, backends []string) *server {
	s := startAPIs(t, binary, backends)
	s.startPod(t, rig.RoleConsumer)
	s.relayURL = s.startPod(t, rig.RoleRelay).URL
	return s
}

func startAPIs(t *testing.T, binary string, backends []string) *server {
	s := newServer(t, binary, append(backends, "SECRETS_KEY="+strings.Repeat("k", 32))...)
	s.connect(t, s.startPod(t, rig.RoleIngest), s.startPod(t, rig.RoleQuery))
	return s
}

func (s *server) startPod(t *testing.T, role rig.Role, flags ...string) *rig.Process {
	pod, err := s.NewPod(role, s.env...)
	require.NoError(t, err)
	pod.Binary, pod.Flags = s.binary, flags
	require.NoError(t, pod.Start(t.Context()))
	return pod
}

func (s *server) connect(t *testing.T, ingest, query *rig.Process) {
	var err error
	s.Server, err = apitest.Connect(rig.Target{
		Ingest: []string{ingest.URL}, Query: []string{query.URL}, AdminToken: adminToken, DashboardToken: dashboardToken,
	})
	require.NoError(t, err)
}

// printedKey is the API key that `aep dev` printed as it started.
func (s *server) printedKey(t *testing.T) string {
	var found []string
	apitest.Eventually(t, "the printed key", func() bool {
		found = regexp.MustCompile(`API key +(\S+)`).FindStringSubmatch(s.Processes[0].Log())
		return found != nil
	})
	return found[1]
}

// with returns a key that either build made, for use with this one.
func (s *server) with(t *testing.T, key apitest.Key) apitest.Key {
	key.Client = s.Client(t, key.Raw)
	return key
}

// read runs one of this build's commands that read with a key, and returns what it printed.
func (s *server) read(t *testing.T, key apitest.Key, args ...string) string {
	t.Helper()
	return run(t, s.binary, append(settings, "AEP_SERVER="+s.Server.Query[0], "AEP_API_KEY="+key.Raw), args...)
}

// write is read for a command that sends events.
func (s *server) write(t *testing.T, key apitest.Key, args ...string) string {
	t.Helper()
	return run(t, s.binary, append(settings, "AEP_SERVER="+s.Server.Ingest[0], "AEP_API_KEY="+key.Raw), args...)
}

func run(t *testing.T, binary string, env []string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), binary, args...)
	cmd.Env, cmd.Stderr = slices.Concat(rig.BaseEnv(), env), &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "%s\n%s%s", cmd, out, &stderr)
	return strings.TrimSpace(string(out))
}

// send posts events, given as JSON, in one batch. All must be taken. The client repeats a request that
// got a 503, after which an event may be answered as a duplicate.
func send(t *testing.T, key apitest.Key, events ...string) {
	t.Helper()
	reply := key.Post("/v1/events/batch", strings.Join(events, "\n"))
	require.Zero(t, reply.Int("rejected"), "%s", reply)
}

// event is a small event in a session, which is also its trace.
func event(id, session string) apitest.Event {
	return apitest.NewEvent(id).In(session).With("trace_id", session)
}

// timeline returns the bytes of all of a session's events, in their order.
func timeline(key apitest.Key, session string) (events []string) {
	for query := (url.Values{"id": {session}, "limit": {"1000"}}); ; {
		page := key.Read("/sessions/-/events?" + query.Encode())
		for _, event := range page.Value("events").Array() {
			events = append(events, event.Raw)
		}
		if page.Text("next_cursor") == "" {
			return events
		}
		query.Set("cursor", page.Text("next_cursor"))
	}
}

// assertTimeline names the first event that differs, and leaves the thousands of others out.
func assertTimeline(t *testing.T, key apitest.Key, session string, want []string) {
	t.Helper()
	got := timeline(key, session)
	for i := range min(len(want), len(got)) {
		if want[i] != got[i] {
			t.Errorf("event %d of session %.40q is\n%.500s\nand should be\n%.500s", i, session, got[i], want[i])
			return
		}
	}
	assert.Equal(t, len(want), len(got), "events in session %.40q", session) //nolint:testifylint // Len would print them all
}
