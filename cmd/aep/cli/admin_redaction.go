package cli

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/pkg/redact"
)

func (a *app) redactionCommand() *cobra.Command {
	var tenant string
	send := func(method string, body any) func(*cobra.Command, []string) error {
		return a.run(func(ctx context.Context, args []string) error {
			err := showReply(ctx, a, call{
				admin: true, method: method, path: projectsPath + "/" + url.PathEscape(args[0]) + "/redaction",
				query: url.Values{"tenant": {cmp.Or(tenant, a.tenant)}}, body: body,
			}, a.printRules)
			return unknownProject(err, args[0])
		})
	}
	var rules redact.Rules
	set := &cobra.Command{
		Use: "set PROJECT", Short: "Replace a project's rules", Args: takes("project's id"), RunE: send(http.MethodPut, &rules),
		Example: `  aep admin redaction set default --tenant-id acme --preset credentials --field 'ai.request.headers.*' --pattern 'ssn=\d{3}-\d\d-\d{4}'`,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if rules.Empty() {
				return usageError(cmd, errors.New("no flag gives a rule; to have none, use clear"))
			}
			return nil
		},
	}
	set.Flags().StringSliceVar(&rules.Presets, "preset", nil, "built-in rules by `name`; credentials is all of them")
	set.Flags().StringSliceVar(&rules.Fields, "field", nil, "a field's `path`, such as payload.args.token; repeat for more")
	set.Flags().Func("pattern", "a `name=regex`; repeat for more", func(text string) error {
		name, regex, found := strings.Cut(text, "=")
		if rules.Patterns = append(rules.Patterns, redact.Pattern{Name: name, Regex: regex}); !found {
			return errors.New("give a name, then =, then the expression")
		}
		return nil
	})
	cmd := parent("redaction", "Take secrets out of a project's events before they are stored",
		set,
		&cobra.Command{Use: "show PROJECT", Short: "Show a project's rules", Args: takes("project's id"), RunE: send(http.MethodGet, nil)},
		&cobra.Command{Use: "clear PROJECT", Short: "Remove a project's rules", Args: takes("project's id"), RunE: send(http.MethodPut, redact.Rules{})},
	)
	cmd.PersistentFlags().StringVar(&tenant, "tenant-id", "", "the `tenant`, which the project default needs")
	return cmd
}

func (a *app) printRules(rules redact.Rules) {
	if rules.Empty() {
		a.note("The project has no rules, so nothing is redacted.")
		return
	}
	table := a.out.Table("KIND", "RULE")
	for _, name := range rules.Presets {
		table.Row(plain("preset"), plain(name))
	}
	for _, path := range rules.Fields {
		table.Row(plain("field"), plain(path))
	}
	for _, p := range rules.Patterns {
		table.Row(plain("pattern"), plain(p.Name+"="+p.Regex))
	}
	table.End()
}
