package reports

import (
	"cmp"
	"net/http"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/ingeststats"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/reports"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

const defaultRejections = 100

type metricsJSON struct {
	Received         int64              `json:"received"`
	Accepted         int64              `json:"accepted"`
	Rejected         int64              `json:"rejected"`
	Duplicates       int64              `json:"duplicates"`
	ByType           map[aep.Type]int64 `json:"byType"`
	Sessions         int64              `json:"session_count"`
	Workflows        int64              `json:"workflow_count"`
	SubagentSessions int64              `json:"subagent_session_count"`
	MaxTreeDepth     int                `json:"max_tree_depth"`
	Windowed         windowJSON         `json:"windowed,omitzero"`
	Signatures       signaturesJSON     `json:"signatures"`
	Partial          bool               `json:"partial,omitzero"`
}

type windowJSON struct {
	Since *string `json:"since"`
	Until *string `json:"until"`
}

type signaturesJSON struct {
	Verifications []signatureCountJSON `json:"verifications"`
	Rejections    []signatureCountJSON `json:"rejections"`
}

type signatureCountJSON struct {
	Form   string `json:"form,omitzero"`
	Marked bool   `json:"marked"`
	Count  int64  `json:"count"`
}

func newSignaturesJSON(counts ingeststats.Counts) (s signaturesJSON) {
	if n := counts[ingeststats.SignaturesVerified]; n > 0 {
		s.Verifications = append(s.Verifications, signatureCountJSON{Form: "v2", Marked: true, Count: n})
	}
	if n := counts[ingeststats.SignaturesRefusedMarked]; n > 0 {
		s.Rejections = append(s.Rejections, signatureCountJSON{Marked: true, Count: n})
	}
	if n := counts[ingeststats.SignaturesRefusedUnmarked]; n > 0 {
		s.Rejections = append(s.Rejections, signatureCountJSON{Count: n})
	}
	return s
}

func (s routes) getMetrics(c *gin.Context, p *api.Params) error {
	window := p.Window()
	if err := s.Begin(c, p); err != nil {
		return err
	}
	ctx := c.Request.Context()
	var reply metricsJSON
	var totals reports.Totals
	var err error
	if window != store.AllTime {
		reply.Windowed = windowJSON{api.OrNull(httpapi.Query(c, "since")), api.OrNull(httpapi.Query(c, "until"))}
		totals, err = s.Reports.TotalsWithin(ctx, p.Tenant, window)
	} else {
		totals, err = s.Reports.Totals(ctx, p.Tenant)
	}
	if err == nil && window == store.AllTime {
		reply.MaxTreeDepth, reply.Partial, err = s.depths.get(ctx, p.Tenant, totals)
	}
	if err != nil {
		return api.StoreFailure(err)
	}
	reply.Accepted, reply.ByType = totals.Events, totals.ByType
	reply.Sessions, reply.Workflows, reply.SubagentSessions = totals.Sessions, totals.Workflows, totals.SubagentSessions

	counts, err := ingeststats.ReadCounts(s.Redis, p.Tenant)
	reply.Received, reply.Rejected, reply.Duplicates = counts[ingeststats.Received], counts[ingeststats.Rejected], counts[ingeststats.Duplicates]
	reply.Signatures, reply.Partial = newSignaturesJSON(counts), reply.Partial || err != nil
	return httpapi.JSON(c, http.StatusOK, reply)
}

// listRejections needs only Redis, and so waits for nothing.
func (s routes) listRejections(c *gin.Context, p *api.Params) error {
	limit := min(cmp.Or(p.GivenLimit(), defaultRejections), ingeststats.MaxRejections)
	rejections, total, err := ingeststats.ReadRejections(s.Redis, p.Tenant, limit)
	return httpapi.JSON(c, http.StatusOK, struct {
		Rejections []jsontext.Value `json:"rejections"`
		Total      int64            `json:"total"`
		Partial    bool             `json:"partial,omitzero"`
	}{rejections, total, err != nil})
}
