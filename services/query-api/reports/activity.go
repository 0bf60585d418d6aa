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
	Hour   string             `json:"hour"`
	Counts map[aep.Type]int64 `json:"counts"`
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
	counts, err := s.Store.HourlyCounts(c.Request.Context(), p.Tenant, window)
	if err != nil {
		return api.StoreFailure(err)
	}
	var hours []hourJSON
	for i, count := range counts {
		if i == 0 || !count.Hour.Equal(counts[i-1].Hour) {
			hours = append(hours, hourJSON{eventjson.Timestamp(count.Hour), map[aep.Type]int64{}})
		}
		hours[len(hours)-1].Counts[count.Type] = count.N
	}
	return httpapi.JSON(c, http.StatusOK, gin.H{"hours": hours})
}
