package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/agent"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/message"
)

func (a *app) agentpairCommand() *cobra.Command {
	var flags agentpair.Flags
	command := func(use, summary string, args cobra.PositionalArgs, do func(context.Context, *agentpair.Commands, []string) error) *cobra.Command {
		return &cobra.Command{
			Use: use, Short: summary, Args: args, PreRunE: refuseEmpty("data-dir", "relay"),
			RunE: a.run(func(ctx context.Context, args []string) error {
				commands, err := a.agentpairCommands(flags)
				if err != nil {
					return err
				}
				return cmp.Or(do(ctx, commands, args), commands.Close())
			}),
		}
	}

	root := command("agentpair", "Let a model negotiate with another person's (MCP on standard input and output)", cobra.NoArgs,
		func(ctx context.Context, c *agentpair.Commands, _ []string) error { return c.ServeMCP(ctx) })
	root.Example = `  aep agentpair init --relay URL   make an agent, once
  aep agentpair unlock             run it, and leave this open
  aep agentpair                    the command to give your MCP host
  aep agentpair approve            answer what waits for you`
	root.PersistentFlags().StringVar(&flags.DataDir, "data-dir", "", "the agent's `directory` (AGENTPAIR_DATA_DIR; default ~/.agentpair)")
	root.PersistentFlags().StringVar(&flags.RelayURL, "relay", "", "the relay's `URL`, which is remembered (AGENTPAIR_RELAY_URL; at first "+agent.DefaultRelayURL+")")

	var noPassphrase bool
	initialize := command("init", "Make an agent, and choose its passphrase", takes(),
		func(ctx context.Context, c *agentpair.Commands, _ []string) error { return c.Init(ctx, !noPassphrase) })
	initialize.Flags().BoolVar(&noPassphrase, "no-passphrase", false, "leave the key and the approval codes open to any program that runs as you")

	var options agentpair.ApproveOptions
	approve := command("approve [ID]", "See each request that waits for you, and say yes or no", cobra.MaximumNArgs(1),
		func(ctx context.Context, c *agentpair.Commands, args []string) error {
			options.ID = cmp.Or(args...)
			return c.Approve(ctx, options)
		})
	approve.Flags().BoolVar(&options.Code, "code", false, "after a yes, only print the code for the tool human_approve")
	approve.Flags().StringSliceVar(&options.Profiles, "profiles", []string{message.Core, message.Negotiation, message.Testing}, "the `profiles` to offer in a pairing")

	root.AddCommand(
		initialize,
		command("unlock", "Run the agent in this terminal, until Ctrl-C", takes(),
			func(ctx context.Context, c *agentpair.Commands, _ []string) error { return c.Unlock(ctx) }),
		approve,
		command("status", "List bonds, sessions and what is waiting", takes(),
			func(ctx context.Context, c *agentpair.Commands, _ []string) error { return c.Status(ctx, a.json) }),
		command("artifact HASH", "Print a deliverable", takes("hash"),
			func(ctx context.Context, c *agentpair.Commands, args []string) error { return c.Artifact(ctx, args[0]) }),
		command("revoke PEER", "End a bond, with its unfinished sessions", takes("peer"),
			func(ctx context.Context, c *agentpair.Commands, args []string) error { return c.Revoke(ctx, args[0]) }),
	)
	return root
}

// agentpairCommands has the agent report only if there is a key.
func (a *app) agentpairCommands(flags agentpair.Flags) (commands *agentpair.Commands, err error) {
	var reportTo *aep.Client
	if a.apiKey() != "" {
		if reportTo, err = a.writer(""); err != nil {
			return nil, err
		}
	}
	return agentpair.New(flags, reportTo, a.out, a.log)
}
