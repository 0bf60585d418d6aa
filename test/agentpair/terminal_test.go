package agentpair_test

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

// terminal is a command that a person has run.
type terminal struct {
	*testing.T
	cmd      *exec.Cmd
	keyboard *os.File
	screen   transcript
	// seen is how much of the screen has been waited for.
	seen  int
	ended chan struct{}
}

func (p *process) atTerminal(words ...string) *terminal {
	term := &terminal{T: p.T, cmd: p.command(words...), ended: make(chan struct{})}
	term.cmd.Stderr = nil
	var err error
	term.keyboard, err = pty.StartWithSize(term.cmd, &pty.Winsize{Rows: 50, Cols: 100})
	require.NoError(p, err)
	go func() {
		defer close(term.ended)
		_, _ = io.Copy(&term.screen, term.keyboard)
		_ = term.cmd.Wait()
	}()
	p.Cleanup(func() {
		_ = term.cmd.Process.Kill()
		<-term.ended
		assert.NoError(p, term.keyboard.Close())
		assert.NotContains(p, term.screen.String(), "DATA RACE")
	})
	return term
}

func (t *terminal) shows(text string) *terminal {
	t.Helper()
	shown := apitest.Within(apitest.Patience, func() bool { return strings.Contains(t.screen.String()[t.seen:], text) })
	require.True(t, shown, "%q is not in %s", text, &t.screen)
	t.seen += strings.Index(t.screen.String()[t.seen:], text) + len(text)
	return t
}

func (t *terminal) types(prompt, line string) *terminal {
	t.Helper()
	_, err := t.shows(prompt).keyboard.WriteString(line + "\n")
	require.NoError(t, err)
	return t
}

// exits returns the whole screen.
func (t *terminal) exits(code int) string {
	t.Helper()
	<-t.ended
	require.Equal(t, code, t.cmd.ProcessState.ExitCode(), t.screen.String())
	return t.screen.String()
}
