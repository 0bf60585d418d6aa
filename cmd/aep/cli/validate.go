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
		Short: "Check files of events, without a server",
		Long:  "Check files of events as a server would. The exit code is 2 if any is invalid.\n\n" + fileForms,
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
	valid, problems := 0, &problemLog{out: a.out}
	if a.json {
		problems.out = a.log
	}
	if err := in.eachValid(ctx, problems, func(at place, item eventfile.Item) error {
		if causes, _ := schemas.Check(item.PayloadSchema, item.Payload); len(causes) > 0 {
			problems.add(at, causes...)
		} else {
			valid++
		}
		return nil
	}); err != nil {
		return err
	}

	switch {
	case valid+problems.count == 0:
		return errors.New("there are no events to check")
	case a.json:
		if err := a.out.JSON(map[string]any{"valid": valid, "invalid": problems.count, "problems": problems.kept}); err != nil {
			return err
		}
	case problems.count > 0:
		a.out.Printf("%s, %s invalid.\n", terminal.Count(valid, "valid event"), terminal.Number(problems.count))
	default:
		a.out.Printf("%s.\n", terminal.Green.Of(terminal.Count(valid, "valid event")))
	}
	return problems.verdict()
}
