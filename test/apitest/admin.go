package apitest

import (
	"maps"
	"net/http"
	"testing"
)

// NewProject creates a project from fields of POST /admin/projects, and returns a key in it and its path.
// Without a tenantId it gets a new tenant.
func (s *Server) NewProject(t testing.TB, fields Object) (key Key, path string) {
	t.Helper()
	request := Object{"tenantId": Unique("tenant")}
	maps.Copy(request, fields)
	id := s.Admin(t).Post("/admin/projects", request).Expect(http.StatusCreated).Text("project.id")
	return s.NewKey(t, Object{"tenantId": request["tenantId"], "projectId": id}), "/admin/projects/" + id
}

// Erase asks for an erasure, and returns it once it is done.
func (s *Server) Erase(t testing.TB, request Object) Reply {
	t.Helper()
	return s.AwaitErasure(t, s.BeginErasure(t, request))
}

// BeginErasure asks for an erasure, and returns the path that shows it.
func (s *Server) BeginErasure(t testing.TB, request Object) (path string) {
	t.Helper()
	return "/admin/erasures/" + s.Admin(t).Post("/admin/erasures", request).Text("erasure.id")
}

// AwaitErasure returns an erasure once it is done.
func (s *Server) AwaitErasure(t testing.TB, path string) Reply {
	t.Helper()
	return s.Admin(t).ReadUntil(path, func(r Reply) bool { return r.Text("erasure.status") == "done" })
}

// Key is a client with an API key.
type Key struct {
	Client
	Tenant, ID, Raw string
}

// NewTenant returns a key that reads and writes a tenant which no other test knows.
func (s *Server) NewTenant(t testing.TB) Key {
	t.Helper()
	return s.NewKey(t, Object{})
}

// NewKey creates a key from fields of POST /admin/keys. Without a tenantId it gets a new tenant.
func (s *Server) NewKey(t testing.TB, fields Object) Key {
	t.Helper()
	request := Object{"tenantId": Unique("tenant")}
	maps.Copy(request, fields)
	created := s.Admin(t).Post("/admin/keys", request).Expect(http.StatusCreated)
	raw := created.Text("key")
	return Key{Client: s.Client(t, raw), Tenant: created.Text("tenantId"), ID: created.Text("id"), Raw: raw}
}
