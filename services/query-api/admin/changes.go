package admin

import (
	"cmp"
	"context"
	"math"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth/guard"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

type changeJSON struct {
	At         string `json:"at"`
	TenantID   string `json:"tenantId"`
	Author     string `json:"author"`
	AuthorKind string `json:"authorKind"`
	Action     string `json:"action"`
	Subject    string `json:"subject"`
	Detail     string `json:"detail"`
}

func newChangeJSON(c settings.Change) changeJSON {
	return changeJSON{
		At: eventjson.Timestamp(c.At), TenantID: c.Tenant, Author: c.Author, AuthorKind: c.AuthorKind,
		Action: c.Action, Subject: c.Subject, Detail: c.Detail,
	}
}

func (s routes) listChanges(c *gin.Context, admin guard.Admin) error {
	p := &api.Params{Context: c}
	before, limit, tenant := cmp.Or(p.SeqCursor(api.ChangeList), math.MaxInt64), p.PageSize(), httpapi.Query(c, "tenant")
	if !api.IsName(tenant) {
		p.Refuse("tenant %s.", api.NameRule)
	}
	if p.Err != nil {
		return p.Err
	}
	tenants := admin.Only()
	if tenant != "" {
		if err := admin.Check(tenant); err != nil {
			return err
		}
		tenants = []string{tenant}
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), store.ReadTimeout)
	defer cancel()
	stored, err := s.settings.Changes(ctx, tenants, before, limit+1)
	if err != nil {
		return api.StoreFailure(err)
	}
	page, next := api.Page(stored, limit, func(last settings.Change) string { return api.ChangeList.SeqCursor(last.Seq) })
	return httpapi.JSON(c, http.StatusOK, gin.H{"changes": store.Column(page, newChangeJSON), "next_cursor": next})
}
