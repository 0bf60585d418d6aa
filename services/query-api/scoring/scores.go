// Package scoring serves the list of scores. Those that are sent go to ingest-api's code, whichever role gets them.
package scoring

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/scores"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

type routes struct{ *api.Server }

// Register adds the route.
func Register(r *httpapi.Router, server *api.Server) {
	r.HandleVersioned(http.MethodGet, "/scores", server.Read(routes{server}.listScores))
}

type scoreJSON struct {
	ID             string  `json:"id"`
	TenantID       string  `json:"tenant_id"`
	TraceID        *string `json:"trace_id"`
	StepID         *string `json:"step_id"`
	ConversationID *string `json:"conversation_id"`
	Name           string  `json:"name"`
	Value          any     `json:"value"`
	Category       *string `json:"category"`
	Comment        *string `json:"comment"`
	Time           string  `json:"time"`
	Author         string  `json:"author"`
	AuthorKind     string  `json:"author_kind"`
}

func newScoreJSON(s scores.Scored) scoreJSON {
	return scoreJSON{
		ID: s.ID, TenantID: s.TenantID, TraceID: api.OrNull(s.TraceID), StepID: api.OrNull(s.StepID), ConversationID: api.OrNull(s.ConversationID),
		Name: s.Name, Value: s.Value, Category: api.OrNull(s.Category), Comment: api.OrNull(s.Comment),
		Time: eventjson.Timestamp(s.Time), Author: s.Author, AuthorKind: s.AuthorKind,
	}
}

func (s routes) listScores(c *gin.Context, p *api.Params) error {
	choice := scores.Choice{Tenant: p.Tenant, Filter: p.Filter("name"), Window: p.Window(), Name: p.ID("name"), TraceID: p.ID("trace_id")}
	after, pageSize := p.Cursor(api.ScoreList), p.PageSize()
	if err := s.Begin(c, p); err != nil {
		return err
	}
	page, err := scores.New(s.Reads).List(c.Request.Context(), choice, after, pageSize+1)
	if err != nil {
		return api.StoreFailure(err)
	}
	page, next := api.Page(page, pageSize, func(last scores.Scored) string { return api.ScoreList.Cursor(scores.PlaceOf(&last.Score)) })
	return httpapi.JSON(c, http.StatusOK, gin.H{"scores": store.Column(page, newScoreJSON), "next_cursor": next})
}
