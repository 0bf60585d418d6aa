package guard

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth"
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

// Editor admits a key for its own tenant, and the admin token for the one that the request names.
// A key needs both scopes: a webhook would let one that can only write read events.
func (g *Guards) Editor(c *gin.Context) (Editor, error) {
	credential := Credential(c.Request.Header)
	if matches(credential, g.cfg.AdminToken) {
		tenant := httpapi.Query(c, "tenant")
		if tenant == "" || tenant == record.AllTenants {
			return Editor{}, httpapi.BadRequest("Add ?tenant= to say which tenant to change.")
		}
		return Editor{Tenant: tenant, Author: adminTokenAuthor}, nil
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

// AdminAuthor names a caller whom Admin has admitted.
func (g *Guards) AdminAuthor() Author { return adminTokenAuthor }
