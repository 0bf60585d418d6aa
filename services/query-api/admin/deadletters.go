package admin

import (
	"context"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

const listDeadLettersTimeout, replayTimeout = 10 * time.Second, 10 * time.Minute

type deadLetterReply struct {
	Offset          int64   `json:"offset"`
	Time            string  `json:"ts"`
	Reason          string  `json:"reason"`
	SourcePartition int     `json:"source_partition"`
	SourceOffset    int64   `json:"source_offset"`
	Bytes           int     `json:"bytes"`
	Tenant          *string `json:"tenant_id"`
	EventID         *string `json:"event_id"`
	SessionID       *string `json:"session_id"`
}

func (s routes) listDeadLetters(c *gin.Context) error {
	p := &api.Params{Context: c}
	limit := p.Limit(100, api.MaxLimit)
	if p.Err != nil {
		return p.Err
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), listDeadLettersTimeout)
	defer cancel()
	letters, total, err := s.EventLog.DeadLetters(ctx, limit)
	if err != nil {
		return httpapi.Unavailable("Kafka cannot be reached.", err)
	}
	var records []*record.Record
	for _, l := range letters {
		if l.Record != nil {
			records = append(records, l.Record)
		}
	}
	erased, err := store.FindErased(ctx, s.Store, records)
	if err != nil {
		return api.StoreFailure(err)
	}
	replies := make([]deadLetterReply, len(letters))
	for i, l := range letters {
		replies[i] = deadLetterReply{
			Offset: l.Offset, Time: eventjson.Timestamp(l.Time), Reason: l.Reason,
			SourcePartition: l.SourcePartition, SourceOffset: l.SourceOffset, Bytes: l.Bytes,
		}
		if r := l.Record; erased[r] {
			replies[i].Reason = "The event is erased. A replay drops it." // the reason may quote it
		} else if r != nil {
			replies[i].Tenant, replies[i].EventID, replies[i].SessionID = &r.Tenant, &r.ID, &r.SessionID
		}
	}
	return httpapi.JSON(c, http.StatusOK, gin.H{"dead_letters": replies, "total": total})
}

func (s routes) replayDeadLetters(c *gin.Context) error {
	if err := refuseFields(c); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), replayTimeout)
	defer cancel()
	replayed, err := s.EventLog.ReplayDeadLetters(ctx)
	if err != nil {
		return httpapi.Unavailable("Kafka failed during the replay. It is safe to replay again.", err)
	}
	return httpapi.JSON(c, http.StatusOK, gin.H{"replayed": replayed})
}
