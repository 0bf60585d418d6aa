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
// A key needs both scopes: a webhook would let one that can only write read events.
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
	if !key.Can(auth.ScopeRead) {
		return Editor{}, httpapi.NewError(http.StatusForbidden, "Insufficient scope — key requires 'read' and 'write' permission").With("granted", key.Scopes)
	}
	return Editor{Tenant: key.Tenant, Key: key, Author: KeyAuthor(key)}, nil
}

// editedTenant is the one that the request names, or else the only one in which the caller has a role.
func editedTenant(c *gin.Context, grants role.Grants, author Author) (Editor, error) {
	tenant, own := httpapi.Query(c, "tenant"), grants.Tenants(role.Viewer)
	if tenant == "" && grants.Everywhere == role.None && len(own) == 1 {
		tenant = own[0]
	}
	switch {
	case tenant == "" || tenant == record.AllTenants:
		return Editor{}, httpapi.BadRequest("Add ?tenant= to say which tenant to change.")
	case grants.In(tenant) < role.Editor:
		return Editor{}, needsRole(role.Editor)
	}
	return Editor{Tenant: tenant, Author: author}, nil
}
