package embedded

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
)

// watchdogScript waits for the end of its input, which comes when we close it or
// die. Then it interrupts its process group, which to Postgres means a fast,
// clean shutdown, and removes the socket's directory.
const watchdogScript = `trap '' INT TERM HUP; echo; read -r _; kill -s INT 0; rm -rf "$0"`

// children runs Postgres's programs so that they stop when we do, even by
// kill -9, and no sooner: their process group is the watchdog's, which a Ctrl-C
// in the terminal does not reach.
type children struct {
	home      string
	socketDir string
	account   *syscall.Credential // nil unless we are root
	watchdog  *exec.Cmd
	lifeline  io.Closer
	log       *slog.Logger
}

func newChildren(home string, log *slog.Logger) (_ *children, err error) {
	c := &children{home: home, log: log}
	c.account, err = postgresAccount(home)
	if err != nil {
		return nil, err
	}
	// A socket's path may have only about 100 bytes, which rules out the data
	// directory and $TMPDIR.
	c.socketDir, err = os.MkdirTemp("/tmp", "pg-socket-")
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = os.Remove(c.socketDir)
		}
	}()
	if c.account != nil {
		for _, dir := range []string{home, c.socketDir} {
			if err := os.Chown(dir, int(c.account.Uid), int(c.account.Gid)); err != nil {
				return nil, err
			}
		}
	}
	if err := c.startWatchdog(); err != nil {
		return nil, fmt.Errorf("start watchdog: %w", err)
	}
	return c, nil
}

func (c *children) startWatchdog() (err error) {
	c.watchdog = exec.Command("/bin/sh", "-c", watchdogScript, c.socketDir)
	c.watchdog.Env = []string{"PATH=" + os.Getenv("PATH") + ":/usr/bin:/bin"}
	c.watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	c.lifeline, err = c.watchdog.StdinPipe()
	if err != nil {
		return err
	}
	armed, err := c.watchdog.StdoutPipe()
	if err != nil {
		return err
	}
	if err := c.watchdog.Start(); err != nil {
		return err
	}
	_, err = armed.Read(make([]byte, 1))
	return err
}

func (c *children) close() {
	_ = c.lifeline.Close()
	_ = c.watchdog.Wait()
}

// postgresAccount chooses whom to run as when we are root, which Postgres refuses.
func postgresAccount(home string) (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	if runtime.GOOS != "linux" {
		return nil, errors.New("it cannot run as root on this system; run aep as an ordinary user or set DATABASE_URL")
	}
	if info, err := os.Stat(filepath.Join(home, "data")); err == nil {
		if owner, ok := info.Sys().(*syscall.Stat_t); ok && owner.Uid != 0 {
			return &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}, nil
		}
	}
	// initdb insists on an account with a name.
	account, err := user.Lookup("postgres")
	if err != nil {
		account, err = user.Lookup("nobody")
		if err != nil {
			return nil, fmt.Errorf("it cannot run as root, and there is no account to use instead: %w", err)
		}
	}
	uid, uidErr := strconv.ParseUint(account.Uid, 10, 32)
	gid, gidErr := strconv.ParseUint(account.Gid, 10, 32)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
}

// path is how a child reaches name in the home directory. Another account may not
// pass through the private directories above it, so it goes by the descriptor it inherits.
func (c *children) path(name string) string {
	if c.account != nil {
		return "/proc/self/fd/3/" + name
	}
	return filepath.Join(c.home, name)
}

// child is a running program.
type child struct {
	process *os.Process
	exited  chan struct{}
	err     error // set before exited is closed
}

// start runs a program that inherits the open, locked home directory.
func (c *children) start(home *os.File, program string, args ...string) (*child, error) {
	output, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(program, args...)
	cmd.Dir = "/"
	cmd.Env = []string{"LC_ALL=C", "TZ=UTC"} // Neither our secrets nor the user's PG* settings.
	cmd.Stderr = input
	cmd.ExtraFiles = []*os.File{home}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: c.watchdog.Process.Pid, Credential: c.account}
	err = cmd.Start()
	_ = input.Close()
	if err != nil {
		_ = output.Close()
		return nil, err
	}

	started := &child{process: cmd.Process, exited: make(chan struct{})}
	go func() {
		defer close(started.exited)
		lastWords := c.relay(output)
		if err := cmd.Wait(); err != nil {
			started.err = fmt.Errorf("%s: %w: %s", filepath.Base(program), err, lastWords)
		}
	}()
	return started, nil
}

// relay logs a program's output until it and its own children have gone, and
// returns the last lines.
func (c *children) relay(output io.ReadCloser) string {
	defer func() { _ = output.Close() }()
	var last []string
	for lines := bufio.NewScanner(output); lines.Scan(); {
		line := lines.Text()
		if strings.HasPrefix(line, "PANIC:") || strings.Contains(line, "was terminated by signal") {
			c.log.Error("embedded Postgres crashed", "detail", line)
		} else {
			c.log.Debug("embedded Postgres says", "detail", line)
		}
		last = append(last[max(0, len(last)-4):], line)
	}
	return strings.Join(last, "; ")
}

func (c *child) stop() error {
	_ = c.process.Signal(syscall.SIGINT) // It may have exited already.
	<-c.exited
	return c.err
}
