package agentpair

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
	wire "github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/approval"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/message"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/pairing"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/session"
)

// maxShownBytes is the largest deliverable that is printed with its request.
const maxShownBytes = 4096

// title holds nothing that a peer or a model has worded.
func title(r approval.Request) string {
	switch {
	case r.Kind == approval.PairJoin:
		return "Pair with another agent?"
	case r.Kind == approval.SessionOpen:
		return "Let your agent negotiate on these terms?"
	case r.Kind == approval.Ratify:
		return "Ratify the result?"
	case r.Notice():
		return "No turns are left. Your agent can sign, close, or ask for more."
	case r.Extension.Stage == session.Drafted:
		return fmt.Sprintf("Ask the other side to raise the budget from %d to %d turns?", r.MaxTurns, r.Extension.MaxTurns)
	}
	return fmt.Sprintf("Agree to raise the budget from %d to %d turns?", r.MaxTurns, r.Extension.MaxTurns)
}

// show prints a request. What others have worded comes first, behind a bar, so
// that no length of it can push the facts off the screen or pass for one of them.
func (c *Commands) show(ctx context.Context, r approval.Request, self string, profiles []string) {
	c.out.Printf("\n%s\n", terminal.Dim.Of("Text behind a bar was written by an agent, and may be untrue."))
	if r.Proposal != nil {
		c.quote("Scope", r.Proposal.Scope...)
	}
	if r.Terms != nil {
		c.quoteTerms(*r.Terms)
	}
	warnings := r.Warnings
	if r.Kind == approval.Ratify {
		warnings = append(c.quoteResult(ctx, r), warnings...)
	}

	c.out.Printf("\n%s\n", terminal.Bold.Of(title(r)))
	c.fact("Peer", r.Peer)
	if r.Proposal != nil {
		c.fact("You", self)
		c.fact("Lasts", lasts(r.Proposal.Mode))
		c.fact("Offering", strings.Join(profiles, ", "))
		warnings = append(warnings, "The relay could stand between you and the other person.", "Compare both ids, the scope and how long it lasts with them.")
	}
	if r.Terms != nil {
		c.fact("Thread", shortName(r.Thread))
		c.fact("Budget", terminal.Count(r.MaxTurns, "turn")+", until "+localTime(r.Terms.Budget.Ends()))
	}
	c.fact("Hash", r.Hash)
	if !r.ExpiresAt.IsZero() {
		c.fact("Answer by", localTime(r.ExpiresAt))
	}
	for _, warning := range warnings {
		c.out.Printf("  %s\n", terminal.Yellow.Of(warning))
	}
}

func (c *Commands) fact(name, value string) {
	if value != "" {
		c.out.Printf("  %s %s\n", terminal.Dim.Of(name).Pad(len("Answer by")), value)
	}
}

func (c *Commands) quote(heading string, texts ...string) {
	if len(texts) > 0 {
		c.out.Printf("%s\n", heading)
	}
	for _, text := range texts {
		c.out.Quote(text)
	}
}

func (c *Commands) quoteTerms(t message.Terms) {
	c.quote("Goal", t.Goal)
	var criteria []string
	for _, criterion := range t.Acceptance {
		criteria = append(criteria, fmt.Sprintf("%s (%s): %s", criterion.ID, strings.TrimSpace(criterion.Test+" "+criterion.Runner), criterion.Desc))
	}
	c.quote("Acceptance criteria", criteria...)
	c.quote("The agents may settle", t.Mandate.AgentMay...)
	c.quote("People must settle", t.Mandate.HumanRequired...)
	c.quote("Escalate on", t.Mandate.EscalateOn...)
}

// quoteResult prints the deliverable and its tests, and returns what to beware of.
func (c *Commands) quoteResult(ctx context.Context, r approval.Request) (warnings []string) {
	switch content, err := c.client.StoredArtifact(ctx, r.Hash); {
	case err != nil:
		warnings = append(warnings, "Your agent does not have what this hash names. See that first, as with `aep agentpair artifact HASH`.")
	case len(content) > maxShownBytes:
		warnings = append(warnings, fmt.Sprintf("The deliverable is %s. Read it first, with `aep agentpair artifact HASH`.", terminal.Count(len(content), "byte")))
	default:
		c.quote("Deliverable, which has the hash below", string(content))
	}
	for _, check := range r.Checks {
		c.quote(fmt.Sprintf("Test, %s on your side and %s on theirs", verdict(check.Own), verdict(check.Theirs)), check.Runner)
		if check.Own == nil || !check.Own.Ran || !check.Own.Passed || check.Theirs == nil || !check.Theirs.Passed {
			warnings = append(warnings, "Not every test has been run by your agent and passed on both sides.")
		}
	}
	return slices.Compact(warnings)
}

func verdict(v *session.Verdict) string {
	switch {
	case v == nil:
		return "not run"
	case !v.Passed:
		return "failed"
	case v.Ran:
		return "passed"
	}
	return "said to pass"
}

func lasts(mode pairing.Mode) string {
	if mode == pairing.Ephemeral {
		return "until one session is ratified"
	}
	return "until it is revoked"
}

// shortName returns a thread's name if it is one word, or else the hash by which its workflow goes.
func shortName(thread string) string {
	return strings.TrimPrefix(wire.WorkflowID(thread), "agentpair:")
}

func localTime(t time.Time) string { return t.Local().Format("2006-01-02 15:04 MST") }
