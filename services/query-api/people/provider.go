package people

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth"
	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

const providerTimeout = 10 * time.Second

// provider is looked up when it is first needed, so that a pod starts and serves keys while it is down.
type provider struct {
	cfg   config.Config
	found atomic.Pointer[client]
}

type client struct {
	*oidc.Provider
	oauth oauth2.Config
}

func (p *provider) client(ctx context.Context) (*client, error) {
	if found := p.found.Load(); found != nil {
		return found, nil
	}
	o := p.cfg.OIDC
	// The library fetches signing keys with this client, and with no deadline of its own.
	discovered, err := oidc.NewProvider(oidc.ClientContext(ctx, &http.Client{Timeout: providerTimeout}), o.Issuer)
	if err != nil {
		return nil, fmt.Errorf("look up OIDC_ISSUER: %w", err)
	}
	// Left to guess, the library repeats a refused request in another style, and loses the first answer.
	endpoint := discovered.Endpoint()
	endpoint.AuthStyle = oauth2.AuthStyleInHeader
	if o.ClientSecret == "" {
		endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	found := &client{discovered, oauth2.Config{
		ClientID: o.ClientID, ClientSecret: o.ClientSecret, Endpoint: endpoint, RedirectURL: p.cfg.PublicURL + callbackPath, Scopes: scopes(o, discovered),
	}}
	p.found.Store(found)
	return found, nil
}

// scopes adds offline_access, for the refresh token that Recheck needs, only where it is listed: a provider may refuse a scope that it does not know.
func scopes(o config.OIDC, discovered *oidc.Provider) []string {
	var listed struct {
		Scopes []string `json:"scopes_supported"`
	}
	_ = discovered.Claims(&listed) // a list that cannot be read has no scopes
	if o.OfflineAccess && slices.Contains(listed.Scopes, oidc.ScopeOfflineAccess) && !slices.Contains(o.Scopes, oidc.ScopeOfflineAccess) {
		return slices.Concat(o.Scopes, []string{oidc.ScopeOfflineAccess})
	}
	return o.Scopes
}

// exchange learns whom a code stands for. The refresh token is "" if the provider gives none.
func (p *provider) exchange(ctx context.Context, code string, a attempt) (account settings.Account, refreshToken string, err error) {
	c, err := p.client(ctx)
	if err != nil {
		return account, "", err
	}
	token, err := c.oauth.Exchange(ctx, code, oauth2.VerifierOption(a.Verifier))
	if err != nil {
		return account, "", fmt.Errorf("exchange the code: %w", err)
	}
	id, err := c.idToken(ctx, token)
	switch {
	case err != nil:
		return account, "", err
	case id == nil || id.Nonce != a.Nonce || id.Subject == "" || !api.IsName(id.Subject):
		return account, "", errors.New("the provider gave no ID token with a subject and this attempt's nonce")
	}
	account, err = c.account(ctx, p.cfg.OIDC, token, id, id.Subject)
	return account, token.RefreshToken, err
}

// idToken verifies the one that came with a token. It is nil if none did.
func (c *client) idToken(ctx context.Context, token *oauth2.Token) (*oidc.IDToken, error) {
	raw, _ := token.Extra("id_token").(string)
	if raw == "" {
		return nil, nil
	}
	return c.Verifier(&oidc.Config{ClientID: c.oauth.ClientID}).Verify(ctx, raw)
}

// account reads the ID token, which may be nil, and asks the user info endpoint for what that lacks.
// The standard lets a provider give an address and groups in either.
func (c *client) account(ctx context.Context, o config.OIDC, token *oauth2.Token, id *oidc.IDToken, subject string) (settings.Account, error) {
	var inToken, inUserInfo claims
	if id != nil {
		if err := inToken.read(id.Claims, subject); err != nil {
			return settings.Account{}, err
		}
	}
	lacksGroups := len(o.GroupRoles) > 0 && inToken[o.GroupsClaim] == nil
	if c.UserInfoEndpoint() != "" && (inToken.email(o) == "" || lacksGroups) {
		info, err := c.UserInfo(ctx, oauth2.StaticTokenSource(token))
		if err == nil {
			err = inUserInfo.read(info.Claims, subject)
		}
		if err != nil {
			return settings.Account{}, fmt.Errorf("ask for user info: %w", err)
		}
	}
	account := settings.Account{Issuer: o.Issuer, Subject: subject, Email: inToken.email(o), Groups: inToken.groups(o)}
	if account.Email == "" {
		account.Email = inUserInfo.email(o)
	}
	if lacksGroups {
		account.Groups = inUserInfo.groups(o)
	}
	return account, nil
}

type claims map[string]any

func (c *claims) read(decode func(any) error, subject string) error {
	if err := decode(c); err != nil {
		return err
	}
	if (*c)["sub"] != subject {
		return errors.New("the provider answered about another subject")
	}
	return nil
}

// email is "" unless the provider vouches for it: at many, anyone can type in any address. Cognito sends "true" as text.
func (c claims) email(o config.OIDC) string {
	email, _ := c["email"].(string)
	verified := c["email_verified"]
	if api.IsName(email) && (verified == true || verified == "true" || verified == nil && o.TrustEmail) {
		return auth.FoldEmail(email)
	}
	return ""
}

// groups keeps those that give a role, since a person can be in hundreds. A single one may come as text.
func (c claims) groups(o config.OIDC) (groups []string) {
	claimed, isList := c[o.GroupsClaim].([]any)
	if !isList {
		claimed = []any{c[o.GroupsClaim]}
	}
	for _, given := range o.GroupRoles {
		if slices.Contains(claimed, any(given.Group)) && !slices.Contains(groups, given.Group) {
			groups = append(groups, given.Group)
		}
	}
	return groups
}
