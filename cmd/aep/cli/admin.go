package cli

import "github.com/spf13/cobra"

func (a *app) adminCommand() *cobra.Command {
	return parent("admin", "Manage API keys, projects, redaction, erasure and dead letters, with the admin token",
		a.keysCommand(),
		a.projectsCommand(),
		a.redactionCommand(),
		a.eraseCommand(),
		a.deadLettersCommand(),
	)
}
