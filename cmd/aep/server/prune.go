package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"text/tabwriter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/export"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis"
	"github.com/aep-pipeline/aep-pipeline/pkg/retention"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/retry"
)

// PruneOptions are the flags of `aep prune`.
type PruneOptions struct {
	retention.PruneOptions
	JSON, ExportFirst bool
}

// Prune runs once, and writes its summary to out. Finding another runner at work is no error.
func Prune(ctx context.Context, cfg config.Config, log *slog.Logger, o PruneOptions, out io.Writer) error {
	if cfg.DatabaseURL == "" || cfg.Redis.URL == "" && !o.DryRun {
		return errors.New("DATABASE_URL must be set, and REDIS_URL too except for --dry-run (`aep dev` prunes by itself)")
	}
	p := &process{cfg: cfg, log: log}
	defer p.close()
	var err error
	o.Archive, err = pruneArchive(cfg, o.ExportFirst)
	if err != nil {
		return err
	}
	if err := p.openStore(); err != nil {
		return err
	}
	if !o.DryRun {
		p.redis, err = redis.Open(cfg.Redis, log)
		if err != nil {
			return err
		}
	}
	// This also refuses a schema that a later release has changed.
	if err := p.store.Migrate(ctx); err != nil {
		return err
	}
	summary, err := p.remover().Prune(ctx, o.PruneOptions)
	if err != nil && summary.ProjectsScanned == 0 {
		return err
	}
	if o.JSON {
		return errors.Join(err, json.MarshalEncode(jsontext.NewEncoder(out, jsontext.WithIndent("  ")), summary))
	}
	_, writeErr := io.WriteString(out, describePrune(summary))
	return errors.Join(err, writeErr)
}

// pruneArchive is nil unless a flag or the settings ask for one.
func pruneArchive(cfg config.Config, asked bool) (*export.Archive, error) {
	if !asked && !cfg.Export.BeforePrune {
		return nil, nil
	}
	return export.Open(cfg.Export)
}

func describePrune(s retention.Summary) string {
	switch {
	case s.Skipped:
		return "Another aep prune is at work, so this one did nothing.\n"
	case len(s.Details) == 0:
		return "No project has a retention, so there is nothing to prune.\n"
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "PROJECT\tTENANT\tDAYS\tARRIVED BEFORE\tEVENTS")
	for _, d := range s.Details {
		_, _ = fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%d\n", d.Project, d.Tenant, d.RetentionDays, d.Cutoff, d.EventsDeleted)
	}
	_ = table.Flush()
	if s.DryRun {
		fmt.Fprintf(&text, "\nDry run. Events that would be deleted: %d.\n", s.EventsDeleted)
	} else {
		fmt.Fprintf(&text, "\nEvents deleted: %d. Sessions deleted: %d.\n", s.EventsDeleted, s.SessionsDeleted)
	}
	if s.ExportBeforePrune && !s.DryRun {
		var events, objects int64
		for _, d := range s.Details {
			events, objects = events+d.EventsExported, objects+int64(d.ObjectsWritten)
		}
		fmt.Fprintf(&text, "Events exported first: %d. Files written: %d. Projects whose export failed: %d.\n", events, objects, s.ExportFailures)
	}
	if n := len(s.OrphanTenants); n > 0 {
		fmt.Fprintf(&text, "Tenants with no retention for their events in the project default: %d. --json lists them.\n", n)
	}
	return text.String()
}

func (p *process) remover() retention.Remover {
	return retention.Remover{Store: p.store, Redis: p.redis, Log: p.log}
}

// pruneRegularly begins at once, since `aep dev` may never run for a whole interval.
func (p *process) pruneRegularly(ctx context.Context) error {
	prune := func() error {
		to, err := pruneArchive(p.cfg, false)
		if err != nil {
			return err
		}
		summary, err := p.remover().Prune(ctx, retention.PruneOptions{BuiltInDays: p.cfg.DevRetentionDays, Archive: to})
		if err != nil && ctx.Err() == nil {
			p.log.Warn("cannot prune", "error", err)
		} else if summary.EventsDeleted > 0 {
			p.log.Info("pruned", "events", summary.EventsDeleted, "sessions", summary.SessionsDeleted)
		}
		return nil
	}
	if err := prune(); err != nil {
		return err
	}
	return retry.Every(ctx, p.cfg.DevPruneInterval, prune)
}
