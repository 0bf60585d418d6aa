package server

import (
	"context"
	"log/slog"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth/secrets"
	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
)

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
