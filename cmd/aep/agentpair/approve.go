package agentpair

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/agent"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/approval"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/keyfile"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/session"
)

// ApproveOptions are the arguments of Approve.
type ApproveOptions struct {
	// ID is the start of a request's id, or empty for all that wait.
	ID string
	// Code prints the code for human_approve, in place of acting on a yes.
	Code bool
	// Profiles are offered in a pairing.
	Profiles []string
}

// Approve shows the person each request that waits, and passes on the answer.
func (c *Commands) Approve(ctx context.Context, o ApproveOptions) error {
	if !stdinIsTerminal() || !c.out.IsTerminal() {
		return errors.New("this is for a person, and needs a terminal")
	}
	key, err := c.readKey()
	if err != nil {
		return err
	}
	status, err := c.status(ctx)
	if err != nil {
		return err
	}
	requests := slices.DeleteFunc(status.Waiting, func(r approval.Request) bool { return r.Notice() || !strings.HasPrefix(r.ID, o.ID) })
	switch {
	case len(requests) == 0 && o.ID != "":
		return fmt.Errorf("no request %q waits for an answer; `aep agentpair status` lists those that do", o.ID)
	case len(requests) == 0:
		c.note("Nothing is waiting for you.")
	}
	if o.Code {
		o.Profiles = nil // whoever uses the code chooses them
	}
	for _, r := range requests {
		c.show(ctx, r, status.AgentID, o.Profiles)
		if err := c.answer(ctx, key, r, o); err != nil {
			return err
		}
	}
	return nil
}

// answer asks for the passphrase each time, and last, so that a terminal that is left open approves nothing.
func (c *Commands) answer(ctx context.Context, key *keyfile.File, r approval.Request, o ApproveOptions) error {
	decision, err := c.askDecision(ctx, r)
	if err != nil || decision == "" {
		return err
	}
	passphrase, err := c.askPassphrase(ctx, key)
	if err != nil {
		return err
	}
	person := approval.NewPerson(c.Agent.Dir, key.PersonKey(passphrase))
	if o.Code && decision == approval.Approve {
		code, err := person.Code(r)
		if err == nil {
			c.out.Printf("The code for %s is %s. Whoever has it can answer this request.\n", r.ID, terminal.Bold.Of(code))
		}
		return err
	}
	answered, err := c.client.Answer(ctx, person.Answer(r, decision, o.Profiles))
	if err != nil {
		return err
	}
	return c.tell(answered)
}

// askDecision returns "" to leave the request waiting.
func (c *Commands) askDecision(ctx context.Context, r approval.Request) (approval.Decision, error) {
	for {
		word, err := c.ask(ctx, "Approve? Type yes or no, or press Enter to decide later:")
		switch word = strings.ToLower(word); {
		case err != nil || word == "":
			return "", err
		case word == "yes" || word == "y":
			return approval.Approve, nil
		case word != "no" && word != "n":
		case r.Kind == approval.Ratify || r.Extension != nil && r.Extension.Stage == session.Drafted:
			return approval.Reject(""), nil // the peer hears nothing of these
		default:
			reason, err := c.ask(ctx, "A reason to give the other side, if any:")
			return approval.Reject(strings.ToValidUTF8(reason, "")), err
		}
	}
}

func (c *Commands) tell(a agent.Answered) error {
	s := a.Session
	switch {
	case !a.Approved:
		c.out.Printf("Declined.\n")
	case a.Request.Kind == approval.PairJoin && a.Pairing.Bond == nil:
		return fmt.Errorf("the pairing has failed (%s); ask for a new code", strings.TrimSpace(string(a.Pairing.Status)+" "+a.Pairing.Reason))
	case a.Request.Kind == approval.PairJoin:
		c.out.Printf("Paired with %s, for %s.\n", a.Pairing.Bond.Peer, strings.Join(a.Pairing.Bond.Profiles, ", "))
	case a.Request.Kind == approval.SessionOpen:
		c.out.Printf("The session is live.\n")
	case a.Request.Kind == approval.Ratify && s.CoSignedHash() != "":
		c.out.Printf("Both of you have ratified %s.\n", s.CoSignedHash())
	case s.Extension != nil || a.Request.Kind == approval.Ratify:
		c.out.Printf("Approved. It now waits for the other person.\n")
	default:
		c.out.Printf("The budget is now %s.\n", terminal.Count(s.MaxTurns, "turn"))
	}
	return nil
}
