package cli

import (
	"context"
	"fmt"
	"iter"
	"reflect"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// screenful is how many items a terminal gets unless it asks for more.
const screenful = 50

// limitFlag adds --limit. The function that it returns gives 0 for no limit, which is the default in a pipe and for JSON.
func (a *app) limitFlag(cmd *cobra.Command, onTerminal int) func() int {
	limit := cmd.Flags().Uint32("limit", 0, fmt.Sprintf("at most `N`, or 0 for all (default %d in a table on a terminal, otherwise all)", onTerminal))
	return func() int {
		if !cmd.Flags().Changed("limit") && a.out.IsTerminal() && !a.json {
			return onTerminal
		}
		return int(*limit)
	}
}

// list is a command that prints the items which pass a filter.
type list[T any] struct {
	// noun is what they are called, and the member of the JSON that holds them.
	noun     string
	headings []string
	items    func(*aep.Client, context.Context, aep.ListFilter) iter.Seq2[T, error]
	row      func(T) []terminal.Span
}

// bind gives a command the flags of every list, and its action.
func (l list[T]) bind(a *app, cmd *cobra.Command, filter *aep.ListFilter) *cobra.Command {
	filterFlags(cmd, &filter.Runs)
	windowFlags(cmd, &filter.Since, &filter.Until)
	limit := a.limitFlag(cmd, screenful)
	cmd.Args = takes()
	cmd.RunE = a.run(func(ctx context.Context, _ []string) error {
		return l.print(ctx, a, *filter, limit())
	})
	return cmd
}

func (l list[T]) print(ctx context.Context, a *app, filter aep.ListFilter, limit int) error {
	client, err := a.client()
	if err != nil {
		return err
	}
	if a.json {
		return printJSONList(a.out, `{"`+l.noun+`":`, first(limit, l.items(client, ctx, filter)))
	}
	table := a.out.Table(l.headings...)
	defer table.End()
	shown := 0
	for item, err := range l.items(client, ctx, filter) {
		if err != nil {
			return err
		}
		if shown == limit && limit > 0 {
			table.End()
			if a.out.IsTerminal() {
				a.note("There are more; --limit 0 lists them all.")
			}
			break
		}
		shown++
		table.Row(l.row(item)...)
	}
	filter.Sort = ""
	switch {
	case shown > 0:
	case reflect.ValueOf(filter).IsZero():
		a.note("No %s yet. `aep demo` plays some.", l.noun)
	default:
		a.note("No %s match.", l.noun)
	}
	return nil
}
