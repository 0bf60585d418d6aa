package admin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"

	"github.com/gin-gonic/gin"
	"github.com/google/uuid"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth/guard"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth/role"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

type memberJSON struct {
	ID       uuid.UUID `json:"id"`
	TenantID string    `json:"tenantId"`
	Email    string    `json:"email"`
	Role     string    `json:"role"`
	AddedAt  string    `json:"addedAt"`
}

func newMemberJSON(m settings.Member) memberJSON {
	return memberJSON{ID: m.ID, TenantID: m.Tenant, Email: m.Email, Role: m.Role, AddedAt: eventjson.Timestamp(m.AddedAt)}
}

type groupJSON struct {
	Group    string    `json:"group"`
	TenantID *string   `json:"tenantId"`
	Role     role.Role `json:"role"`
}

var memberRules = fieldRules{
	"tenantId": keyRules["tenantId"],
	"email":    "must be an e-mail address of at most 256 bytes, such as ada@example.com",
	"role":     `must be "viewer", "editor" or "admin"`,
}

var isEmail = regexp.MustCompile(`^[^@\s,<>]+@[^@\s,<>]+$`).MatchString

func (s routes) listMembers(c *gin.Context, admin guard.Admin) error {
	ctx, cancel := context.WithTimeout(c.Request.Context(), store.ReadTimeout)
	defer cancel()
	stored, err := s.settings.Members(ctx)
	if err != nil {
		return api.StoreFailure(err)
	}
	var members []memberJSON
	for _, m := range stored {
		if admin.Administers(m.Tenant) {
			members = append(members, newMemberJSON(m))
		}
	}
	var groups []groupJSON
	for _, g := range s.Config.OIDC.GroupRoles {
		switch {
		case g.AllTenants:
			groups = append(groups, groupJSON{Group: g.Group, Role: g.Role})
		case admin.Administers(g.Tenant):
			groups = append(groups, groupJSON{Group: g.Group, TenantID: &g.Tenant, Role: g.Role})
		}
	}
	return httpapi.JSON(c, http.StatusOK, gin.H{"members": members, "groups": groups})
}

func (s routes) setMember(c *gin.Context, admin guard.Admin) error {
	var request struct {
		TenantID string    `json:"tenantId"`
		Email    string    `json:"email"`
		Role     role.Role `json:"role"`
	}
	switch err := memberRules.read(c, &request, `{"tenantId":"acme","email":"ada@example.com","role":"viewer"}`); {
	case err != nil:
		return err
	case request.TenantID == "" || !api.IsName(request.TenantID):
		return memberRules.broken("tenantId")
	case !isEmail(request.Email) || !api.IsName(request.Email):
		return memberRules.broken("email")
	case request.Role == role.None:
		return memberRules.broken("role")
	}
	if err := admin.Check(request.TenantID); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), store.ReadTimeout)
	defer cancel()
	member, err := s.settings.SetMember(ctx, request.TenantID, auth.FoldEmail(request.Email), request.Role.String())
	if errors.Is(err, settings.ErrTooManyMembers) {
		return httpapi.Refusal(http.StatusConflict, fmt.Sprintf("A tenant may have %d members. Give roles to groups instead.", settings.MaxMembers))
	} else if err != nil {
		return api.StoreFailure(err)
	}
	return s.answerMember(c, "member.set", member)
}

func (s routes) removeMember(c *gin.Context, admin guard.Admin) error {
	if err := refuseFields(c); err != nil {
		return err
	}
	id, _ := uuid.Parse(httpapi.Param(c, "id")) // what is no UUID is not found either
	ctx, cancel := context.WithTimeout(c.Request.Context(), store.ReadTimeout)
	defer cancel()
	member, err := s.settings.RemoveMember(ctx, admin.Only(), id)
	if errors.Is(err, store.ErrNotFound) {
		return httpapi.NewError(http.StatusNotFound, "Member not found")
	} else if err != nil {
		return api.StoreFailure(err)
	}
	return s.answerMember(c, "member.removed", member)
}

func (s routes) answerMember(c *gin.Context, action string, m settings.Member) error {
	s.LogChange(c, api.Change{Tenant: m.Tenant, Action: action, Subject: m.ID.String(), Detail: m.Email + " as " + m.Role})
	if err := s.Keys.Refresh(); err != nil {
		return api.StoreFailure(err)
	}
	return httpapi.JSON(c, http.StatusOK, gin.H{"member": newMemberJSON(m)})
}
