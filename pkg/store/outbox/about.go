package outbox

import (
	"context"
	"errors"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// About is what a sentence on an event needs. It is read for each attempt, so that the outbox holds no text that an erasure
// must find, and only for a session's failure or silence and for Slack. Any of it may be "".
type About struct {
	TraceID, Source, RunName, Environment string
	// Cause is the failure in one line.
	Cause string
}

func (o *Outbox) about(ctx context.Context, tenant string, e *record.Record, failsSession bool) (About, error) {
	about := About{TraceID: e.TraceID, Source: e.Source}
	if alone := run.Read([]*facts.Event{new(new(facts.Reader).Read(e.JSON, e.Time, 1))}); len(alone.Failures) > 0 {
		about.Cause = alone.Describe(&alone.Failures[0])
	}
	of, err := summaries.New(o.db).Get(ctx, summaries.Ref{Kind: summaries.Run, Tenant: tenant, ID: e.TraceID})
	if errors.Is(err, store.ErrNotFound) || err == nil && of.Stale { // a stale one may quote an erased event
		return about, nil
	} else if err != nil {
		return about, err
	}
	about.RunName, about.Environment = of.Reading.Name, of.Reading.Environment
	// The run knows the most telling message, but a sub-agent may have failed by something else.
	if failsSession && e.ParentSessionID == "" && of.Reading.Failure != "" {
		about.Cause = of.Reading.Failure
	}
	return about, nil
}
