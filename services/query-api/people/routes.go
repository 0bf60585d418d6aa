// Package people signs people in and out: through an OpenID Connect provider, or by the link that `aep dev` prints.
package people

import (
	"context"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

// ownerTTL is long, so that a bookmark of the dashboard goes on working from one `aep dev` to the next.
const ownerTTL = 30 * 24 * time.Hour

type routes struct {
	*api.Server
	provider *provider
}

// Register adds the routes.
func Register(r *httpapi.Router, server *api.Server) {
	s := routes{server, &provider{cfg: server.Config}}
	r.Handle(http.MethodGet, "/auth/sign-in", s.withProvider(s.begin))
	r.Handle(http.MethodGet, callbackPath, s.withProvider(s.finish))
	r.Handle(http.MethodPost, "/auth/owner", s.signInOwner)
	r.Handle(http.MethodPost, "/auth/sign-out", s.signOut)
}

func (s routes) signInOwner(c *gin.Context) error {
	if err := s.Guards.OwnerLink(c); err != nil {
		return err
	}
	if err := s.startSession(c, s.Guards.Owner(), "", ownerTTL); err != nil {
		return api.StoreFailure(err)
	}
	c.Status(http.StatusNoContent)
	return nil
}

// startSession ends the one that the browser had, which nobody could sign out of any more.
func (s routes) startSession(c *gin.Context, account settings.Account, refreshToken string, ttl time.Duration) error {
	if err := s.endSession(c); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), store.ReadTimeout)
	defer cancel()
	cookie, err := s.Keys.SignIn(ctx, account, refreshToken, ttl)
	if err == nil {
		s.Guards.SetSession(c, cookie, ttl)
	}
	return err
}

func (s routes) endSession(c *gin.Context) error {
	in, err := s.Guards.SignIn(c)
	if in == nil {
		return err
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), store.ReadTimeout)
	defer cancel()
	return s.Keys.SignOut(ctx, in.ID)
}

func (s routes) signOut(c *gin.Context) error {
	if err := s.Guards.SameOrigin(c); err != nil {
		return err
	}
	if err := s.endSession(c); err != nil {
		return api.StoreFailure(err)
	}
	s.Guards.SetSession(c, "", 0)
	c.Status(http.StatusNoContent)
	return nil
}
