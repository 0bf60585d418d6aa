package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/eventfile"
	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/payloadschema"
)

func (a *app) validateCommand() *cobra.Command {
	var schemaDir string
	cmd := &cobra.Command{
		Use:   "validate [FILE...]",
		Short: "Check files of events or traces, without a server",
		Long:  "Check files of events or traces as a server would. The exit code is 2 if any\nrecord is invalid.\n\n" + fileForms,
	}
	cmd.Flags().StringVar(&schemaDir, "schemas", "", "a `directory` of payload schemas, besides the built-in one")
	cmd.RunE = a.run(func(ctx context.Context, paths []string) error {
		in, err := findInputs(cmd, paths)
		if err != nil {
			return err
		}
		return a.validate(ctx, in, schemaDir)
	})
	return cmd
}

func (a *app) validate(ctx context.Context, in *inputs, schemaDir string) error {
	schemas, err := payloadschema.Load(schemaDir)
	if err != nil {
		return err
	}
	valid, scores, problems := 0, 0, &problemLog{out: a.out}
	if a.json {
		problems.out = a.log
	}
	if err := in.eachValid(ctx, problems, func(at place, item eventfile.Item) error {
		switch causes, _ := schemas.Check(item.PayloadSchema, item.Payload); {
		case len(causes) > 0:
			problems.add(at, causes...)
		case item.Score != nil:
			scores++
		case item.Export != nil:
			valid += item.Export.Items
		default:
			valid++
		}
		return nil
	}); err != nil {
		return err
	}

	summary := terminal.Count(valid, "valid event")
	if scores > 0 {
		summary += " and " + terminal.Count(scores, "score")
	}
	switch {
	case valid+scores+problems.count == 0:
		return errors.New("there are no events to check")
	case a.json:
		if err := a.out.JSON(map[string]any{"valid": valid, "scores": scores, "invalid": problems.count, "problems": problems.kept}); err != nil {
			return err
		}
	case problems.count > 0:
		a.out.Printf("%s, %s invalid.\n", summary, terminal.Number(problems.count))
	default:
		a.out.Printf("%s.\n", terminal.Green.Of(summary))
	}
	return problems.verdict()
}
