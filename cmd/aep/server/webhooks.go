package server

import (
	"github.com/aep-pipeline/aep-pipeline/pkg/auth/secrets"
	"github.com/aep-pipeline/aep-pipeline/pkg/webhook"
)

// addWebhooks asks for no SECRETS_KEY, since a consumer can store events without one.
func (p *process) addWebhooks() (err error) {
	options := webhook.Options{
		Config: p.cfg.Webhooks, Store: p.store, Guard: webhook.NewGuard(p.cfg.Webhooks.Allowed), Log: p.log, Metrics: p.metrics,
	}
	if p.cfg.SecretsKey != "" {
		if options.Secrets, err = secrets.NewBox(p.cfg.SecretsKey, p.cfg.PreviousSecretsKey); err != nil {
			return err
		}
	}
	dispatcher := webhook.NewDispatcher(options)
	p.needStore = append(p.needStore, dispatcher.Run, dispatcher.Sweep)
	return nil
}
