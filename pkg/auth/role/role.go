// Package role owns what a person may do in each tenant.
package role

import (
	"errors"
	"slices"
)

// Role includes those below it.
type Role int

// The roles.
const (
	None Role = iota
	Viewer
	Editor
	Admin
)

var names = []string{"none", "viewer", "editor", "admin"}

func (r Role) String() string { return names[r] }

// Parse returns the role of a name, or None.
func Parse(name string) Role { return max(None, Role(slices.Index(names, name))) }

// MarshalText writes the name.
func (r Role) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText refuses None, which is nobody's to give.
func (r *Role) UnmarshalText(name []byte) error {
	*r = Parse(string(name))
	if *r == None {
		return errors.New("a role is viewer, editor or admin")
	}
	return nil
}

// Grants are one caller's roles. The zero value has none.
type Grants struct {
	// Everywhere holds in every tenant, also in those to come.
	Everywhere Role
	byTenant   map[string]Role
}

// Add raises the role in one tenant.
func (g *Grants) Add(tenant string, r Role) {
	if g.byTenant == nil {
		g.byTenant = map[string]Role{}
	}
	g.byTenant[tenant] = max(g.byTenant[tenant], r)
}

// In is the role in a tenant.
func (g Grants) In(tenant string) Role { return max(g.Everywhere, g.byTenant[tenant]) }

// Administers reports whether the role in a tenant is Admin.
func (g Grants) Administers(tenant string) bool { return g.In(tenant) == Admin }

// Tenants lists, in order, the tenants that were added with a role of least or more.
func (g Grants) Tenants(least Role) []string {
	var tenants []string
	for tenant, r := range g.byTenant {
		if r >= least {
			tenants = append(tenants, tenant)
		}
	}
	slices.Sort(tenants)
	return tenants
}

// Anywhere reports whether some tenant has a role of least or more.
func (g Grants) Anywhere(least Role) bool { return g.Everywhere >= least || len(g.Tenants(least)) > 0 }
