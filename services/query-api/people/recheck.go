package people

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/oauth2"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth"
	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/retry"
)

// looksPerInterval keeps a recheck from coming more than a tenth of the interval late.
const looksPerInterval = 10

type rechecker struct {
	provider *provider
	settings *settings.Store
	keys     *auth.Keyring
	log      *slog.Logger
}

// Recheck asks the provider about each session that has a refresh token, until ctx ends. So a person who
// loses their account or a group there loses it here. While the provider is down, sessions stay as they are.
func Recheck(ctx context.Context, cfg config.Config, db *store.Store, keys *auth.Keyring, log *slog.Logger) error {
	r := rechecker{&provider{cfg: cfg}, settings.New(db), keys, log}
	return retry.Every(ctx, cfg.OIDC.Recheck/looksPerInterval, func() error {
		for r.runOnce(ctx) {
		}
		return nil
	})
}

// runOnce reports whether a session was due.
func (r rechecker) runOnce(ctx context.Context) bool {
	// A pod that stops midway would lose a refresh token that the provider has just replaced.
	work, cancel := context.WithTimeout(context.WithoutCancel(ctx), providerTimeout+time.Second)
	defer cancel()
	o := r.provider.cfg.OIDC
	due, err := r.settings.ClaimSignIn(work, o.Issuer, o.Recheck)
	wasDue := err == nil
	if wasDue {
		err = r.recheck(work, due)
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		r.log.Warn("cannot ask the provider about a session, which stays as it is", "error", err)
	}
	return wasDue && ctx.Err() == nil
}

func (r rechecker) recheck(ctx context.Context, due settings.DueSignIn) error {
	refreshToken, err := r.keys.Open(due.SealedRefreshToken, due.ID.String())
	if err != nil {
		return err
	}
	c, err := r.provider.client(ctx)
	if err != nil {
		return err
	}
	token, err := c.oauth.TokenSource(ctx, &oauth2.Token{RefreshToken: refreshToken}).Token()
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.ErrorCode == "invalid_grant" {
		r.log.Info("signed out by the provider", "subject", due.Subject, "email", due.Email)
		return r.keys.SignOut(ctx, due.ID)
	} else if err != nil {
		return err
	}
	if token.RefreshToken != refreshToken {
		if err := r.settings.SetRefreshToken(ctx, due.ID, r.keys.Seal(token.RefreshToken, due.ID.String())); err != nil {
			return err
		}
	}
	id, err := c.idToken(ctx, token)
	if err != nil {
		return err
	}
	account, err := c.account(ctx, r.provider.cfg.OIDC, token, id, due.Subject)
	if err != nil || account.Email == due.Email && slices.Equal(account.Groups, due.Groups) {
		return err
	}
	return r.settings.SetAccount(ctx, due.ID, account)
}
