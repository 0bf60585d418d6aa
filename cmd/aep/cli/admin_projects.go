package cli

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
)

const projectsPath = "/admin/projects"

type project struct {
	ID              string `json:"id"`
	Name            string `json:"name"`
	Tenant          string `json:"tenantId"`
	Tier            string `json:"tier"`
	EventQuota      *int   `json:"eventQuota"`
	RetentionDays   int    `json:"retentionDays"`
	EventsPerSecond *int   `json:"eventsPerSecond"`
	Usage           int    `json:"usage"`

	TenantRetentionDays map[string]int `json:"tenantRetentionDays"`
}

type projectReply struct {
	Project project `json:"project"`
}

func (a *app) projectsCommand() *cobra.Command {
	return parent("projects", "Create, list, change and delete projects, which set quotas and retention",
		a.createProjectCommand(),
		&cobra.Command{Use: "list", Short: "List projects and their usage, newest first", Args: takes(), RunE: a.run(a.listProjects)},
		&cobra.Command{
			Use: "show ID", Short: "Show one project", Args: takes("project's id"),
			RunE: a.run(func(ctx context.Context, args []string) error {
				return a.callProject(ctx, http.MethodGet, args[0], nil)
			}),
		},
		a.updateProjectCommand(),
		&cobra.Command{Use: "delete ID", Short: "Delete a project whose keys are revoked; its events stay", Args: takes("project's id"), RunE: a.run(a.deleteProject)},
	)
}

// projectFlags adds the flags that set fields. The map it returns has those that were given.
func projectFlags(cmd *cobra.Command) map[string]any {
	fields := map[string]any{}
	set := func(flag, field, usage string, parse func(string) (any, error)) {
		cmd.Flags().Func(flag, usage, func(text string) (err error) {
			fields[field], err = parse(text)
			return err
		})
	}
	limit := func(text string) (value any, err error) {
		text = strings.TrimSpace(text)
		if strings.EqualFold(text, "unlimited") {
			return value, nil
		}
		value, err = strconv.ParseUint(text, 10, 63)
		if err != nil {
			return nil, errors.New("give a whole number, or unlimited")
		}
		return value, nil
	}
	set("name", "name", "a `name` for lists", func(text string) (any, error) { return text, nil })
	set("tier", "tier", "take the limits of a `tier`: free, team or enterprise", func(text string) (any, error) { return strings.ToLower(text), nil })
	set("event-quota", "eventQuota", "the most `events` it may hold, or unlimited", limit)
	set("retention-days", "retentionDays", "prune events this many `days` after they arrive, or unlimited", limit)
	set("events-per-second", "eventsPerSecond", "the most new `events` a second, or unlimited", limit)
	return fields
}

func (a *app) createProjectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "create", Short: "Create a project, and print its id", Args: takes(), PreRunE: refuseEmpty("tenant-id"),
		Example: "  project=$(aep admin projects create --tenant-id acme --retention-days 30)\n" +
			"  aep admin keys create --tenant-id acme --project $project --label planner",
	}
	fields := projectFlags(cmd)
	tenant := cmd.Flags().String("tenant-id", "", "the project's `tenant` (default \"default\")")
	cmd.RunE = a.run(func(ctx context.Context, _ []string) error {
		fields["tenantId"] = cmp.Or(*tenant, a.tenant, "default")
		return showReply(ctx, a, call{admin: true, method: http.MethodPost, path: projectsPath, body: fields}, func(r projectReply) {
			a.note("Created a project for tenant %s. Its limits apply to keys created with --project and this id:", r.Project.Tenant)
			a.out.Printf("%s\n", bold(r.Project.ID))
		})
	})
	return cmd
}

func (a *app) updateProjectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "update ID", Short: "Change a project's name or limits", Args: takes("project's id"), PreRunE: refuseEmpty("tenant-id"),
		Example: "  aep admin projects update default --tenant-id acme --retention-days 30",
	}
	fields := projectFlags(cmd)
	tenant := cmd.Flags().String("tenant-id", "", "the `tenant` whose retention to set in the project default")
	cmd.RunE = a.run(func(ctx context.Context, args []string) error {
		if len(fields) == 0 {
			return usageError(cmd, errors.New("no flag says what to change"))
		}
		if args[0] == "default" {
			*tenant = cmp.Or(*tenant, a.tenant)
			if *tenant == "" {
				return usageError(cmd, errors.New("the project default has a retention for each tenant; name one with --tenant-id"))
			}
		}
		if *tenant != "" {
			fields["tenantId"] = *tenant
		}
		return a.callProject(ctx, http.MethodPatch, args[0], fields)
	})
	return cmd
}

func (a *app) deleteProject(ctx context.Context, args []string) error {
	request := call{admin: true, method: http.MethodDelete, path: projectsPath + "/" + url.PathEscape(args[0])}
	return unknownProject(showReply(ctx, a, request, func(struct{}) { a.out.Printf("Deleted project %s.\n", args[0]) }), args[0])
}

func (a *app) callProject(ctx context.Context, method, id string, body any) error {
	request := call{admin: true, method: method, path: projectsPath + "/" + url.PathEscape(id), body: body}
	return unknownProject(showReply(ctx, a, request, func(r projectReply) { a.printProjects(r.Project) }), id)
}

func unknownProject(err error, id string) error {
	return unknownID(err, "project", id, "`aep admin projects list` shows each project's id.")
}

func (a *app) listProjects(ctx context.Context, _ []string) error {
	type reply struct {
		Projects []project `json:"projects"`
	}
	return showReply(ctx, a, call{admin: true, path: projectsPath}, func(r reply) { a.printProjects(r.Projects...) })
}

func (a *app) printProjects(projects ...project) {
	limit := func(n *int) terminal.Span {
		if n == nil {
			return dim("unlimited")
		}
		return plain(strconv.Itoa(*n))
	}
	table := a.out.Table("ID", "TENANT", "TIER", "USAGE", "QUOTA", "PER SECOND", "RETENTION", "NAME")
	for _, p := range projects {
		retention := dim("unlimited")
		if p.RetentionDays > 0 {
			retention = plain(terminal.Count(p.RetentionDays, "day"))
		}
		table.Row(plain(p.ID), plain(p.Tenant), plain(cmp.Or(p.Tier, "-")), plain(strconv.Itoa(p.Usage)),
			limit(p.EventQuota), limit(p.EventsPerSecond), retention, plain(p.Name))
		for _, tenant := range slices.Sorted(maps.Keys(p.TenantRetentionDays)) {
			table.Row(plain(p.ID), plain(tenant), dim("-"), dim("-"), dim("-"), dim("-"), plain(terminal.Count(p.TenantRetentionDays[tenant], "day")), dim("-"))
		}
	}
	table.End()
}
