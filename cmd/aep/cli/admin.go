package cli

import "github.com/spf13/cobra"

func (a *app) adminCommand() *cobra.Command {
	return parent("admin", "Manage API keys, projects, redaction, webhooks, erasure and dead letters, with the admin token",
		a.keysCommand(),
		a.projectsCommand(),
		a.redactionCommand(),
		a.adminWebhooksCommand(),
		a.eraseCommand(),
		a.deadLettersCommand(),
	)
}
