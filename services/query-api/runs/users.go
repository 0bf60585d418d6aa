package runs

import (
	"cmp"
	"context"
	"net/http"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/scores"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

func (s routes) listUsers(c *gin.Context, p *api.Params) error {
	sort := cmp.Or(api.OneOf(p, "sort", aep.UserSorts), aep.SortTime)
	choice, pageSize, read := p.Choice(), p.PageSize(), s.usersByActivity
	if sort != aep.SortTime {
		read = s.usersByRank
	}
	page := read(p, choice, sort, pageSize)
	upToDate, err := s.BeginReport(c, p)
	if err != nil {
		return err
	}
	totals, next, err := page(c.Request.Context())
	if err != nil {
		return api.StoreFailure(err)
	}
	sums, err := scores.New(s.Reads).SumOfUsers(c.Request.Context(), choice, store.Column(totals, func(u summaries.UserTotal) summaries.Group { return u.Group }))
	if err != nil {
		return api.StoreFailure(err)
	}
	users := store.Column(totals, newUserJSON)
	for i := range users {
		users[i].Scores = sums[i]
	}
	return httpapi.JSON(c, http.StatusOK, struct {
		Users      []aep.User `json:"users"`
		NextCursor *string    `json:"next_cursor"`
		UpToDate   bool       `json:"up_to_date"`
	}{users, next, upToDate})
}

// userPage reads a page, with the cursor of the next or nil.
type userPage func(context.Context) (users []summaries.UserTotal, next *string, err error)

func (s routes) usersByActivity(p *api.Params, choice summaries.Choice, sort aep.Sort, pageSize int) userPage {
	listing := summaries.Listing{Choice: choice, After: p.PositionCursor(api.UserList, sort), Limit: pageSize + 1}
	return func(ctx context.Context) (users []summaries.UserTotal, next *string, err error) {
		latest, err := s.Summaries.Latest(ctx, summaries.Users, listing)
		if err != nil {
			return nil, nil, err
		}
		latest, next = api.Page(latest, pageSize, afterActivity(api.UserList))
		users, err = s.Summaries.TotalsOf(ctx, choice, store.Column(latest, func(of summaries.Summary) summaries.Group { return summaries.Users.Of(&of) }))
		return users, next, err
	}
}

// rankCursor is what the cursor of users in an order other than by time holds, as JSON.
type rankCursor struct {
	Sort aep.Sort
	summaries.UserRank
}

func (s routes) usersByRank(p *api.Params, choice summaries.Choice, sort aep.Sort, pageSize int) userPage {
	var after *summaries.UserRank
	if text := p.TextCursor(api.RankedUserList); text != "" {
		var cursor rankCursor
		if json.Unmarshal([]byte(text), &cursor) != nil || cursor.Sort != sort || cursor.Value < 0 {
			p.RefuseCursor()
		}
		after = &summaries.UserRank{Value: cursor.Value, Group: summaries.Group{Tenant: p.CheckID("cursor", cursor.Tenant), ID: p.CheckID("cursor", cursor.ID)}}
	}
	return func(ctx context.Context) (users []summaries.UserTotal, next *string, err error) {
		users, err = s.Summaries.TopUsers(ctx, choice, sort, after, pageSize+1)
		users, next = api.Page(users, pageSize, func(last summaries.UserTotal) string {
			position, _ := json.Marshal(rankCursor{sort, last.Rank(sort)}) // stored texts are valid UTF-8
			return api.RankedUserList.Encode(position)
		})
		return users, next, err
	}
}

func newUserJSON(u summaries.UserTotal) aep.User {
	return aep.User{
		ID: u.ID, TenantID: u.Tenant, Runs: u.Runs, FailedRuns: u.FailedRuns, ErrorCount: u.Errors, Tokens: u.Tokens,
		CostUSD: api.OrNull(float64(u.Cost) / 1e9), FirstSeen: eventjson.Timestamp(u.FirstSeen), LastSeen: eventjson.Timestamp(u.LastSeen),
	}
}
