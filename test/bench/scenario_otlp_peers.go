package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

const peerStartTimeout = 3 * time.Minute

// peer is another server that stores spans.
type peer struct {
	name string
	// command runs it with its data in dir.
	command func(dir string, ports peerPorts) *exec.Cmd
	// stored counts the spans that it has written.
	stored func(ctx context.Context, c *client, ports peerPorts) (int, error)
}

type peerPorts struct{ http, grpc, metrics string }

func localURL(port string) string { return "http://127.0.0.1:" + port }

// jaegerConfig is the pipeline that Jaeger ships for Badger, without the query service.
const jaegerConfig = `yaml:
service:
  extensions: [jaeger_storage]
  pipelines:
    traces: {receivers: [otlp], processors: [batch], exporters: [jaeger_storage_exporter]}
  telemetry:
    metrics:
      readers: [{pull: {exporter: {prometheus: {host: 127.0.0.1, port: %[4]s}}}}]
extensions:
  jaeger_storage:
    backends:
      store: {badger: {ephemeral: false, directories: {keys: %[1]q, values: %[1]q}}}
receivers:
  otlp: {protocols: {http: {endpoint: "127.0.0.1:%[2]s"}, grpc: {endpoint: "127.0.0.1:%[3]s", max_recv_msg_size_mib: 32}}}
processors:
  batch:
exporters:
  jaeger_storage_exporter: {trace_storage: store}
`

var jaegerWritten = regexp.MustCompile(`(?m)^otelcol_exporter_sent_spans\S* (\S+)$`)

func jaeger(executable string) peer {
	return peer{
		name: "Jaeger on Badger, without fsync",
		command: func(dir string, ports peerPorts) *exec.Cmd {
			cmd := exec.Command(executable, "--config", fmt.Sprintf(jaegerConfig, filepath.Join(dir, "badger"), ports.http, ports.grpc, ports.metrics))
			cmd.Env = []string{"OTEL_TRACES_SAMPLER=always_off"}
			return cmd
		},
		stored: func(ctx context.Context, c *client, ports peerPorts) (int, error) {
			var metrics bytes.Buffer
			err := c.do(ctx, http.MethodGet, localURL(ports.metrics)+"/metrics", "", nil, &metrics)
			match := jaegerWritten.FindSubmatch(metrics.Bytes())
			if match == nil {
				return 0, err
			}
			written, err := strconv.ParseFloat(string(match[1]), 64)
			return int(written), err
		},
	}
}

func phoenix(executable string) peer {
	return peer{
		name: "Phoenix on SQLite",
		command: func(dir string, ports peerPorts) *exec.Cmd {
			cmd := exec.Command(executable, "serve")
			cmd.Env = []string{
				"HOME=" + dir, "PHOENIX_WORKING_DIR=" + dir, "PHOENIX_HOST=127.0.0.1", "PHOENIX_PORT=" + ports.http, "PHOENIX_GRPC_PORT=" + ports.grpc,
				"PHOENIX_TELEMETRY_ENABLED=false", "PHOENIX_ALLOW_EXTERNAL_RESOURCES=false",
			}
			return cmd
		},
		stored: func(ctx context.Context, c *client, ports peerPorts) (stored int, err error) {
			var reply struct {
				Data struct {
					Projects struct {
						Edges []struct{ Node struct{ RecordCount int } }
					}
				}
			}
			err = c.call(ctx, http.MethodPost, localURL(ports.http)+"/graphql", "", []byte(`{"query":"{projects{edges{node{recordCount}}}}"}`), &reply)
			for _, project := range reply.Data.Projects.Edges {
				stored += project.Node.RecordCount
			}
			return stored, err
		},
	}
}

// measurePeer starts a peer on an empty directory, and reports how fast it stores the requests.
func (t *trial) measurePeer(ctx context.Context, p peer, requests []spanRequest) (sent outcome, err error) {
	log.Print("running ", p.name)
	var ports peerPorts
	for _, port := range []*string{&ports.http, &ports.grpc, &ports.metrics} {
		if *port, err = rig.FreePort(); err != nil {
			return sent, err
		}
	}
	dir, err := os.MkdirTemp("", "aep-bench-peer-")
	if err != nil {
		return sent, err
	}
	defer os.RemoveAll(dir)
	var output bytes.Buffer
	cmd := p.command(dir, ports)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &output, &output, time.Second
	if err := cmd.Start(); err != nil {
		return sent, err
	}
	ctx, exited := context.WithCancelCause(ctx)
	ended := make(chan struct{})
	go func() {
		exited(errors.Join(errors.New("it exited"), cmd.Wait()))
		close(ended)
	}()
	defer func() {
		_ = cmd.Process.Kill() // fails only when it has exited already
		if <-ended; err != nil {
			err = fmt.Errorf("%s: %w\n%s", p.name, err, output.Bytes()[max(0, output.Len()-2000):])
		}
	}()

	o := t.options.otlp
	to := spanSink{url: []string{localURL(ports.http)}, grpc: o.grpc, connections: o.connections, patience: t.options.patience}
	if o.grpc {
		to.url = []string{localURL(ports.grpc)}
	}
	for deadline := time.Now().Add(peerStartTimeout); ; {
		takes, err := to.takesSpans(ctx)
		if takes {
			break
		}
		if stopped := sleep(ctx, 100*time.Millisecond); stopped != nil || time.Now().After(deadline) {
			return sent, errors.Join(errors.New("it did not start"), stopped, err)
		}
	}

	for _, r := range requests {
		sent.events += r.spans
	}
	stopWatching, start := watchPeak([]int{cmd.Process.Pid}), time.Now()
	if err = to.send(ctx, requests); err == nil {
		err = t.awaitPeer(ctx, p, ports, distinctSpans(requests))
	}
	sent.stored, sent.peakMB = time.Since(start), stopWatching()
	if err == nil {
		t.addRate(fmt.Sprintf("%s: spans stored, of %s", p.name, count(sent.events)), sent, nil)
		t.addMemory(p.name+": peak memory", sent.peakMB, nil)
	}
	return sent, err
}

func (t *trial) awaitPeer(ctx context.Context, p peer, ports peerPorts, expected int) error {
	for highest, gained := 0, time.Now(); ; {
		stored, err := p.stored(ctx, t.client, ports)
		switch {
		case err != nil || stored >= expected:
			return err
		case stored > highest:
			highest, gained = stored, time.Now()
		case time.Since(gained) > t.options.patience:
			return fmt.Errorf("it has %d of %d spans, and none has come for %s", stored, expected, t.options.patience)
		}
		if err := sleep(ctx, 5*countEvery); err != nil {
			return err
		}
	}
}
