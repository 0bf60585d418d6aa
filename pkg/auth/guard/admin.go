package guard

import (
	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth/role"
)

// Admin is someone who administers one tenant or more.
type Admin struct {
	role.Grants
	Author Author
}

// Admin admits the holder of ADMIN_TOKEN, and a person who is an admin of any tenant.
func (g *Guards) Admin(c *gin.Context) (Admin, error) {
	person, err := g.person(c)
	switch {
	case err != nil:
		return Admin{}, err
	case person != nil && person.Grants.Anywhere(role.Admin):
		return Admin{Grants: person.Grants, Author: person.Author}, nil
	case person != nil:
		return Admin{}, needsRole(role.Admin)
	case g.cfg.AdminToken == "" && g.cfg.OIDC.Issuer != "":
		return Admin{}, unauthorized("Sign in as an admin")
	}
	if err := checkToken(c, g.cfg.AdminToken, "ADMIN_TOKEN", "Admin API not configured", "Invalid admin token"); err != nil {
		return Admin{}, err
	}
	return Admin{Grants: role.Grants{Everywhere: role.Admin}, Author: adminTokenAuthor}, nil
}

// Check refuses a tenant that the admin does not administer.
func (a Admin) Check(tenant string) error {
	if !a.Administers(tenant) {
		return needsRole(role.Admin)
	}
	return nil
}

// Only lists the tenants that the admin administers, or is nil if that is all of them.
func (a Admin) Only() []string {
	if a.Everywhere == role.Admin {
		return nil
	}
	return append([]string{}, a.Tenants(role.Admin)...)
}
