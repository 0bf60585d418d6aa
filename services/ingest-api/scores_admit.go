package ingestapi

import (
	"cmp"
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/readwait"
)

// ingestScores checks each score that is not refused yet, and returns nil once Kafka has the good ones.
func (s *Service) ingestScores(by *scorer, outcomes []scoreOutcome, charge chargeRate) error {
	now := time.Now().UTC().Truncate(time.Microsecond)
	var admitted []*scoreOutcome
	for i := range outcomes {
		o := &outcomes[i]
		if o.refusal != nil {
			continue
		}
		if err := by.admit(o, now.Add(time.Duration(i)*time.Microsecond)); err != nil {
			return err
		}
		if o.refusal == nil {
			admitted = append(admitted, o)
		}
	}
	// A score counts against its project's rate as an event does. The quota is of events alone.
	room, over := charge.roomFor(by.project, len(admitted))
	for _, o := range admitted[room:] {
		o.refusal = over.refusal()
	}
	return s.publishScores(by, admitted[:room])
}

// admit refuses all that the store could not take, and completes the rest.
func (by *scorer) admit(o *scoreOutcome, received time.Time) error {
	score := &o.score
	if err := score.Validate(); err != nil {
		o.refusal = httpapi.BadRequest(err.Error() + ".")
		return nil
	}
	for _, rules := range by.rules {
		if err := redactScore(&score.Score, rules); err != nil {
			return err
		}
	}
	if score.ID == "" {
		score.ID = uuid.NewString()
	}
	score.Time = cmp.Or(score.Time.UTC(), received).Truncate(time.Microsecond)
	score.TenantID, score.Project, score.Received, score.Imported = by.tenant, by.project.ID, received, by.imported
	score.Author, score.AuthorKind = by.author.Name, by.author.Kind
	return nil
}

// publishScores needs no dedupe entries: a score that is sent again replaces itself.
func (s *Service) publishScores(by *scorer, admitted []*scoreOutcome) error {
	if len(admitted) == 0 {
		return nil
	}
	scores := make([]*record.Score, len(admitted))
	for i, o := range admitted {
		scores[i] = &o.score
	}
	ctx, cancel := context.WithTimeout(context.Background(), publishTimeout)
	defer cancel()
	ends, err := s.EventLog.AppendScores(ctx, scores)
	if err != nil {
		return httpapi.Unavailable(publishFault(err)+" Send the request again; a score that has an id is not stored twice.", err)
	}
	if by.imported {
		s.pacer.Wrote(len(scores))
	}
	// The scores are safe even if this fails.
	_ = s.Redis.Exchange(func(ctx context.Context, pipe redis.Pipeline) { readwait.Raise(ctx, pipe, by.tenant, ends) })
	return nil
}
