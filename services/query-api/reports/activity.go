package reports

import (
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

const defaultActivityWindow, maxActivityDays = 24 * time.Hour, 366

type hourJSON struct {
	Hour     string             `json:"hour"`
	Counts   map[aep.Type]int64 `json:"counts"`
	Failures int64              `json:"failures"`
}

func (s routes) getActivity(c *gin.Context, p *api.Params) error {
	window := store.Window{Until: p.Instant("until", time.Now())}
	window.Since = p.Instant("since", window.Until.Add(-defaultActivityWindow))
	if window.Until.Sub(window.Since) > maxActivityDays*24*time.Hour {
		p.Refuse("since must be at most %d days before until.", maxActivityDays)
	}
	if err := s.Begin(c, p); err != nil {
		return err
	}
	activity, err := s.Reports.Activity(c.Request.Context(), p.Tenant, window)
	if err != nil {
		return api.StoreFailure(err)
	}
	hours := make([]hourJSON, len(activity))
	for i, a := range activity {
		hours[i] = hourJSON{eventjson.Timestamp(a.Hour.Time()), a.Counts, a.Failures}
	}
	return httpapi.JSON(c, http.StatusOK, gin.H{"hours": hours})
}
