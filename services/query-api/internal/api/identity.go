package api

import (
	"errors"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth/guard"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth/role"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
)

type identityJSON struct {
	Credential string      `json:"credential"`
	TenantID   *string     `json:"tenant_id"`
	Scopes     []string    `json:"scopes"`
	Person     *personJSON `json:"person,omitzero"`
	WaysIn     waysInJSON  `json:"ways_in,omitzero"`
}

type personJSON struct {
	Name       string           `json:"name"`
	Everywhere role.Role        `json:"role_in_all_tenants"`
	Tenants    []tenantRoleJSON `json:"tenants"`
}

type tenantRoleJSON struct {
	TenantID string    `json:"tenant_id"`
	Role     role.Role `json:"role"`
}

// waysInJSON lets the dashboard offer what this server has.
type waysInJSON struct {
	SignInURL string `json:"sign_in_url,omitzero"`
	OwnerLink bool   `json:"owner_link"`
}

// WhoAmI needs no database, so that signing in works during an outage.
func (s *Server) WhoAmI(c *gin.Context) error {
	c.Header("Cache-Control", "no-store")
	tokenIsSet := s.Config.DashboardToken != ""
	waysIn := waysInJSON{OwnerLink: s.Config.OwnerCode != ""}
	if s.Config.OIDC.Issuer != "" {
		waysIn.SignInURL = s.Config.PublicURL + "/auth/sign-in"
	}
	reader, err := s.Reader(c)
	if refusal, ok := errors.AsType[*httpapi.Error](err); ok && refusal.Status == http.StatusUnauthorized {
		return refusal.With("dashboard_token_set", tokenIsSet).With("ways_in", waysIn)
	} else if err != nil {
		return err
	}
	reply := identityJSON{Scopes: []string{auth.ScopeRead}, WaysIn: waysIn}
	switch {
	case reader.Key != nil:
		reply.Credential, reply.TenantID, reply.Scopes = "api_key", &reader.Tenant, reader.Key.Scopes
	case reader.Person != nil:
		reply.Credential, reply.Person = reader.Person.Author.Kind, newPersonJSON(reader.Person)
	case tokenIsSet:
		reply.Credential = "dashboard_token"
	default:
		reply.Credential = "none"
	}
	return httpapi.JSON(c, http.StatusOK, reply)
}

func newPersonJSON(p *guard.Person) *personJSON {
	person := &personJSON{Name: p.Author.Name, Everywhere: p.Grants.Everywhere}
	for _, tenant := range p.Grants.Tenants(role.Viewer) {
		person.Tenants = append(person.Tenants, tenantRoleJSON{tenant, p.Grants.In(tenant)})
	}
	return person
}
