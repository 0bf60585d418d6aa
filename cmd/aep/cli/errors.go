package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// exitError ends a command that has already said what is wrong.
type exitError int

const (
	errExitInvalid     exitError = 2
	errExitInterrupted exitError = 130
)

func (e exitError) Error() string { return fmt.Sprint("exit code ", int(e)) }

// advisedError is an error with what to do next.
type advisedError struct {
	cause  error
	advice string
}

func withAdvice(cause error, advice string) error { return &advisedError{cause, advice} }

func (e *advisedError) Error() string { return terminal.Safe(e.cause.Error()) + "\n" + e.advice }
func (e *advisedError) Unwrap() error { return e.cause }

func usageError(cmd *cobra.Command, cause error) error {
	return withAdvice(cause, fmt.Sprintf("Usage: %s\nRun `%s --help` for more.", cmd.UseLine(), cmd.CommandPath()))
}

const adminAdvice = "Give the ADMIN_TOKEN that the server was started with, in that variable or as --admin-token.\n" +
	"For an `aep dev` that made its own:\n\n  export ADMIN_TOKEN=$(cat .aep/admin-token.secret)\n"

// advise adds advice to the failures that any command can meet.
func (a *app) advise(err error) error {
	if _, advised := errors.AsType[*advisedError](err); advised || err == nil {
		return err
	}
	switch {
	case errors.Is(err, aep.ErrIdleTimeout), errors.Is(err, aep.ErrBehind):
		return withAdvice(err, "Try again, or wait longer with --timeout.")
	case errors.Is(err, aep.ErrUnreachable):
		return withAdvice(err, "Start a server with `aep dev`, or name yours with --server or AEP_SERVER.")
	}
	refusal, ok := errors.AsType[*aep.APIError](err)
	switch {
	case !ok:
		return err
	case strings.Contains(strings.ToLower(refusal.Message), "admin "):
		return withAdvice(err, adminAdvice)
	case strings.HasPrefix(refusal.Message, "Signature"):
		return withAdvice(err, signatureAdvice)
	case errors.Is(err, aep.ErrUnauthorized):
		return withAdvice(err, a.keyAdvice())
	case refusal.Status == http.StatusConflict && a.tenant == "" && strings.Contains(string(refusal.Body), `"tenants"`):
		return withAdvice(err, "Choose one with --tenant.")
	case refusal.Temporary():
		return withAdvice(err, "Try again in a moment.")
	}
	return err
}

const signatureAdvice = "This key takes only signed events. Give its secret as --secret or AEP_HMAC_SECRET."

// keyAdvice names the key file of an `aep dev` that ran here. The file is not
// read, since the server in question may be another.
func (a *app) keyAdvice() string {
	var newest string
	for n := 1; ; n++ {
		path := filepath.Join(cmp.Or(os.Getenv("AEP_DATA_DIR"), ".aep"), fmt.Sprintf("api-key-%d.secret", n))
		if _, err := os.Stat(path); err != nil {
			break
		}
		newest = path
	}
	if newest != "" {
		return "To use the key of the `aep dev` that runs here:\n\n  export AEP_API_KEY=$(cat " + shellWord(newest) + ")\n"
	}
	return "`aep dev` prints a key when it starts, after \"API key\". Copy it into:\n\n  export AEP_API_KEY=aep_...\n\n" +
		"On another server, `aep admin keys create --label NAME` makes one."
}

// shellWord quotes text for a command that the person may paste.
func shellWord(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:"
	if text != "" && strings.Trim(text, plain) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// notFound says how to find the id of a session or trace that exists.
func notFound(err error, kind, id string) error {
	return unknownID(err, kind, id, "`aep sessions` lists the sessions and traces that this key can see.")
}

// unknownID puts the id that was asked for, and advice, in place of a 404.
func unknownID(err error, kind, id, advice string) error {
	if !errors.Is(err, aep.ErrNotFound) {
		return err
	}
	return withAdvice(fmt.Errorf("there is no %s %q", kind, id), advice)
}
