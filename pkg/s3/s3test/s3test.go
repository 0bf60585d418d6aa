// Package s3test hands tests a real S3 server of their own.
package s3test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
)

// The server's one bucket.
const (
	Bucket = "events"
	Region = "us-east-1"
)

// Serve runs rclone's S3 server until the test ends, and sets the credentials in the environment.
// It returns the endpoint, and the directory that holds the bucket's objects.
func Serve(t *testing.T) (endpoint, directory string) {
	t.Helper()
	root, secret := t.TempDir(), uuid.NewString()
	directory = filepath.Join(root, Bucket)
	require.NoError(t, os.Mkdir(directory, 0o700))
	server := exec.CommandContext(t.Context(), "rclone", "serve", "s3", root, "--addr", "127.0.0.1:0", "--auth-key", "tester,"+secret, "--config", "")
	log, err := server.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, server.Start(), "these tests need rclone")
	t.Cleanup(func() { _ = server.Wait() })

	for lines := bufio.NewScanner(log); endpoint == "" && lines.Scan(); {
		endpoint = regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(lines.Text())
	}
	require.NotEmpty(t, endpoint, "rclone did not start")
	go func() { _, _ = io.Copy(io.Discard, log) }()
	t.Setenv("AWS_ACCESS_KEY_ID", "tester")
	t.Setenv("AWS_SECRET_ACCESS_KEY", secret)
	return endpoint, directory
}
