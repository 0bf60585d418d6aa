package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
)

func (a *app) emitCommand() *cobra.Command {
	var event aep.Event
	var payload, labels, secret string
	cmd := &cobra.Command{
		Use:     "emit --type TYPE --source SOURCE --session ID --trace ID",
		Short:   "Send one event",
		Example: `  aep emit --type task.created --source agent://me --session ses_1 --trace trc_1 --payload '{"task":"Say hello"}'`,
		Args:    takes(),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	choiceFlag(cmd, &event.Type, "type", aep.Types, "event type, such as task.created (required)")
	flags.StringVar(&event.Source, "source", "", "the `agent`, such as agent://planner (required)")
	flags.StringVar(&event.SessionID, "session", "", "session `id` (required)")
	flags.StringVar(&event.TraceID, "trace", "", "trace `id` (required)")
	flags.StringVar(&payload, "payload", "{}", "a `JSON` object")
	flags.StringVar(&labels, "labels", "", "a `JSON` object of strings")
	flags.StringVar(&event.ID, "id", "", "event `id` (default a new one)")
	flags.StringVar(&event.Time, "time", "", "`time` with a zone (default now)")
	choiceFlag(cmd, &event.Role, "role", aep.Roles, "orchestrator, subagent or standalone")
	flags.StringVar(&event.ParentSessionID, "parent", "", "`id` of the session that started this one")
	flags.StringVar(&event.CausationID, "cause", "", "`id` of the event that caused this one")
	flags.StringVar(&event.Subject, "subject", "", "`text` that says what the event is about")
	flags.StringVar(&event.IdempotencyKey, "idem", "", "idempotency `key`")
	secretFlag(cmd, &secret)

	cmd.RunE = a.run(func(ctx context.Context, _ []string) error {
		var missing []string
		for _, name := range []string{"type", "source", "session", "trace"} {
			if flags.Lookup(name).Value.String() == "" {
				missing = append(missing, "--"+name)
			}
		}
		if missing != nil {
			return usageError(cmd, fmt.Errorf("missing %s", strings.Join(missing, ", ")))
		}
		if err := completeEvent(&event, payload, labels); err != nil {
			return err
		}
		return a.emit(ctx, event, secret)
	})
	return cmd
}

func completeEvent(event *aep.Event, payload, labels string) error {
	event.Payload = jsontext.Value(payload)
	if !event.Payload.IsValid(eventjson.AsStored) || event.Payload.Kind() != '{' {
		return withAdvice(fmt.Errorf("--payload is not a JSON object: %s", aep.Echo(payload)), `Write it as in --payload '{"task":"Say hello"}'.`)
	}
	if labels != "" && json.Unmarshal([]byte(labels), &event.Labels) != nil {
		return withAdvice(fmt.Errorf("--labels is not a JSON object of strings: %s", aep.Echo(labels)), `Write it as in --labels '{"env":"prod"}'.`)
	}
	fresh, err := aep.NewEvent(event.Type, event.Source, event.SessionID, event.TraceID, nil)
	if err != nil {
		return err
	}
	event.SpecVersion, event.ID, event.Time = fresh.SpecVersion, cmp.Or(event.ID, fresh.ID), cmp.Or(event.Time, fresh.Time)
	return nil
}

func (a *app) emit(ctx context.Context, event aep.Event, secret string) error {
	client, err := a.writer(secret)
	if err != nil {
		return err
	}
	result, err := client.Emit(ctx, event)
	switch {
	case err != nil:
		return err
	case a.json:
		return a.out.JSON(result)
	case result.Duplicate:
		a.out.Printf("%s %s\n", terminal.Yellow.Of("duplicate"), result.ID)
	default:
		a.out.Printf("%s %s\n", terminal.Green.Of("accepted"), result.ID)
	}
	return nil
}
