//go:build deploy

// Package deploy_test proves the Dockerfile and what is in deploy/, with the programs that operators use.
// It needs docker with compose, helm, kubectl, kube-apiserver, etcd and promtool on PATH.
package deploy_test

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

const (
	root     = "../.."
	chart    = root + "/deploy/helm"
	image    = "localhost/aep-pipeline:test"
	patience = 4 * time.Minute
)

// program is a command and the arguments and environment that all its runs share.
type program struct {
	args, env []string
	stdin     string
}

var docker = program{args: []string{"docker"}, env: []string{"DOCKER_BUILDKIT=1"}}

func tool(args ...string) program { return program{args: args} }

func (p program) given(stdin string) program {
	p.stdin = stdin
	return p
}

func (p program) try(args ...string) (string, error) {
	cmd := exec.Command(p.args[0], p.args[1:]...)
	cmd.Args = append(cmd.Args, args...)
	cmd.Env = append(os.Environ(), p.env...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(p.stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

func (p program) run(t *testing.T, args ...string) string {
	t.Helper()
	out, err := p.try(args...)
	require.NoError(t, err)
	return out
}

// buildImage builds the Dockerfile once. With AEP_TEST_PREBUILT it packages the binary of the other suites.
var buildImage = sync.OnceValue(func() error {
	args := []string{"build", "--tag", image, root}
	for _, name := range []string{"BUILD_IMAGE", "BASE_IMAGE"} {
		if value := os.Getenv("AEP_TEST_" + name); value != "" {
			args = append(args, "--build-arg", name+"="+value)
		}
	}
	if os.Getenv("AEP_TEST_PREBUILT") != "" {
		binary, err := rig.Binary()
		if err != nil {
			return err
		}
		dockerfile := fmt.Sprintf("FROM scratch\nCOPY %s /aep", filepath.Base(binary))
		if _, err := docker.given(dockerfile).try("build", "--tag", image+"-binary", "--file", "-", filepath.Dir(binary)); err != nil {
			return err
		}
		args = append(args, "--build-arg", "BINARY_IMAGE="+image+"-binary")
	}
	_, err := docker.try(args...)
	return err
})

// standIn is the image that replaces an official one, or else fallback.
func standIn(name, fallback string) string {
	return cmp.Or(os.Getenv("AEP_TEST_"+strings.ToUpper(name)+"_IMAGE"), fallback)
}

func uniqueName() string { return "aep-test-" + strings.ToLower(rand.Text()[:8]) }

func writeFile(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func await(t *testing.T, attempt func() error) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) { assert.NoError(c, attempt()) }, patience, 500*time.Millisecond)
}

func answers(url string) error {
	response, err := (&http.Client{Timeout: 10 * time.Second}).Get(url)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, response.Status)
	}
	return nil
}

// send allows for a broker that is still warming up: the retry of a 503 may be answered "duplicate".
func send(t *testing.T, key apitest.Key, event apitest.Event) {
	t.Helper()
	reply := key.In(t).Post("/events", event)
	require.Contains(t, []int{http.StatusAccepted, http.StatusOK}, reply.Status, reply.String())
}

// carryEvent sends an event, and sees it on an open stream and then in a read.
func carryEvent(t *testing.T, server *apitest.Server) apitest.Key {
	t.Helper()
	key := server.NewTenant(t)
	stream := key.Stream("/stream")
	defer stream.Close()
	send(t, key, apitest.NewEvent("first").In("deployed"))
	assert.Equal(t, []string{"first"}, stream.EventIDs(1))
	assert.Equal(t, []string{"first"}, key.Read("/sessions/deployed/events").Texts("events.#.id"))
	return key
}

var otlpServices = []string{
	"/opentelemetry.proto.collector.trace.v1.TraceService",
	"/opentelemetry.proto.collector.logs.v1.LogsService",
	"/opentelemetry.proto.collector.metrics.v1.MetricsService",
}

// exportNothing makes an empty call to each of otlpServices.
func exportNothing(t *testing.T, origin string, key apitest.Key) {
	t.Helper()
	for _, service := range otlpServices {
		callEmpty(t, origin+service+"/Export", key)
	}
}

// callEmpty makes a gRPC call whose message is empty, which takes only its five-byte frame.
func callEmpty(t *testing.T, url string, key apitest.Key) {
	t.Helper()
	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetUnencryptedHTTP2(true)
	defer transport.CloseIdleConnections()
	await(t, func() error {
		request, err := http.NewRequest(http.MethodPost, url, bytes.NewReader(make([]byte, 5)))
		if err != nil {
			return err
		}
		request.Header = http.Header{"Content-Type": {"application/grpc"}, "Te": {"trailers"}, "Authorization": {"Bearer " + key.Raw}}
		response, err := transport.RoundTrip(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if _, err := io.Copy(io.Discard, response.Body); err != nil || response.Trailer.Get("Grpc-Status") == "0" {
			return err
		}
		return fmt.Errorf("%s, headers %v, trailers %v", response.Status, response.Header, response.Trailer)
	})
}
