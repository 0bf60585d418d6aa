package server

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth/secrets"
	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
)

// reachTimeout lets parts that were started with the command come up. The migration itself may take any time.
const reachTimeout = 5 * time.Minute

// Migrate brings the schema up to date and, if brokers are set, creates and
// checks the topics. Every role does the same as it starts.
func Migrate(ctx context.Context, cfg config.Config, log *slog.Logger) error {
	if err := required("DATABASE_URL", cfg.DatabaseURL != ""); err != nil {
		return err
	}
	st, err := store.Open(cfg.DatabaseURL)
	if err != nil {
		return err
	}
	defer st.Close()
	if err := withinReachTimeout(ctx, func(ctx context.Context) error { return prepare(ctx, log, "reach the database", st.Ping, nil) }); err != nil {
		return err
	}
	if err := st.Migrate(ctx); err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	log.Info("the schema is up to date")
	if err := reseal(ctx, cfg, st, log); err != nil {
		return err
	}
	if len(cfg.Kafka.Brokers) == 0 {
		return nil
	}
	eventLog, err := eventlog.Open(cfg.Kafka, log)
	if err != nil {
		return err
	}
	defer eventLog.Close()
	if err := withinReachTimeout(ctx, func(ctx context.Context) error { return prepareLog(ctx, eventLog, log) }); err != nil {
		return err
	}
	log.Info("the topics are ready", "topic", cfg.Kafka.Topic)
	return nil
}

func withinReachTimeout(ctx context.Context, reach func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, reachTimeout, fmt.Errorf("gave up after %s; the log has the cause", reachTimeout))
	defer cancel()
	return reach(ctx)
}

// reseal ends a rotation of SECRETS_KEY. No role does this as it starts, since
// pods that have only the old key may still be running then.
func reseal(ctx context.Context, cfg config.Config, st *store.Store, log *slog.Logger) error {
	if cfg.PreviousSecretsKey == "" {
		return nil
	}
	if err := required("SECRETS_KEY", cfg.SecretsKey != ""); err != nil {
		return err
	}
	box, err := secrets.NewBox(cfg.SecretsKey, cfg.PreviousSecretsKey)
	if err != nil {
		return err
	}
	count, err := settings.New(st).Reseal(ctx, box.Reseal)
	if err != nil {
		return err
	}
	log.Info("every secret is sealed under SECRETS_KEY; SECRETS_KEY_PREVIOUS can go", "secrets", count)
	return nil
}
