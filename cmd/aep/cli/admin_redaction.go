package cli

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/redact"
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
	// StringSliceVar would drop an empty value, as from a variable that is not set, which the server refuses.
	list := func(values *[]string, name, usage string) {
		set.Flags().Func(name, usage, func(text string) error {
			*values = append(*values, strings.Split(text, ",")...)
			return nil
		})
	}
	list(&rules.Presets, "preset", "built-in rules by `name`; credentials is all of them")
	list(&rules.Fields, "field", "a field's `path`, such as payload.args.token; repeat for more")
	set.Flags().Func("pattern", "a `name=regex`; repeat for more", func(text string) error {
		name, regex, found := strings.Cut(text, "=")
		if !found {
			return errors.New("give a name, then =, then the expression")
		}
		rules.Patterns = append(rules.Patterns, redact.Pattern{Name: name, Regex: regex})
		return nil
	})
	cmd := parent("redaction", "Take secrets out of a project's events before they are stored",
		set,
		&cobra.Command{Use: "list", Short: "List the projects and tenants that have rules", Args: takes(), RunE: a.run(a.listRuleSets)},
		&cobra.Command{Use: "show PROJECT", Short: "Show a project's rules", Args: takes("project's id"), RunE: send(http.MethodGet, nil)},
		&cobra.Command{Use: "clear PROJECT", Short: "Remove a project's rules", Args: takes("project's id"), RunE: send(http.MethodPut, redact.Rules{})},
	)
	cmd.PersistentFlags().StringVar(&tenant, "tenant-id", "", "the `tenant`, which the project default needs")
	return cmd
}

func (a *app) listRuleSets(ctx context.Context, _ []string) error {
	type reply struct {
		RuleSets []struct {
			Project string       `json:"projectId"`
			Tenant  string       `json:"tenantId"`
			Rules   redact.Rules `json:"rules"`
		} `json:"ruleSets"`
	}
	return showReply(ctx, a, call{admin: true, path: "/admin/redaction"}, func(r reply) {
		table := a.out.Table("TENANT", "PROJECT", "PRESETS", "FIELDS", "PATTERNS")
		for _, set := range r.RuleSets {
			table.Row(plain(set.Tenant), plain(set.Project), plain(cmp.Or(strings.Join(set.Rules.Presets, ","), "-")),
				plain(strconv.Itoa(len(set.Rules.Fields))), plain(strconv.Itoa(len(set.Rules.Patterns))))
		}
		table.End()
		if len(r.RuleSets) == 0 {
			a.note("No project has rules, so nothing is redacted.")
		}
	})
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
