// Package rig starts the real server for tests and benchmarks: as one `aep dev`, or as separate
// processes for each role on Apache Kafka, Redis and Postgres in containers.
//
// Nothing here needs a *testing.T, so TestMain and plain programs can use it. Callers must check
// the error of Stop or Kill: that is how a data race or a failed drain in a server fails the run.
package rig

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
)

// Target is all that a black-box client knows about a server.
type Target struct {
	// Ingest and Query hold one base URL, with no trailing slash, for each pod that takes writes
	// and reads. For `aep dev` both hold the same single URL.
	Ingest, Query []string
	// GRPC holds each ingest pod's host and port for OTLP over gRPC.
	GRPC []string

	AdminToken, DashboardToken, MetricsToken string
}

// Deployment is a running server.
type Deployment struct {
	Target

	// Processes are the server's own: one for `aep dev`, one per pod in a cluster.
	Processes []*Process
	// Backends are a cluster's own containers. They are nil for `aep dev`, and for a cluster that was lent some.
	Backends *Backends

	env     []string
	roleEnv map[Role][]string
	tempDir string
}

// TargetIsCluster reports whether AEP_TEST_TARGET is "cluster" rather than "dev", the default.
func TargetIsCluster() (bool, error) {
	switch target := os.Getenv("AEP_TEST_TARGET"); target {
	case "", "dev":
		return false, nil
	case "cluster":
		return true, nil
	default:
		return false, fmt.Errorf(`AEP_TEST_TARGET is %q, want "dev" or "cluster"`, target)
	}
}

// Start starts the deployment that AEP_TEST_TARGET names. A cluster gets the parts that AEP_TEST_PARTS lists.
// Each env entry is a KEY=value setting for every process, and overrides the rig's own.
func Start(ctx context.Context, env ...string) (*Deployment, error) {
	cluster, err := TargetIsCluster()
	if err != nil {
		return nil, err
	}
	if !cluster {
		return StartDev(ctx, "", env...)
	}
	opts := ClusterOptions{Env: env}
	for part := range strings.FieldsSeq(strings.ReplaceAll(os.Getenv("AEP_TEST_PARTS"), ",", " ")) {
		opts.Parts = append(opts.Parts, Part(part))
	}
	return StartCluster(ctx, opts)
}

// StartDev runs `aep dev` on dataDir and returns once it is ready; ctx bounds only that wait.
// An empty dataDir stands for a temporary one, which Stop and Kill remove.
// Each env entry is a KEY=value setting, and overrides the rig's own.
func StartDev(ctx context.Context, dataDir string, env ...string) (*Deployment, error) {
	return StartDevOf(ctx, "", dataDir, env...)
}

// StartDevOf is StartDev for another build. An empty binary stands for today's.
func StartDevOf(ctx context.Context, binary, dataDir string, env ...string) (*Deployment, error) {
	d := &Deployment{}
	if dataDir == "" {
		var err error
		dataDir, err = os.MkdirTemp("", "aep-rig-")
		if err != nil {
			return nil, err
		}
		d.tempDir = dataDir
	}
	env = append([]string{"AEP_DATA_DIR=" + dataDir}, env...)
	if err := d.start(ctx, binary, []Role{RoleDev}, env); err != nil {
		return nil, err
	}
	return d, nil
}

// start runs one process for each entry of roles, all at once as an orchestrator would.
// If any fails, the whole deployment is torn down.
func (d *Deployment) start(ctx context.Context, binary string, roles []Role, env []string) (err error) {
	defer func() {
		if err != nil {
			err = errors.Join(err, d.Kill())
		}
	}()

	env = append([]string{
		"ADMIN_TOKEN=" + newSecret(),
		"DASHBOARD_TOKEN=" + newSecret(),
		"METRICS_TOKEN=" + newSecret(),
	}, env...)
	d.env = env
	d.AdminToken = setting(env, "ADMIN_TOKEN")
	d.DashboardToken = setting(env, "DASHBOARD_TOKEN")
	d.MetricsToken = setting(env, "METRICS_TOKEN")

	for _, role := range roles {
		p, err := d.NewPod(role)
		if err != nil {
			return err
		}
		p.Binary = binary
		if role == RoleDev || role == RoleIngest {
			d.Ingest, d.GRPC = append(d.Ingest, p.URL), append(d.GRPC, p.GRPC)
		}
		if role == RoleDev || role == RoleQuery {
			d.Query = append(d.Query, p.URL)
		}
	}
	return inParallel(d.Processes, func(p *Process) error { return p.Start(ctx) })
}

// Stop sends SIGTERM to every process, waits for them, and removes what the rig created.
// It fails, with the log, for a process that did not exit 0 or that reported a data race.
// Calling it after Stop or Kill does no harm.
func (d *Deployment) Stop() error {
	return errors.Join(inParallel(d.Processes, (*Process).Stop), d.remove())
}

// Kill is Stop with SIGKILL. It fails for a process that had crashed or reported a data race.
func (d *Deployment) Kill() error {
	return errors.Join(inParallel(d.Processes, (*Process).Kill), d.remove())
}

// NewPod adds a process that is not running yet, with env on top of the deployment's settings.
func (d *Deployment) NewPod(role Role, env ...string) (*Process, error) {
	p, err := newProcess(role, slices.Concat(d.env, d.roleEnv[role], env))
	if err != nil {
		return nil, err
	}
	d.Processes = append(d.Processes, p)
	return p, nil
}

// Pods returns the processes of one role.
func (d *Deployment) Pods(role Role) []*Process {
	return slices.DeleteFunc(slices.Clone(d.Processes), func(p *Process) bool { return p.Role != role })
}

// Logs returns the end of every process's log, to print when a test has failed.
func (d *Deployment) Logs() string {
	var logs strings.Builder
	for _, p := range d.Processes {
		fmt.Fprintf(&logs, "--- %s\n%s\n", p, lastLines(p.Log()))
	}
	return logs.String()
}

func (d *Deployment) remove() error {
	if d.Backends != nil {
		return d.Backends.Stop()
	}
	return os.RemoveAll(d.tempDir)
}

// setting returns the value that a process started with env sees for key: the last one.
func setting(env []string, key string) (value string) {
	for _, entry := range env {
		if v, ok := strings.CutPrefix(entry, key+"="); ok {
			value = v
		}
	}
	return value
}

func newSecret() string { return rand.Text() + rand.Text() }

func inParallel[T any](items []T, do func(T) error) error {
	errs := make([]error, len(items))
	var wg sync.WaitGroup
	for i, item := range items {
		wg.Go(func() { errs[i] = do(item) })
	}
	wg.Wait()
	return errors.Join(errs...)
}
