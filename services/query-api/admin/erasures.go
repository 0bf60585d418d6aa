package admin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/google/uuid"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth/guard"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

// erasureWait is how long a request waits for its erasure to finish.
const erasureWait, erasurePoll = 5 * time.Second, 25 * time.Millisecond

// erasureRequest names its scope outright, so that a missing id never widens to the tenant.
type erasureRequest struct {
	TenantID    string  `json:"tenantId"`
	SessionID   *string `json:"sessionId"`
	TraceID     *string `json:"traceId"`
	UserID      *string `json:"userId"`
	WholeTenant bool    `json:"wholeTenant"`
}

var (
	subjectRule  = fmt.Sprintf("must be a string of 1 to %d bytes with no NUL", aep.MaxIDBytes)
	erasureRules = fieldRules{
		"tenantId":    "is required, and must be a string of 1 to 256 bytes with no control characters",
		"sessionId":   subjectRule,
		"traceId":     subjectRule,
		"userId":      subjectRule,
		"wholeTenant": "must be true or false",
	}
)

func (r erasureRequest) subject() (scope record.Scope, id string, err error) {
	if r.TenantID == "" || !api.IsName(r.TenantID) {
		return "", "", erasureRules.broken("tenantId")
	}
	given, field := 0, ""
	if r.WholeTenant {
		given, scope = 1, record.ScopeTenant
	}
	for _, s := range []struct {
		scope record.Scope
		field string
		id    *string
	}{{record.ScopeSession, "sessionId", r.SessionID}, {record.ScopeWorkflow, "traceId", r.TraceID}, {record.ScopeUser, "userId", r.UserID}} {
		if s.id != nil {
			given, scope, field, id = given+1, s.scope, s.field, *s.id
		}
	}
	switch {
	case given != 1:
		return "", "", httpapi.NewError(http.StatusBadRequest, `Give exactly one of sessionId, traceId, userId and "wholeTenant":true`)
	case scope != record.ScopeTenant && (id == "" || len(id) > aep.MaxIDBytes || strings.ContainsRune(id, 0)):
		return "", "", erasureRules.broken(field)
	case scope == record.ScopeUser:
		id = facts.AsName(id)
	}
	return scope, id, nil
}

type erasureJSON struct {
	ID              uuid.UUID    `json:"id"`
	Scope           record.Scope `json:"scope"`
	Status          string       `json:"status"`
	ArrivedBefore   string       `json:"arrivedBefore"`
	FinishedAt      *string      `json:"finishedAt"`
	EventsDeleted   int64        `json:"eventsDeleted"`
	SessionsDeleted int64        `json:"sessionsDeleted"`
}

func erasureReply(e store.Erasure) gin.H {
	reply := erasureJSON{
		ID: e.ID, Scope: e.Scope, Status: "running", ArrivedBefore: eventjson.Timestamp(e.Cutoff),
		EventsDeleted: e.Events, SessionsDeleted: e.Sessions,
	}
	if e.FinishedAt != nil {
		reply.Status, reply.FinishedAt = "done", new(eventjson.Timestamp(*e.FinishedAt))
	}
	return gin.H{"erasure": reply}
}

func (s routes) createErasure(c *gin.Context, admin guard.Admin) error {
	var request erasureRequest
	if err := erasureRules.read(c, &request, `{"tenantId":"acme","sessionId":"ses_1"}`); err != nil {
		return err
	}
	scope, subject, err := request.subject()
	if err != nil {
		return err
	}
	if err := admin.Check(request.TenantID); err != nil {
		return err
	}
	const again = "Kafka or the database did not answer. The erasure may take effect or not; ask for it again."
	id, err := s.eraser.Request(c.Request.Context(), scope, request.TenantID, subject)
	// The id of what is erased must not outlive it.
	change := api.Change{Tenant: request.TenantID, Action: "erasure.requested", Subject: id.String(), Detail: "of a " + string(scope)}
	if err != nil {
		// If the request reached Kafka, it is carried out all the same.
		change.Detail += ", not confirmed"
		s.LogChange(c, change)
		return httpapi.Unavailable(again, err)
	}
	s.LogChange(c, change)

	for deadline := time.Now().Add(erasureWait); ; time.Sleep(erasurePoll) {
		erasure, err := s.findErasure(c, id)
		switch {
		case err != nil:
			return httpapi.Unavailable(again, err)
		case erasure.FinishedAt != nil:
			return httpapi.JSON(c, http.StatusOK, erasureReply(erasure))
		case time.Now().After(deadline):
			return httpapi.JSON(c, http.StatusAccepted, erasureReply(erasure))
		}
	}
}

func (s routes) getErasure(c *gin.Context, admin guard.Admin) error {
	id, _ := uuid.Parse(httpapi.Param(c, "id")) // what is no UUID is not found either
	erasure, err := s.findErasure(c, id)
	if err == nil {
		err = s.checkErasure(c, admin, id)
	}
	if errors.Is(err, store.ErrNotFound) {
		return httpapi.NewError(http.StatusNotFound, "Erasure not found")
	} else if err != nil {
		return api.StoreFailure(err)
	}
	return httpapi.JSON(c, http.StatusOK, erasureReply(erasure))
}

// checkErasure returns ErrNotFound for another tenant's. Only the log of changes says whose a finished one was.
func (s routes) checkErasure(c *gin.Context, admin guard.Admin, id uuid.UUID) error {
	if admin.Only() == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), store.ReadTimeout)
	defer cancel()
	own, err := s.settings.HasChange(ctx, admin.Only(), id.String())
	if err == nil && !own {
		return store.ErrNotFound
	}
	return err
}

// findErasure asks where reads do, so that an erasure is not done while its events are still served.
func (s routes) findErasure(c *gin.Context, id uuid.UUID) (store.Erasure, error) {
	ctx, cancel := context.WithTimeout(c.Request.Context(), store.ReadTimeout)
	defer cancel()
	erasure, err := s.Reads.Erasure(ctx, id)
	if s.Replica != nil && errors.Is(err, store.ErrNotFound) {
		erasure, err = s.Store.Erasure(ctx, id)
		erasure.FinishedAt = nil
	}
	return erasure, err
}
