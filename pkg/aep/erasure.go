package aep

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

const (
	erasuresPath = "/admin/erasures"
	erasurePoll  = time.Second
)

// ErasureRequest says what to delete for good. It has a TenantID, and exactly one of the other fields.
type ErasureRequest struct {
	TenantID  string `json:"tenantId"`
	SessionID string `json:"sessionId,omitzero"`
	TraceID   string `json:"traceId,omitzero"`
	// UserID stands for all of that user's runs.
	UserID      string `json:"userId,omitzero"`
	WholeTenant bool   `json:"wholeTenant,omitzero"`
}

// Erasure is how far one has come.
type Erasure struct {
	ID string `json:"id"`
	// FinishedAt is zero while it runs.
	FinishedAt time.Time `json:"finishedAt"`
	Events     int64     `json:"eventsDeleted"`
	Sessions   int64     `json:"sessionsDeleted"`
}

type erasureReply struct {
	Erasure Erasure `json:"erasure"`
}

// Erase begins to delete events and their scores, which cannot be undone. The client's key must be the admin token.
// It waits some seconds at most; the server goes on by itself, and AwaitErasure waits for the end.
func (c *Client) Erase(ctx context.Context, what ErasureRequest) (Erasure, error) {
	var reply erasureReply
	err := c.Do(ctx, http.MethodPost, erasuresPath, nil, what, &reply)
	return reply.Erasure, err
}

// AwaitErasure returns an erasure once it has finished.
func (c *Client) AwaitErasure(ctx context.Context, id string) (Erasure, error) {
	for {
		reply, err := getJSON[erasureReply](ctx, c, getByID(erasuresPath+"/", id, "", url.Values{}))
		if err != nil || !reply.Erasure.FinishedAt.IsZero() {
			return reply.Erasure, err
		}
		select {
		case <-ctx.Done():
			return reply.Erasure, ctx.Err()
		case <-time.After(erasurePoll):
		}
	}
}
