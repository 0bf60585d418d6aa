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

func (s routes) listChanges(c *gin.Context, admin guard.Admin) error {
	p := &api.Params{Context: c}
	before, limit, tenant := cmp.Or(p.SeqCursor(api.ChangeList), math.MaxInt64), p.Limit(50, api.MaxPageSize), httpapi.Query(c, "tenant")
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
	var next *string
	if len(stored) > limit {
		stored, next = stored[:limit], new(api.ChangeList.SeqCursor(stored[limit-1].Seq))
	}
	changes := make([]changeJSON, len(stored))
	for i, change := range stored {
		changes[i] = changeJSON{
			At: eventjson.Timestamp(change.At), TenantID: change.Tenant, Author: change.Author, AuthorKind: change.AuthorKind,
			Action: change.Action, Subject: change.Subject, Detail: change.Detail,
		}
	}
	return httpapi.JSON(c, http.StatusOK, gin.H{"changes": changes, "next_cursor": next})
}
