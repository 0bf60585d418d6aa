package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth/guard"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
)

type authorKey struct{}

// Edit puts a handler that changes one tenant's things behind the editor's guard.
func (s *Server) Edit(h func(*gin.Context, guard.Editor) error) httpapi.Handler {
	return func(c *gin.Context) error {
		editor, err := s.Guards.Editor(c)
		if err != nil {
			return err
		}
		if !IsName(editor.Tenant) {
			return httpapi.BadRequest("tenant " + NameRule + ".")
		}
		c.Header("Cache-Control", "no-store")
		c.Set(authorKey{}, editor.Author)
		err = h(c, editor)
		if errors.Is(err, settings.ErrKeyRevoked) { // this pod's copy of the keys is behind
			return httpapi.NewError(http.StatusUnauthorized, "API key has been revoked")
		}
		return err
	}
}

// Author is who made a request that is behind Edit, Manage or Admin.
func Author(c *gin.Context) guard.Author { return c.MustGet(authorKey{}).(guard.Author) }

// Change is what a request did to a setting. All of it is shown to the tenant's admins
// and kept for good, so it holds no secret and no text of an event.
type Change struct {
	Tenant string
	// Action is a noun and a verb, such as "key.revoked".
	Action string
	// Subject is the id of what was changed.
	Subject string
	// Detail is a few words for a person, and may be empty.
	Detail string
}

// LogChange records a change that has been made, with the request's Author. It does not fail, because the caller
// must still get its reply, which may hold a secret that is shown once. The process's log has the entry either way.
func (s *Server) LogChange(c *gin.Context, change Change) {
	author := Author(c)
	log := s.Log.With("action", change.Action, "subject", change.Subject, "tenant", change.Tenant, "author", author.Name)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.Request.Context()), store.ReadTimeout)
	defer cancel()
	err := settings.New(s.Store).LogChange(ctx, settings.Change{
		Tenant: change.Tenant, AuthorKind: author.Kind, Author: author.Name, Action: change.Action, Subject: change.Subject, Detail: change.Detail,
	})
	if err != nil {
		log.Error("setting changed, but not added to the log of changes", "error", err)
		return
	}
	log.Info("setting changed")
}
