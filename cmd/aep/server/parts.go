package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth/guard"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth/secrets"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/retry"
)

func (p *process) openParts() (err error) {
	usesKeys, usesLog := p.role.has(Ingest|Query), p.role.has(all)
	signsWebhooks := p.role.has(Consumer) && p.cfg.Webhooks.Enabled
	if err := errors.Join(
		required("KAFKA_BROKERS", len(p.cfg.Kafka.Brokers) > 0 || !usesLog),
		required("REDIS_URL", p.cfg.Redis.URL != ""),
		required("DATABASE_URL", p.cfg.DatabaseURL != ""),
		required("SECRETS_KEY", p.cfg.SecretsKey != "" || !usesKeys),
		required("SECRETS_KEY, or else WEBHOOKS_ENABLED=false,", p.cfg.SecretsKey != "" || usesKeys || !signsWebhooks),
	); err != nil {
		return err
	}
	if err := p.openStore(); err != nil {
		return err
	}
	p.redis, err = redis.Open(p.cfg.Redis, p.log)
	if err != nil {
		return err
	}
	if usesLog {
		p.eventLog, err = eventlog.Open(p.cfg.Kafka, p.log)
		if err != nil {
			return err
		}
	}
	if p.cfg.SecretsKey != "" {
		p.secrets, err = secrets.NewBox(p.cfg.SecretsKey, p.cfg.PreviousSecretsKey)
		if err != nil {
			return err
		}
	}
	if usesKeys {
		p.keys = auth.NewKeyring(settings.New(p.store), p.secrets, p.log)
		p.needStore = append(p.needStore, p.keys.Run)
	}
	p.guards = guard.New(p.keys, p.cfg)
	return nil
}

func (p *process) openStore() (err error) {
	p.store, err = store.Open(p.cfg.DatabaseURL)
	if err != nil {
		return err
	}
	p.store.Prices, err = usage.LoadPrices(p.cfg.PricesFile)
	if err != nil {
		return err
	}
	if p.role.has(Query) && p.cfg.DatabaseReadURL != "" {
		p.replica, err = store.Open(p.cfg.DatabaseReadURL)
		if err != nil {
			return fmt.Errorf("DATABASE_READ_URL is not valid; like it, %w", err)
		}
		if err := p.replica.UseObjects(p.cfg.Blocks); err != nil {
			return err
		}
	}
	return p.store.UseObjects(p.cfg.Blocks)
}

func (p *process) close() {
	if p.eventLog != nil {
		p.eventLog.Close()
	}
	if p.redis != nil {
		_ = p.redis.Close()
	}
	if p.replica != nil {
		p.replica.Close()
	}
	if p.store != nil {
		p.store.Close()
	}
}

func required(setting string, set bool) error {
	if set {
		return nil
	}
	return fmt.Errorf("%s must be set (`aep dev` needs no settings)", setting)
}

func prepareStore(ctx context.Context, st *store.Store, log *slog.Logger) error {
	return prepare(ctx, log, "migrate the database", st.Migrate, store.ErrSchemaTooNew)
}

func prepareLog(ctx context.Context, eventLog *eventlog.Log, log *slog.Logger) error {
	return prepare(ctx, log, "prepare the Kafka topic", eventLog.Prepare, eventlog.ErrUnfit)
}

func prepare(ctx context.Context, log *slog.Logger, doing string, step func(context.Context) error, fatal error) error {
	_, err := retry.Forever(ctx, log, doing, func() (any, error) {
		err := step(ctx)
		if err != nil && errors.Is(err, fatal) {
			err = retry.Stop(err)
		}
		return nil, err
	})
	return err
}
