// Command aep is AEP Pipeline: every server role, and the command line.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/cli"
	"github.com/aep-pipeline/aep-pipeline/pkg/config"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	os.Exit(cli.Execute(ctx, newRoot()))
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:     "aep",
		Short:   "A server and command line for the Agent Event Protocol",
		Version: config.Version,
		Example: `  aep dev        start a server, which prints an API key
  aep demo       play some agent runs into it
  aep sessions   list what it has stored`,
	}
	addServerCommands(root)
	cli.Register(root)
	return root
}
