package agentpair

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

func stdinIsTerminal() bool { return term.IsTerminal(int(os.Stdin.Fd())) }

// ask returns a line of input.
func (c *Commands) ask(ctx context.Context, question string) (string, error) {
	c.prompt("%s ", question)
	line, err := unlessInterrupted(ctx, readLine)
	return strings.TrimSpace(line), err
}

// askSecret does not echo at a terminal. It also reads a pipe, as from a password manager.
func (c *Commands) askSecret(ctx context.Context, question string) (string, error) {
	if !stdinIsTerminal() {
		return unlessInterrupted(ctx, readLine)
	}
	fd := int(os.Stdin.Fd())
	echoing, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	// After Ctrl-C the read goes on, and so does not turn the echo back on.
	defer func() { _ = term.Restore(fd, echoing) }()
	c.prompt("%s ", question)
	defer c.note("")
	return unlessInterrupted(ctx, func() (string, error) {
		secret, err := term.ReadPassword(fd)
		return string(secret), err
	})
}

// readLine takes a byte at a time, since a buffer could swallow the passphrase that follows.
func readLine() (string, error) {
	var line []byte
	for next := []byte{0}; ; line = append(line, next[0]) {
		_, err := os.Stdin.Read(next)
		switch {
		case errors.Is(err, io.EOF) && len(line) == 0:
			return "", errors.New("the input has ended")
		case errors.Is(err, io.EOF), err == nil && next[0] == '\n':
			return strings.TrimSuffix(string(line), "\r"), nil
		case err != nil:
			return "", err
		}
	}
}

func unlessInterrupted(ctx context.Context, read func() (string, error)) (string, error) {
	type result struct {
		text string
		err  error
	}
	done := make(chan result, 1)
	go func() {
		text, err := read()
		done <- result{text, err}
	}()
	select {
	case r := <-done:
		return r.text, r.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
