package agent

import (
	"cmp"
	"context"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/message"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/session"
)

// Why there is no test to run.
const (
	ErrCriterionNotFound agentpair.WireError = "criterion_not_found"
	ErrCriterionUnusable agentpair.WireError = "criterion_not_executable"
)

// Challenge tells the peer that this side holds both to the executable criteria.
func (a *Agent) Challenge(ctx context.Context, thread string) (Step, error) {
	return a.input(ctx, thread, newCall(thread, "challenge"), func(c *change, s *Session) (session.Outgoing, error) {
		return s.Challenge(c.now)
	})
}

// Test runs a criterion's runner on an artifact, and reports the verdict to the peer.
func (a *Agent) Test(ctx context.Context, thread, criterionID, hash string) (message.Report, error) {
	s, err := a.testedSession(ctx, thread)
	if err != nil {
		return message.Report{}, err
	}
	i := slices.IndexFunc(s.Terms.Acceptance, func(c message.Criterion) bool { return c.ID == criterionID })
	switch {
	case i < 0:
		return message.Report{}, ErrCriterionNotFound
	case s.Terms.Acceptance[i].Test != message.Executable || s.Terms.Acceptance[i].Runner == "":
		return message.Report{}, ErrCriterionUnusable.Because("it is a matter of judgment, or names no runner")
	}
	report, err := a.run(ctx, s.Terms.Acceptance[i].Runner, hash)
	if err != nil {
		return report, err
	}
	return report, a.report(ctx, thread, report, true)
}

// Report sends a verdict that the caller has reached. A pass is not taken on
// trust if the agent knows the runner: it is run, and must agree. For any other
// runner, the person who ratifies is told that the pass was only claimed.
func (a *Agent) Report(ctx context.Context, thread string, claimed message.Report) error {
	if _, known := a.config.Runners[claimed.Runner]; !known || !claimed.Passed {
		return a.report(ctx, thread, claimed, false)
	}
	if _, err := a.testedSession(ctx, thread); err != nil {
		return err
	}
	report, err := a.run(ctx, claimed.Runner, claimed.Hash)
	switch {
	case err != nil:
		return err
	case !report.Passed:
		return session.ErrTestsNotGreen.Because("the agent has run that runner, and the artifact fails; nothing was sent")
	}
	return a.report(ctx, thread, report, true)
}

// testedSession returns a session that could take a report now. It pulls first, since the artifact may be on its way.
func (a *Agent) testedSession(ctx context.Context, thread string) (Session, error) {
	_ = a.Sync(ctx) // the test needs the relay only to report
	return read(a, func(c *change) (Session, error) {
		s, err := c.session(thread)
		if err == nil {
			err = s.CheckTestable(c.now)
		}
		return s, cmp.Or(err, c.requireProfile(s.Peer, message.Report{}.Type()))
	})
}

func (a *Agent) run(ctx context.Context, runner, hash string) (message.Report, error) {
	result, err := a.config.Runners.Run(ctx, runner, func() ([]byte, error) { return a.Artifact(ctx, hash) })
	if err != nil {
		return message.Report{}, err
	}
	details, err := json.Marshal(result.Details, json.Deterministic(true))
	return message.Report{Hash: hash, Runner: runner, Passed: result.Passed, Details: string(details)}, err
}

func (a *Agent) report(ctx context.Context, thread string, r message.Report, ran bool) error {
	_, err := a.input(ctx, thread, newCall(thread, r, ran), func(c *change, s *Session) (session.Outgoing, error) {
		return s.Report(r, ran, c.now)
	})
	return err
}
