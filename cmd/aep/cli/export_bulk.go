package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/export"
)

// bulkExport is the flags of `aep export bulk`.
type bulkExport struct {
	config.Export
	runs   aep.Filter
	window aep.Window
	dryRun bool
}

func (a *app) bulkExportCommand() *cobra.Command {
	var b bulkExport
	cmd := &cobra.Command{
		Use:   "bulk",
		Short: "Archive whole tenants as JSONL, CSV or Parquet, in a directory or a bucket",
		Long: "Write the events and the scores of each tenant that you can read, or of the one that --tenant names.\n" +
			"It reads the database if DATABASE_URL is set and --server is not given, and otherwise\n" +
			"the server. Only the server waits for events that are accepted and not stored yet.\n`aep import` restores a JSONL file.",
		Example: "  aep export bulk --dir backup\n  aep export bulk --format parquet --sink s3 --bucket events --since 2026-06-01",
		Args:    takes(),
		RunE:    a.run(func(ctx context.Context, _ []string) error { return a.exportBulk(ctx, b) }),
	}
	flags := cmd.Flags()
	choiceFlag(cmd, &b.Sink, "sink", config.ExportSinks, "local or s3 (EXPORT_SINK; default local)")
	choiceFlag(cmd, &b.Format, "format", config.ExportFormats, "jsonl, csv or parquet (EXPORT_FORMAT; default jsonl)")
	choiceFlag(cmd, &b.Compression, "compression", config.ExportCompressions, "gzip, brotli or none (EXPORT_COMPRESSION; default gzip)")
	flags.StringVar(&b.Dir, "dir", "", "the `directory` of the local sink (EXPORT_OUT; default ./exports)")
	flags.StringVar(&b.Bucket, "bucket", "", "the S3 `bucket` (EXPORT_S3_BUCKET)")
	flags.StringVar(&b.Region, "region", "", "its `region` (EXPORT_S3_REGION, then AWS_REGION)")
	flags.StringVar(&b.Endpoint, "endpoint", "", "the `URL` of a store other than AWS (EXPORT_S3_ENDPOINT)")
	flags.StringVar(&b.Prefix, "prefix", "", "a `path` to put before every name (EXPORT_PREFIX)")
	flags.BoolVar(&b.AllTenants, "all-tenants", false, "fail unless every tenant can be read (EXPORT_ALL_TENANTS)")
	flags.BoolVar(&b.dryRun, "dry-run", false, "count the events, and write nothing")
	filterFlags(cmd, &b.runs)
	windowFlags(cmd, &b.window.Since, &b.window.Until)
	return cmd
}

// settings lays the flags over the variables.
func (b bulkExport) settings() (config.Export, error) {
	env, err := config.LoadExport(os.Getenv)
	c := config.Export{
		Sink: cmp.Or(b.Sink, env.Sink), Dir: cmp.Or(b.Dir, env.Dir), Prefix: cmp.Or(b.Prefix, env.Prefix),
		Bucket: cmp.Or(b.Bucket, env.Bucket), Region: cmp.Or(b.Region, env.Region), Endpoint: cmp.Or(b.Endpoint, env.Endpoint),
		Format: cmp.Or(b.Format, env.Format), Compression: cmp.Or(b.Compression, env.Compression), AllTenants: b.AllTenants || env.AllTenants,
	}
	switch {
	case err != nil:
	case b.Bucket != "" && c.Sink != "s3":
		err = errors.New("--bucket needs --sink s3")
	case b.Dir != "" && c.Sink != "local":
		err = errors.New("--dir needs --sink local")
	case !b.window.Until.IsZero() && !b.window.Since.Before(b.window.Until):
		err = errors.New("--since must be before --until")
	}
	return c, err
}

func (a *app) exportBulk(ctx context.Context, b bulkExport) error {
	if b.AllTenants && a.tenant != "" {
		return errors.New("give --tenant or --all-tenants, not both")
	}
	settings, err := b.settings()
	if err != nil {
		return err
	}
	out, err := export.Open(settings)
	if err != nil {
		return err
	}
	var source eventSource = serverSource{a}
	if url := os.Getenv("DATABASE_URL"); url != "" && a.server == "" {
		db, err := openDatabase(url)
		if err != nil {
			return err
		}
		defer db.Close()
		source = databaseSource{db}
	}
	tenants, err := source.tenants(ctx, settings.AllTenants && a.tenant == "")
	if err != nil {
		return err
	}
	if a.tenant != "" {
		if !slices.Contains(tenants, a.tenant) {
			return fmt.Errorf("there is no tenant %q that you can read", a.tenant)
		}
		tenants = []string{a.tenant}
	}

	summary := bulkSummary{DryRun: b.dryRun}
	var failures []error
	for _, tenant := range tenants {
		events := func(visit func([]byte) error) error { return source.each(ctx, tenant, b.runs, b.window, visit) }
		result := bulkResult{Object: export.Object{Tenant: tenant}}
		if b.dryRun {
			err = events(func([]byte) error { result.Events++; return nil })
		} else {
			result.Object, err = out.Save(ctx, tenant, events)
		}
		if err == nil && !b.dryRun {
			err = result.saveScores(ctx, out, func(visit func(*aep.Score) error) error {
				return source.eachScore(ctx, tenant, b.runs, b.window, visit)
			})
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			result.Error, failures = err.Error(), append(failures, fmt.Errorf("tenant %q: %w", tenant, err))
		}
		summary.add(result)
	}
	return errors.Join(append(failures, a.showBulk(summary))...)
}

type bulkResult struct {
	export.Object
	ScoresLocation string `json:"scores_location,omitzero"`
	Scores         int64  `json:"scores"`
	Error          string `json:"error,omitzero"`
}

func (r *bulkResult) saveScores(ctx context.Context, to *export.Archive, scores export.Scores) error {
	object, err := to.SaveScores(ctx, r.Tenant, scores)
	r.ScoresLocation, r.Scores = object.Location, object.Events
	return err
}

func (r *bulkResult) locations() []string {
	return slices.DeleteFunc([]string{r.Location, r.ScoresLocation}, func(location string) bool { return location == "" })
}

type bulkSummary struct {
	DryRun   bool         `json:"dryRun"`
	Events   int64        `json:"events_exported"`
	Scores   int64        `json:"scores_exported"`
	Objects  int          `json:"objects_written"`
	Failures int          `json:"export_failures"`
	Details  []bulkResult `json:"details"`
}

func (s *bulkSummary) add(r bulkResult) {
	s.Events, s.Details = s.Events+r.Events, append(s.Details, r)
	s.Scores, s.Objects = s.Scores+r.Scores, s.Objects+len(r.locations())
	if r.Error != "" {
		s.Failures++
	}
}

func (a *app) showBulk(s bulkSummary) error {
	if a.json {
		return a.out.JSON(s)
	}
	for _, r := range s.Details {
		for _, location := range r.locations() {
			a.out.Printf("%s\n", location)
		}
	}
	switch {
	case s.DryRun:
		a.note("Dry run: would export %s.", terminal.Count(s.Events, "event"))
	case s.Scores > 0:
		a.note("Exported %s and %s to %s.", terminal.Count(s.Events, "event"), terminal.Count(s.Scores, "score"), terminal.Count(s.Objects, "file"))
	case s.Objects > 0:
		a.note("Exported %s to %s.", terminal.Count(s.Events, "event"), terminal.Count(s.Objects, "file"))
	case s.Failures == 0:
		a.note("There are no events to export, so nothing was written.")
	}
	return nil
}
