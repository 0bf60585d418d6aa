// Package cli owns the commands that people run against a server, and the flags,
// messages and exit codes that they share. Each command is a file, and a line in
// Register or in adminCommand.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// app is the global flags, and where a command prints.
type app struct {
	server, key, adminToken, tenant, timeout string
	json                                     bool

	// out is for the result. log is for everything else, so that out can be piped.
	out, log *terminal.Output
}

// Register adds the commands and their global flags to root.
func Register(root *cobra.Command) {
	a := &app{}
	group := func(id, title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: id, Title: title})
		for _, command := range commands {
			command.GroupID = id
			root.AddCommand(command)
		}
	}
	group("send", "Send events:",
		a.demoCommand(),
		a.emitCommand(),
		a.importCommand(),
		a.validateCommand(),
	)
	group("read", "Read them:",
		a.failuresCommand(),
		a.workflowsCommand(),
		a.usersCommand(),
		a.scoresCommand(),
		a.sessionsCommand(),
		a.sessionCommand(),
		a.workflowCommand(),
		a.conversationsCommand(),
		a.conversationCommand(),
		a.searchCommand(),
		a.explainCommand(),
		a.queryCommand(),
		a.diffCommand(),
		a.analyticsCommand(),
		a.tailCommand(),
		a.mcpCommand(),
		a.exportCommand(),
		a.regressionSetCommand(),
		a.auditCommand(),
		a.metricsCommand(),
	)
	group("manage", "Manage a server:",
		a.initCommand(),
		a.alertsCommand(),
		a.webhooksCommand(),
		a.adminCommand(),
	)
	group("negotiate", "Negotiate:", a.agentpairCommand())

	// Variables are read later, not given as defaults, which --help would print.
	flags := pflag.NewFlagSet("global", pflag.ContinueOnError)
	flags.StringVar(&a.server, "server", "", "the server's `URL` (AEP_SERVER; default "+aep.DefaultURL+")")
	flags.StringVar(&a.key, "key", "", "API `key`, or dashboard token for reads (AEP_API_KEY)")
	flags.StringVar(&a.adminToken, "admin-token", "", "`token` for init and admin (ADMIN_TOKEN)")
	flags.StringVar(&a.tenant, "tenant", "", "the `tenant` that a dashboard token reads")
	flags.StringVar(&a.timeout, "timeout", "", "`seconds` to wait for a silent server, or in an export for one that is behind; 0 for ever (AEP_TIMEOUT; default 30)")
	flags.BoolVar(&a.json, "json", false, "print JSON")
	root.PersistentFlags().AddFlagSet(flags)

	help := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = cmd.GroupID == "server" })
		help(cmd, args)
	})
	root.SetFlagErrorFunc(usageError)
}

// Execute runs root, prints any error, and returns the exit code.
func Execute(ctx context.Context, root *cobra.Command) int {
	root.SilenceUsage, root.SilenceErrors = true, true
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if exit, ok := errors.AsType[exitError](err); ok {
		return int(exit)
	}
	message := strings.ReplaceAll(err.Error(), "\n\t", "\n  ") // cobra indents its suggestions with tabs, which would be escaped
	_, _ = fmt.Fprintln(root.ErrOrStderr(), "aep:", terminal.SafeLines(strings.TrimSpace(message)))
	return 1
}

// action is a command's work. What it prints is flushed, and its error gets advice.
type action func(ctx context.Context, args []string) error

// run turns an action into a command's RunE. It says so if the server was behind for any answer.
func (a *app) run(do action) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("tenant") && a.tenant == "" {
			return errors.New("--tenant is empty; name a tenant, or leave the flag out to read all")
		}
		if err := refuseEmpty(filtersOf(cmd)...)(cmd, args); err != nil {
			return err
		}
		a.out, a.log = terminal.NewOutput(cmd.OutOrStdout()), terminal.NewOutput(cmd.ErrOrStderr())
		var behind atomic.Bool
		err := do(aep.OnLag(cmd.Context(), func() { behind.Store(true) }), args)
		err = cmp.Or(a.out.Flush(), err)
		if behind.Load() {
			a.note("The server is behind in storing events, so what it shows may be incomplete.")
		}
		_ = a.log.Flush()
		if err != nil && cmd.Context().Err() != nil {
			return errExitInterrupted
		}
		return a.advise(err)
	}
}

// note tells the person something on standard error, after what has been printed so far.
func (a *app) note(format string, args ...any) {
	_ = a.out.Flush()
	a.log.Printf(format+"\n", args...)
	_ = a.log.Flush()
}

func (a *app) serverURL() string {
	return cmp.Or(a.server, os.Getenv("AEP_SERVER"), os.Getenv("AEP_INGEST_URL"), aep.DefaultURL)
}

func (a *app) apiKey() string { return cmp.Or(a.key, os.Getenv("AEP_API_KEY")) }

// client returns a client with the API key, if there is one: `aep dev` reads without.
func (a *app) client(options ...aep.Option) (*aep.Client, error) {
	if a.tenant != "" {
		options = append([]aep.Option{aep.WithTenant(a.tenant)}, options...)
	}
	return a.connect(a.apiKey(), options)
}

func (a *app) connect(credential string, options []aep.Option) (*aep.Client, error) {
	timeout := cmp.Or(a.timeout, os.Getenv("AEP_TIMEOUT"), "30")
	seconds, err := strconv.ParseFloat(timeout, 64)
	if err != nil || seconds < 0 || math.IsNaN(seconds) {
		return nil, fmt.Errorf("--timeout or AEP_TIMEOUT is %q; give a number of seconds, or 0 to wait for ever", timeout)
	}
	return aep.NewClient(append([]aep.Option{
		aep.WithURL(a.serverURL()), aep.WithAPIKey(credential),
		aep.WithIdleTimeout(time.Duration(min(seconds, math.MaxInt32) * float64(time.Second))),
		aep.WithRetry(aep.Retry{Attempts: 3}), // someone is waiting
	}, options...)...)
}

// secretFlag adds --secret to a command that sends events.
func secretFlag(cmd *cobra.Command, secret *string) {
	cmd.Flags().StringVar(secret, "secret", "", "sign with the key's HMAC `secret` (AEP_HMAC_SECRET)")
}

// writer returns a client that can send events.
func (a *app) writer(secret string, options ...aep.Option) (*aep.Client, error) {
	if a.apiKey() == "" {
		return nil, withAdvice(errors.New("sending events needs an API key"), a.keyAdvice())
	}
	return a.client(append(options, aep.WithSecret(cmp.Or(secret, os.Getenv("AEP_HMAC_SECRET"))))...)
}

// adminClient returns a client with the admin token.
func (a *app) adminClient(options ...aep.Option) (*aep.Client, error) {
	token := cmp.Or(a.adminToken, os.Getenv("ADMIN_TOKEN"), os.Getenv("AEP_ADMIN_TOKEN"))
	if token == "" {
		return nil, withAdvice(errors.New("this needs the admin token"), adminAdvice)
	}
	return a.connect(token, options)
}
