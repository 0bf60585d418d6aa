package admin

import (
	"fmt"
	"math"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

// projectRequest is the body that creates or changes a project.
type projectRequest struct {
	TenantID        *string          `json:"tenantId"`
	Name            *string          `json:"name"`
	Tier            nullable[string] `json:"tier"`
	EventQuota      nullable[int]    `json:"eventQuota"`
	RetentionDays   nullable[int]    `json:"retentionDays"`
	EventsPerSecond nullable[int]    `json:"eventsPerSecond"`
	Region          *string          `json:"region"`
}

var projectRules = fieldRules{
	"tenantId":        "is required, cannot be changed, and must be a string of 1 to 256 bytes with no control characters",
	"name":            "must be a string of at most 256 bytes with no control characters",
	"tier":            `must be "free", "team", "enterprise" or null`,
	"eventQuota":      "must be a whole number of events, 0 or more, or null for no limit",
	"retentionDays":   fmt.Sprintf("must be a whole number from 1 to %d, or 0 or null to keep events for ever", config.MaxRetentionDays),
	"eventsPerSecond": fmt.Sprintf("must be a whole number from 1 to %d, or null for no limit", math.MaxInt32),
	"region":          `must be null or "global": this server does not tie projects to regions`,
}

func readProjectRequest(c *gin.Context) (*projectRequest, error) {
	r := &projectRequest{}
	if err := projectRules.read(c, r, `{"tenantId":"acme","retentionDays":30}`); err != nil {
		return nil, err
	}
	outside := func(n nullable[int], least, most int) bool {
		return n.value != nil && (*n.value < least || *n.value > most)
	}
	switch {
	case r.TenantID != nil && (*r.TenantID == "" || !api.IsName(*r.TenantID)):
		return nil, projectRules.broken("tenantId")
	case r.Name != nil && !api.IsName(*r.Name):
		return nil, projectRules.broken("name")
	case outside(r.EventQuota, 0, math.MaxInt):
		return nil, projectRules.broken("eventQuota")
	case outside(r.RetentionDays, 0, config.MaxRetentionDays):
		return nil, projectRules.broken("retentionDays")
	case outside(r.EventsPerSecond, 1, math.MaxInt32):
		return nil, projectRules.broken("eventsPerSecond")
	case r.Region != nil && *r.Region != "global":
		return nil, projectRules.broken("region")
	}
	return r, nil
}

// isOneTenantsRetention reports whether the request names a tenant and sets only a retention, as the built-in project allows.
func (r *projectRequest) isOneTenantsRetention() bool {
	return r.TenantID != nil && r.RetentionDays.given && r.Name == nil && !r.Tier.given && !r.EventQuota.given && !r.EventsPerSecond.given
}

// apply copies a tier's limits onto the project, and then those that are named.
func (r *projectRequest) apply(p *settings.Project, tiers map[string]config.Tier) error {
	if r.TenantID != nil && *r.TenantID != p.Tenant {
		return projectRules.broken("tenantId")
	}
	if r.Name != nil {
		p.Name = *r.Name
	}
	// Naming the tier that a project has already must not undo its own limits.
	if name := r.Tier.value; name != nil && (p.Tier == nil || *p.Tier != *name) {
		tier, known := tiers[*name]
		if !known {
			return projectRules.broken("tier")
		}
		p.EventQuota, p.RetentionDays = tier.EventQuota, tier.RetentionDays
	}
	r.Tier.replace(&p.Tier)
	r.EventQuota.replace(&p.EventQuota)
	r.RetentionDays.replace(&p.RetentionDays)
	r.EventsPerSecond.replace(&p.EventsPerSecond)
	return nil
}
