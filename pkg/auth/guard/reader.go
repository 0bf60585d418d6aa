package guard

import (
	"cmp"
	"errors"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth/role"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
)

// Reader is someone who may read. For the dashboard token and for open reads, it has neither a Key nor a Person.
type Reader struct {
	// Tenant is the one tenant in view, or record.AllTenants.
	Tenant string
	Key    *auth.Key
	Person *Person
}

// MayReadAll reports whether the reader could choose any tenant.
func (r Reader) MayReadAll() bool {
	return r.Key == nil && (r.Person == nil || r.Person.Grants.Everywhere >= role.Viewer)
}

// Reader says what a request may read.
func (g *Guards) Reader(c *gin.Context) (Reader, error) {
	inHeader := Credential(c.Request.Header)
	credential := cmp.Or(inHeader, httpapi.Query(c, "token"))
	switch {
	case credential == "":
		return g.readerWithoutToken(c)
	case matches(credential, g.cfg.DashboardToken):
		return inView(c, Reader{})
	case inHeader == "":
		return Reader{}, mayNotRead("unknown", "?token= takes only the dashboard token. "+readHint)
	}
	key, err := g.keys.Lookup(inHeader)
	switch {
	case errors.Is(err, auth.ErrUnknownKey):
		return Reader{}, mayNotRead("unknown", readHint)
	case errors.Is(err, auth.ErrRevokedKey):
		return Reader{}, mayNotRead("revoked", "This key has been revoked. "+readHint)
	case err != nil:
		return Reader{}, keysUnavailable(err)
	case !key.Can(auth.ScopeRead):
		return Reader{}, mayNotRead("no_read_scope", "This key lacks the read scope. "+readHint)
	}
	return Reader{Tenant: key.Tenant, Key: key}, nil
}

func (g *Guards) readerWithoutToken(c *gin.Context) (Reader, error) {
	isOpen := g.open(c, g.cfg.DashboardToken) && g.cfg.OIDC.Issuer == ""
	person, err := g.person(c)
	switch {
	case person == nil && isOpen:
		return inView(c, Reader{})
	case err != nil:
		return Reader{}, err
	case person == nil:
		return Reader{}, mayNotRead("missing", readHint)
	}
	return inView(c, Reader{Person: person})
}

const readHint = "Send a live key with the read scope, or the dashboard token, as 'Authorization: Bearer <value>'."

func mayNotRead(reason, hint string) error {
	return unauthorized("Authentication required").With("reason", reason).With("hint", hint)
}

// inView gives a reader the tenant that the request names. If it names none, that is all of them, or else the first of a person's.
func inView(c *gin.Context, r Reader) (Reader, error) {
	_, named := c.GetQuery("tenant")
	r.Tenant = httpapi.Query(c, "tenant")
	switch {
	case !named && r.MayReadAll():
		r.Tenant = record.AllTenants
	case !named:
		r.Tenant = r.Person.Grants.Tenants(role.Viewer)[0]
	case r.Tenant == "" || r.Tenant == record.AllTenants:
		return Reader{}, httpapi.BadRequest("tenant must name a tenant. Leave it out to read all tenants.")
	case !r.MayReadAll() && r.Person.Grants.In(r.Tenant) < role.Viewer:
		return Reader{}, needsRole(role.Viewer)
	}
	return r, nil
}

// Watch reports whether a reader may still read its tenant, and gives a channel that closes when that may have changed.
// A session that expires closes no channel.
func (g *Guards) Watch(r Reader) (allowed bool, changed <-chan struct{}) {
	switch {
	case r.Key != nil:
		return g.keys.Watch(r.Key)
	case r.Person != nil:
		in, changed := g.keys.WatchSignIn(r.Person.SignIn.Hash)
		// No member or group has record.AllTenants for its tenant, so only a role everywhere passes for it.
		return in != nil && g.Grants(in.Account).In(r.Tenant) >= role.Viewer, changed
	}
	return true, nil
}
