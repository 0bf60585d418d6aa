package writer

import (
	"maps"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/scores"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

func queueScores(batch *pgx.Batch, batches []Batch) {
	var arrived []*record.Score
	for _, b := range batches {
		arrived = append(arrived, b.Scores...)
	}
	scores.QueuePut(batch, arrived)
}

// queueScoreRemoval follows the statements that save the rows. An erasure deletes scores itself, as it ends.
func (c *change) queueScoreRemoval(batch *pgx.Batch, r Replacement) {
	if r.Erasure != uuid.Nil {
		c.queueScoreLosses(batch, r.Removed)
		return
	}
	var runs, conversations []record.Key
	for _, row := range c.rows {
		if row.EventCount > 0 || row.Is()&summaries.Run == 0 {
			continue
		}
		runs = append(runs, row.TraceKey)
		if id := row.Reading.Conversation; id != "" {
			conversations = append(conversations, record.ConversationKey(row.Tenant, id))
		}
	}
	scores.QueuePruned(batch, runs, conversations, r.OnlyScores)
}

// queueScoreLosses marks the runs and conversations of erased events, whether those were stored or never will be.
func (c *change) queueScoreLosses(batch *pgx.Batch, erased []*events.Event) {
	earliest := map[[3]record.Key]scores.Loss{}
	for _, e := range erased {
		p := c.pairOf(e)
		note := func(subject record.Key) {
			id := [3]record.Key{subject, p.Session, p.Trace}
			if known, ok := earliest[id]; !ok || e.Received.Before(known.Received) {
				earliest[id] = scores.Loss{Subject: subject, IsConversation: subject != p.Trace, Session: p.Session, Run: p.Trace, Received: e.Received}
			}
		}
		note(p.Trace)
		if run := c.rowsBy[p.Trace]; run != nil && run.Reading.Conversation != "" {
			note(record.ConversationKey(e.Tenant, run.Reading.Conversation))
		}
		if e.Facts != nil && e.Facts.About != nil && e.Facts.About.Conversation != "" {
			note(record.ConversationKey(e.Tenant, e.Facts.About.Conversation))
		}
	}
	scores.QueueLosses(batch, slices.Collect(maps.Values(earliest)))
}
