package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/search"
)

func (a *app) tailCommand() *cobra.Command {
	var filter aep.StreamFilter
	var types []string
	var source, text string
	cmd := &cobra.Command{
		Use:     "tail",
		Short:   "Follow events as they are stored",
		Example: "  aep tail --type task.failed,error.raised\n  aep tail --trace trc_1 --json | jq .payload",
		Args:    takes(),
	}
	flags := cmd.Flags()
	flags.StringVar(&filter.SessionID, "session", "", "only this session `id`")
	flags.StringVar(&filter.TraceID, "trace", "", "only this trace `id`")
	flags.StringSliceVar(&types, "type", nil, "only these `types`, with commas between")
	flags.StringVar(&source, "source", "", "only this `agent`, such as agent://planner")
	flags.StringVar(&text, "q", "", "only events that contain this `text`")
	markFilters(cmd, "session", "trace", "type", "source", "q")
	_ = cmd.RegisterFlagCompletionFunc("type", cobra.FixedCompletions(words(aep.Types), cobra.ShellCompDirectiveNoFileComp))
	_ = cmd.RegisterFlagCompletionFunc("session", a.completeIDs(sessionID))
	_ = cmd.RegisterFlagCompletionFunc("trace", a.completeIDs(traceID))

	cmd.RunE = a.run(func(ctx context.Context, _ []string) error {
		filter.Types = make([]aep.Type, len(types))
		for i, name := range types {
			if err := (choice[aep.Type]{&filter.Types[i], aep.Types}).Set(name); err != nil {
				return fmt.Errorf("there is no event type %q: %w", name, err)
			}
		}
		query := search.New(text)
		return a.tail(ctx, filter, func(event aep.StoredEvent) bool {
			return (source == "" || event.Source == source) && (text == "" || query.Match(event.JSON))
		})
	})
	return cmd
}

func (a *app) tail(ctx context.Context, filter aep.StreamFilter, wanted func(aep.StoredEvent) bool) error {
	client, err := a.client()
	if err != nil {
		return err
	}
	for frame, err := range client.Stream(ctx, filter) {
		if ctx.Err() != nil {
			break // Ctrl-C is how this command ends
		} else if err != nil {
			return err
		}
		switch frame.Kind {
		case aep.FrameConnected:
			a.note("%s", dim("Connected. Waiting for events; Ctrl-C stops."))
		case aep.FrameDisconnected:
			a.note("Lost the connection (%s). Reconnecting.", frame.Reason)
		case aep.FrameGap:
			a.note("Some events may be missing here (%s). `aep session ID` has them all.", frame.Reason)
		case aep.FrameRejection:
			a.note("The server refused an event (%s).", frame.Reason)
		case aep.FrameEvent:
			if !wanted(frame.Event) {
				continue
			}
			if !a.json {
				a.printLive(frame.Event.Event)
			} else if err := a.out.JSONLine(frame.Event); err != nil {
				return err
			}
			if err := a.out.Flush(); err != nil {
				return err
			}
		}
	}
	return nil
}
