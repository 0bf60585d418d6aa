package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/instant"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// takes checks that a command has one argument for each name.
func takes(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return usageError(cmd, fmt.Errorf("the %s is missing", names[len(args)]))
		case len(args) > len(names):
			return usageError(cmd, fmt.Errorf("unexpected argument %q", args[len(names)]))
		case slices.Contains(args, ""): // as from a variable that is not set
			return usageError(cmd, fmt.Errorf("the %s is empty", names[slices.Index(args, "")]))
		}
		return nil
	}
}

// refuseEmpty is a PreRunE for flags whose default is freer than any value, so
// that a variable that is not set does not pass for a flag left out.
func refuseEmpty(names ...string) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		for _, name := range names {
			if flag := cmd.Flag(name); flag.Changed && isEmpty(flag.Value) {
				return usageError(cmd, fmt.Errorf("--%s is empty; give it a value, or leave it out", name))
			}
		}
		return nil
	}
}

func isEmpty(value pflag.Value) bool {
	if list, ok := value.(pflag.SliceValue); ok {
		return len(list.GetSlice()) == 0 || slices.Contains(list.GetSlice(), "")
	}
	return value.String() == ""
}

// parent returns a command that only holds others.
func parent(name, summary string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		// Unless it can run, cobra answers a mistyped subcommand with help and success.
		Use: name, Short: summary, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(children...)
	return cmd
}

// choice is a flag that takes one of a few words.
type choice[T ~string] struct {
	value   *T
	allowed []T
}

func choiceFlag[T ~string](cmd *cobra.Command, value *T, name string, allowed []T, usage string) {
	cmd.Flags().Var(choice[T]{value, allowed}, name, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words(allowed), cobra.ShellCompDirectiveNoFileComp))
}

func (c choice[T]) Set(text string) error {
	*c.value = T(strings.ToLower(strings.TrimSpace(text)))
	if !slices.Contains(c.allowed, *c.value) {
		return errors.New("choose from " + strings.Join(words(c.allowed), ", "))
	}
	return nil
}
func (c choice[T]) String() string { return string(*c.value) }
func (choice[T]) Type() string     { return "name" }

func words[T ~string](values []T) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	return texts
}

const (
	sinceUsage = "from this `time` on: 2026-06-05, 2026-06-05T12:00:00Z, or an age such as 90m or 7d"
	untilUsage = "before this `time`"
)

func windowFlags(cmd *cobra.Command, since, until *time.Time) {
	add := func(at *time.Time, name, usage string) {
		cmd.Flags().Func(name, usage, func(text string) (err error) {
			*at, err = instant.Parse(text, time.Now())
			return err
		})
	}
	add(since, "since", sinceUsage)
	add(until, "until", untilUsage)
}

func eventFilterFlags(cmd *cobra.Command, filter *aep.EventFilter) {
	choiceFlag(cmd, &filter.Type, "type", aep.Types, "only events of this type")
	choiceFlag(cmd, &filter.Role, "role", aep.Roles, "only events with this agent role")
	cmd.Flags().StringVar(&filter.Search, "q", "", "only events that contain this `text`")
	markFilters(cmd, "q")
}

// completeIDs offers an id from each of the most recent sessions.
func (a *app) completeIDs(id func(aep.Session) string) cobra.CompletionFunc {
	const recent = 100
	return func(cmd *cobra.Command, args []string, _ string) (ids []string, _ cobra.ShellCompDirective) {
		client, err := a.client(aep.WithRetry(aep.Retry{Attempts: 1}), aep.WithIdleTimeout(2*time.Second))
		if err != nil || len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		for session, err := range first(recent, client.Sessions(cmd.Context(), aep.ListFilter{PageSize: recent})) {
			// Shells expand what they are offered, so an id that needs quoting is left out.
			if id := id(session); err == nil && shellWord(id) == id && !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
		return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

func sessionID(s aep.Session) string { return s.ID }
func traceID(s aep.Session) string   { return s.TraceID }
