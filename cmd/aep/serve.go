package main

import (
	"context"
	"log/slog"
	"os"
	"runtime/pprof"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/lmittmann/tint"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/server"
	"github.com/aep-pipeline/aep-pipeline/pkg/config"
)

type serverFunc func(context.Context, config.Config, *slog.Logger) error

func addServerCommands(root *cobra.Command) {
	role := func(r server.Role) serverFunc {
		return func(ctx context.Context, cfg config.Config, log *slog.Logger) error {
			return server.Run(ctx, r, cfg, log)
		}
	}
	root.AddGroup(&cobra.Group{ID: "server", Title: "Server (set up by environment variables; see docs/configuration.md):"})
	root.AddCommand(
		devCommand(),
		serverCommand("ingest-api", "Take events from agents and write them to Kafka", role(server.Ingest)),
		serverCommand("consumer", "Store events from Kafka in Postgres", role(server.Consumer)),
		serverCommand("query-api", "Serve reads, live streams and the admin API", role(server.Query)),
		serverCommand("relay", "Carry envelopes between AgentPair agents", server.RunRelay),
		serverCommand("migrate", "Bring the schema up to date and create the topics, then exit", server.Migrate),
		pruneCommand(),
	)
}

func devCommand() *cobra.Command {
	var withRelay bool
	cmd := serverCommand("dev", "Run everything in one process, with Kafka, Redis and Postgres built in",
		func(ctx context.Context, cfg config.Config, log *slog.Logger) error {
			cfg.Relay.Enabled = withRelay
			return server.RunDev(ctx, cfg, log, os.Stdout)
		})
	cmd.Flags().BoolVar(&withRelay, "relay", false, "also run an AgentPair relay, on RELAY_PORT (3001)")
	return cmd
}

func pruneCommand() *cobra.Command {
	var options server.PruneOptions
	cmd := serverCommand("prune", "Delete the events that are past their project's retention, then exit",
		func(ctx context.Context, cfg config.Config, log *slog.Logger) error {
			return server.Prune(ctx, cfg, log, options, os.Stdout)
		})
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "count the events, and delete nothing")
	cmd.Flags().BoolVar(&options.ExportFirst, "export-before-prune", false, "archive events before deleting them, as EXPORT_* says (PRUNE_EXPORT_BEFORE_DELETE)")
	cmd.Flags().BoolVar(&options.JSON, "json", false, "print the summary as JSON")
	return cmd
}

func serverCommand(name, summary string, run serverFunc) *cobra.Command {
	return &cobra.Command{
		Use: name, Short: summary, GroupID: "server", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := config.Load(os.Getenv, name == "dev")
			if err != nil {
				return err
			}
			if cfg.CPUProfile != "" {
				stop, err := startProfile(cfg.CPUProfile)
				if err != nil {
					return err
				}
				defer stop()
			}
			log := newLogger(cfg)
			// Go then collects harder from nine tenths of a container's limit, where it would otherwise be killed with garbage to spare.
			if _, err := memlimit.Set(); err != nil {
				log.Debug("the container's memory limit could not be applied", "error", err)
			}
			return run(cmd.Context(), cfg, log)
		},
	}
}

func newLogger(cfg config.Config) *slog.Logger {
	if terminal := term.IsTerminal(int(os.Stderr.Fd())); cfg.LogPretty || cfg.Dev && terminal {
		return slog.New(tint.NewTextHandler(os.Stderr, &tint.Options{Level: cfg.LogLevel, TimeFormat: time.TimeOnly, NoColor: !terminal}))
	}
	return slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: cfg.LogLevel}))
}

func startProfile(path string) (stop func(), err error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return func() {
		pprof.StopCPUProfile()
		_ = file.Close()
	}, pprof.StartCPUProfile(file)
}
