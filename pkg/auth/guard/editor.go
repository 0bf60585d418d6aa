package guard

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth/role"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
)

// Editor is someone who may change one tenant's things.
type Editor struct {
	// Tenant is never record.AllTenants.
	Tenant string
	// Key is nil for the admin token and for a person.
	Key    *auth.Key
	Author Author
}

// Editor admits a key for its own tenant, and a person or the admin token for the one that the request names.
func (g *Guards) Editor(c *gin.Context) (Editor, error) {
	person, err := g.person(c)
	credential := Credential(c.Request.Header)
	switch {
	case err != nil:
		return Editor{}, err
	case person != nil:
		return editedTenant(c, person.Grants, person.Author)
	case matches(credential, g.cfg.AdminToken):
		return editedTenant(c, role.Grants{Everywhere: role.Admin}, adminTokenAuthor)
	}
	key, err := g.Writer(credential)
	if err != nil {
		return Editor{}, err
	}
	if !keyMayEdit(key) {
		return Editor{}, httpapi.NewError(http.StatusForbidden, "Insufficient scope — key requires 'read' and 'write' permission").With("granted", key.Scopes)
	}
	return Editor{Tenant: key.Tenant, Key: key, Author: KeyAuthor(key)}, nil
}

// MayEdit reports whether Guards.Editor would admit the reader for a tenant.
func (r Reader) MayEdit(tenant string) bool {
	if r.Key != nil {
		return r.Key.Tenant == tenant && keyMayEdit(r.Key)
	}
	return r.Person != nil && grantsMayEdit(r.Person.Grants, tenant)
}

// keyMayEdit asks for both scopes: a webhook would let a key that can only write read events.
func keyMayEdit(key *auth.Key) bool { return key.Can(auth.ScopeRead) && key.Can(auth.ScopeWrite) }

func grantsMayEdit(grants role.Grants, tenant string) bool { return grants.In(tenant) >= role.Editor }

// editedTenant is the one that the request names, or else the only one in which the caller has a role.
func editedTenant(c *gin.Context, grants role.Grants, author Author) (Editor, error) {
	tenant, own := httpapi.Query(c, "tenant"), grants.Tenants(role.Viewer)
	if tenant == "" && grants.Everywhere == role.None && len(own) == 1 {
		tenant = own[0]
	}
	switch {
	case tenant == "" || tenant == record.AllTenants:
		return Editor{}, httpapi.BadRequest("Add ?tenant= to say which tenant to change.")
	case !grantsMayEdit(grants, tenant):
		return Editor{}, needsRole(role.Editor)
	}
	return Editor{Tenant: tenant, Author: author}, nil
}
