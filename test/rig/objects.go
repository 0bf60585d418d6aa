package rig

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

const bucket, accessKey = "events", "tester"

// ObjectStore is rclone's S3 server, with one bucket. After Kill, Start brings it back at the same address with its objects.
type ObjectStore struct {
	root, port, secret string
	log                logBuffer
	run                *run // nil while stopped
}

// StartObjectStore keeps the objects under dir, and returns once the server takes clients. It needs rclone on the path.
func StartObjectStore(ctx context.Context, dir string) (*ObjectStore, error) {
	port, err := FreePort()
	if err != nil {
		return nil, err
	}
	s := &ObjectStore{root: dir, port: port, secret: newSecret()}
	if err := os.Mkdir(s.Directory(), 0o700); err != nil {
		return nil, err
	}
	return s, s.Start(ctx)
}

// Env returns the settings that make an aep process move its blocks here.
func (s *ObjectStore) Env() []string {
	return []string{
		"BLOCKS_S3_BUCKET=" + bucket, "BLOCKS_S3_REGION=us-east-1", "BLOCKS_S3_ENDPOINT=http://" + net.JoinHostPort(loopback, s.port),
		"AWS_ACCESS_KEY_ID=" + accessKey, "AWS_SECRET_ACCESS_KEY=" + s.secret,
	}
}

// Directory holds each object of the bucket as a file.
func (s *ObjectStore) Directory() string { return filepath.Join(s.root, bucket) }

// Start returns once the server takes clients; ctx bounds only that wait.
func (s *ObjectStore) Start(ctx context.Context) (err error) {
	cmd := exec.Command("rclone", "serve", "s3", s.root, "--addr", net.JoinHostPort(loopback, s.port), "--auth-key", accessKey+","+s.secret, "--config", "")
	cmd.Env = BaseEnv()
	s.run, err = startChild(cmd, &s.log)
	if err != nil {
		return fmt.Errorf("start rclone: %w", err)
	}
	for !listening(s.port) {
		select {
		case <-s.run.exited:
			return fmt.Errorf("rclone exited:\n%s", lastLines(s.log.String()))
		case <-ctx.Done():
			return errors.Join(ctx.Err(), s.Kill())
		case <-time.After(25 * time.Millisecond):
		}
	}
	return nil
}

// Kill ends the server with SIGKILL. One that is already stopped is left as it is.
func (s *ObjectStore) Kill() error {
	if s.run == nil {
		return nil
	}
	err := s.run.cmd.Process.Kill()
	<-s.run.exited
	s.run = nil
	return err
}

// Freeze halts the server. Its connections stay open, and nothing answers on them.
func (s *ObjectStore) Freeze() error { return s.run.cmd.Process.Signal(syscall.SIGSTOP) }

// Thaw undoes Freeze.
func (s *ObjectStore) Thaw() error { return s.run.cmd.Process.Signal(syscall.SIGCONT) }
