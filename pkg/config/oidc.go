package config

import (
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth/role"
)

// OIDC says how people sign in. Without an Issuer they cannot.
type OIDC struct {
	Issuer, ClientID, ClientSecret string
	Scopes                         []string
	GroupsClaim                    string
	GroupRoles                     []GroupRole
	// OfflineAccess adds that scope if the provider lists it. Many give no refresh token without it.
	OfflineAccess bool
	// TrustEmail takes an address of which the provider does not say whether it is verified.
	TrustEmail bool
	SessionTTL time.Duration
	// Recheck is how often the provider is asked whether a person still has their account and groups.
	Recheck time.Duration
}

// GroupRole gives the people of one of the provider's groups a role in one tenant, or in all.
type GroupRole struct {
	Group      string    `json:"group"`
	Tenant     string    `json:"tenant"`
	AllTenants bool      `json:"allTenants"`
	Role       role.Role `json:"role"`
}

func loadOIDC(e *environment, publicURL string) OIDC {
	o := OIDC{
		Issuer:       read(e, "OIDC_ISSUER", "", parseIssuer),
		ClientID:     e.text("OIDC_CLIENT_ID", ""),
		ClientSecret: e.text("OIDC_CLIENT_SECRET", ""),
		Scopes:       splitList(e.text("OIDC_SCOPES", "openid email")),
		GroupsClaim:  e.text("OIDC_GROUPS_CLAIM", "groups"),
		GroupRoles:   read(e, "OIDC_GROUP_ROLES", nil, parseGroupRoles),
		TrustEmail:   e.boolean("OIDC_TRUST_EMAIL", false),
		SessionTTL:   e.duration("OIDC_SESSION_TTL", 12*time.Hour, time.Second),
		Recheck:      e.duration("OIDC_RECHECK_INTERVAL", 5*time.Minute, time.Second),

		OfflineAccess: e.boolean("OIDC_OFFLINE_ACCESS", true),
	}
	if o.Issuer == "" {
		if o.ClientID != "" && e.text("OIDC_ISSUER", "") == "" {
			e.refuse("OIDC_ISSUER", "must be set with OIDC_CLIENT_ID")
		}
		return o
	}
	if o.ClientID == "" {
		e.refuse("OIDC_CLIENT_ID", "must be set with OIDC_ISSUER")
	}
	if publicURL == "" {
		e.refuse("PUBLIC_URL", "must be set with OIDC_ISSUER, since the provider sends people back to it")
	}
	if !slices.Contains(o.Scopes, "openid") {
		e.refuse("OIDC_SCOPES", "must include openid")
	}
	return o
}

// parseIssuer keeps a slash at the end, because the provider's tokens must name the issuer exactly.
func parseIssuer(text string) (string, error) {
	if _, err := parseBaseURL(text); err != nil {
		return "", err
	}
	if issuer := webURL(text); issuer.Scheme != "https" && !IsLoopback(issuer.Hostname()) {
		return "", errors.New("must be an https URL, unless the provider is on this machine")
	}
	return text, nil
}

func parseGroupRoles(text string) ([]GroupRole, error) {
	var list []GroupRole
	err := json.Unmarshal([]byte(text), &list, json.RejectUnknownMembers(true))
	incomplete := func(g GroupRole) bool {
		return g.Group == "" || g.Role == role.None || g.AllTenants == (g.Tenant != "") || strings.ContainsFunc(g.Tenant, unicode.IsControl)
	}
	if err != nil || slices.ContainsFunc(list, incomplete) {
		return nil, errors.New(`must be a JSON list such as [{"group":"support","tenant":"acme","role":"viewer"},` +
			`{"group":"platform","allTenants":true,"role":"admin"}], with the roles viewer, editor and admin`)
	}
	return list, nil
}
