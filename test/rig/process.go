package rig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Role is the subcommand that a process runs.
type Role string

// The roles that serve until they are stopped.
const (
	RoleDev      Role = "dev"
	RoleIngest   Role = "ingest-api"
	RoleConsumer Role = "consumer"
	RoleQuery    Role = "query-api"
	RoleRelay    Role = "relay"
)

const (
	// The first `aep dev` on a machine fetches Postgres.
	startTimeout = 3 * time.Minute
	// Longer than the 30 s that a server allows its own drain.
	stopTimeout = 45 * time.Second

	raceMarker = "WARNING: DATA RACE"
)

// Process is one aep process. After Stop or Kill, Start runs it again with the same URL and
// settings. Start, Stop and Kill must not be called concurrently on one Process.
type Process struct {
	Role Role
	URL  string
	// GRPC is the host and port for OTLP over gRPC, if the role takes events.
	GRPC string
	// Flags follow the subcommand, from the next Start on.
	Flags []string
	// Binary is run in place of today's build, from the next Start on.
	Binary string

	env []string
	log logBuffer
	run *run // nil while stopped
}

// run is one life of a Process.
type run struct {
	cmd       *exec.Cmd
	logOffset int
	exited    chan struct{}
}

func newProcess(role Role, env []string) (*Process, error) {
	port, err := FreePort()
	if err != nil {
		return nil, err
	}
	grpcPort, err := FreePort()
	if err != nil {
		return nil, err
	}
	env = slices.Concat(BaseEnv(), []string{"HOST=" + loopback, "PORT=" + port, "OTLP_GRPC_PORT=" + grpcPort}, env)
	return &Process{
		Role: role, env: env,
		URL:  "http://" + net.JoinHostPort(loopback, setting(env, "PORT")),
		GRPC: net.JoinHostPort(loopback, setting(env, "OTLP_GRPC_PORT")),
	}, nil
}

// BaseEnv returns the part of this process's environment that a server may inherit. It holds none
// of the server's settings but the mirror, so a DATABASE_URL in a developer's shell never reaches a test.
func BaseEnv() []string {
	// The race detector otherwise sleeps for a second before every exit.
	env := []string{"GORACE=atexit_sleep_ms=0"}
	for _, key := range []string{
		"PATH", "HOME", "USER", "TMPDIR", "XDG_CACHE_HOME", "AEP_POSTGRES_MIRROR",
		"GOMAXPROCS", "GOGC", "GOMEMLIMIT", "GODEBUG", "GOCOVERDIR",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy",
	} {
		if value, ok := os.LookupEnv(key); ok {
			env = append(env, key+"="+value)
		}
	}
	return env
}

func (p *Process) String() string { return fmt.Sprintf("aep %s (%s)", p.Role, p.URL) }

// PID returns the id of the running process, or 0 once it has been stopped.
func (p *Process) PID() int {
	if p.run == nil {
		return 0
	}
	return p.run.cmd.Process.Pid
}

// Log returns all that the process has written to its standard output and error, over all its runs.
func (p *Process) Log() string { return p.log.String() }

// Start runs the process and returns once its /ready answers 200; ctx bounds only that wait.
func (p *Process) Start(ctx context.Context) error {
	if err := p.Launch(); err != nil {
		return err
	}
	if err := p.awaitReady(ctx); err != nil {
		return p.failure(p.end(syscall.SIGKILL), err.Error())
	}
	return nil
}

// Launch is Start without the wait.
func (p *Process) Launch() error {
	if p.run != nil {
		return fmt.Errorf("%s is already running", p)
	}
	if err := p.spawn(); err != nil {
		return fmt.Errorf("start %s: %w", p, err)
	}
	return nil
}

func (p *Process) spawn() error {
	path, err := Binary()
	if err != nil {
		return err
	}
	cmd := exec.Command(cmp.Or(p.Binary, path), append([]string{string(p.Role)}, p.Flags...)...)
	cmd.Env = p.env
	p.run, err = startChild(cmd, &p.log)
	return err
}

// startChild runs a program that does not outlive this one.
func startChild(cmd *exec.Cmd, log *logBuffer) (*run, error) {
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = diesWithParent()
	// A child of the server may keep the log's pipe open.
	cmd.WaitDelay = time.Second

	r := &run{cmd: cmd, logOffset: len(log.String()), exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// The kernel ties a child to the thread that started it, so that thread must outlive it.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // judged by cmd.ProcessState
			close(r.exited)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return r, nil
}

func (p *Process) awaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	poll := time.NewTicker(25 * time.Millisecond)
	defer poll.Stop()

	for !p.Ready(ctx) {
		select {
		case <-p.run.exited:
			return errors.New("exited before it was ready")
		case <-ctx.Done():
			return fmt.Errorf("did not become ready: %w", ctx.Err())
		case <-poll.C:
		}
	}
	return nil
}

// Ready reports whether /ready answers 200.
func (p *Process) Ready(ctx context.Context) bool {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, p.URL+"/ready", nil)
	if err != nil {
		return false
	}
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	return resp.StatusCode == http.StatusOK
}

// Stop sends SIGTERM and waits. It fails, with the log, unless the process was still running,
// exits 0 and has reported no data race. A process that is already stopped is left as it is.
func (p *Process) Stop() error { return p.stop(syscall.SIGTERM) }

// Kill is Stop with SIGKILL, and so without a check of the exit status.
func (p *Process) Kill() error { return p.stop(syscall.SIGKILL) }

// Freeze halts the running process. Its connections stay open, and nothing answers on them.
func (p *Process) Freeze() error { return p.run.cmd.Process.Signal(syscall.SIGSTOP) }

// Thaw undoes Freeze.
func (p *Process) Thaw() error { return p.run.cmd.Process.Signal(syscall.SIGCONT) }

func (p *Process) stop(signal syscall.Signal) error {
	if p.run == nil {
		return nil
	}
	select {
	case <-p.run.exited:
		return p.failure(p.end(signal), "had exited by itself")
	default:
	}

	r := p.end(signal)
	switch {
	case strings.Contains(p.Log()[r.logOffset:], raceMarker):
		return p.failure(r, "reported a data race")
	case signal == syscall.SIGTERM && !r.cmd.ProcessState.Success():
		return p.failure(r, fmt.Sprintf("did not exit 0 within %s of SIGTERM", stopTimeout))
	}
	return nil
}

// end signals the current run, waits for it, by force if need be, and returns it.
func (p *Process) end(signal syscall.Signal) *run {
	r := p.run
	p.run = nil
	_ = r.cmd.Process.Signal(signal) // fails only when it has exited already
	force := time.AfterFunc(stopTimeout, func() { _ = r.cmd.Process.Kill() })
	defer force.Stop()
	<-r.exited
	return r
}

func (p *Process) failure(r *run, what string) error {
	log := p.Log()[r.logOffset:]
	// A race's report may be anywhere, and a crash is followed by every goroutine's stack. Every other cause is near the end.
	if at := max(strings.Index(log, raceMarker), strings.Index(log, "fatal error: ")); at >= 0 {
		log = log[at:min(len(log), at+maxLogShown)]
	}
	return fmt.Errorf("%s %s (%s):\n%s", p, what, r.cmd.ProcessState, lastLines(log))
}

const maxLogShown = 32 << 10

func lastLines(log string) string {
	if len(log) <= maxLogShown {
		return log
	}
	_, whole, _ := strings.Cut(log[len(log)-maxLogShown:], "\n")
	return "...\n" + whole
}

// logBuffer can be read while the process writes to it.
type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
