package guard

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth/role"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
)

// Person is someone who is signed in, and has a role.
type Person struct {
	SignIn *settings.SignIn
	Grants role.Grants
	Author Author
}

// Owner is the account of whoever has opened the link that `aep dev` prints.
// It stands for the admin token, so its sessions end when that changes.
func (g *Guards) Owner() settings.Account {
	return settings.Account{Issuer: "aep dev", Subject: fmt.Sprintf("%x", sha256.Sum256([]byte(g.cfg.AdminToken)))}
}

func (g *Guards) isOwner(account settings.Account) bool {
	return g.cfg.OwnerCode != "" && account.Issuer == g.Owner().Issuer && account.Subject == g.Owner().Subject
}

// OwnerLink admits a request that has the code of that link.
func (g *Guards) OwnerLink(c *gin.Context) error {
	switch {
	case g.cfg.OwnerCode == "":
		return httpapi.Refusal(http.StatusNotFound, "This server prints no link to sign in with.")
	case !matches(Credential(c.Request.Header), g.cfg.OwnerCode):
		return unauthorized("This link is not the one that aep dev printed when it last started")
	}
	return nil
}

// Grants works out an account's roles from its groups and the member list, as they are now.
func (g *Guards) Grants(account settings.Account) (grants role.Grants) {
	if g.isOwner(account) {
		return role.Grants{Everywhere: role.Admin}
	}
	if account.Issuer != g.cfg.OIDC.Issuer {
		return grants
	}
	for _, given := range g.cfg.OIDC.GroupRoles {
		switch {
		case !slices.Contains(account.Groups, given.Group):
		case given.AllTenants:
			grants.Everywhere = max(grants.Everywhere, given.Role)
		default:
			grants.Add(given.Tenant, given.Role)
		}
	}
	for _, member := range g.keys.Memberships(account.Email) {
		grants.Add(member.Tenant, role.Parse(member.Role))
	}
	return grants
}

// SignIn returns the session whose cookie a request has, or nil.
func (g *Guards) SignIn(c *gin.Context) (*settings.SignIn, error) {
	cookie := g.Cookie(c, sessionCookie)
	if cookie == "" {
		return nil, nil
	}
	in, err := g.keys.LookupSignIn(cookie)
	if err != nil {
		return nil, httpapi.Unavailable("The database cannot be reached to check who is signed in.", err)
	}
	return in, nil
}

// person returns who is signed in, or nil. A key or token in the request takes the cookie's place, even a wrong one.
func (g *Guards) person(c *gin.Context) (*Person, error) {
	if Credential(c.Request.Header) != "" {
		return nil, nil
	}
	in, err := g.SignIn(c)
	if in == nil {
		return nil, err
	}
	p := &Person{SignIn: in, Grants: g.Grants(in.Account), Author: Author{Kind: "person", Name: cmp.Or(in.Email, in.Subject)}}
	if !p.Grants.Anywhere(role.Viewer) {
		return nil, nil
	}
	if g.isOwner(in.Account) {
		p.Author = ownerAuthor
	}
	return p, g.SameOrigin(c)
}

// SameOrigin refuses a change that another site's page has asked for. SameSite
// alone would let through a sibling domain, or another port of this machine.
func (g *Guards) SameOrigin(c *gin.Context) error {
	if g.origins.Check(c.Request) != nil {
		return httpapi.Refusal(http.StatusForbidden, "Only the dashboard's own pages can change something as the person who is signed in.")
	}
	return nil
}

// trustedOrigins takes the public URL's, since a proxy may have changed the Host header.
func trustedOrigins(publicURL string) *http.CrossOriginProtection {
	origins := http.NewCrossOriginProtection()
	if public, err := url.Parse(publicURL); err == nil && public.Host != "" {
		_ = origins.AddTrustedOrigin(public.Scheme + "://" + public.Host) // it has nothing but those two
	}
	return origins
}

func needsRole(least role.Role) error {
	return httpapi.Refusal(http.StatusForbidden, fmt.Sprintf("This takes the role %s in the tenant. Ask one of its admins.", least))
}
