// Two agents pair, negotiate, test, sign and ratify through an AgentPair relay,
// which can read none of it. Start `aep dev --relay`, run this, and open the dashboard.
//
// The program plays both people, and says yes at every gate. A real one would
// show each request to someone, as `aep agentpair approve` does.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/agent"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/approval"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/keyfile"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/message"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/pairing"
)

const schema = `{"type":"object","properties":{"celsius":{"type":"number"}},"required":["celsius"]}`

var profiles = []string{message.Core, message.Negotiation, message.Testing}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "agentpair-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	buyer, err := newParty(dir, "buyer")
	if err != nil {
		return err
	}
	defer buyer.Close()
	seller, err := newParty(dir, "seller")
	if err != nil {
		return err
	}
	defer seller.Close()

	if err := pair(ctx, buyer, seller); err != nil {
		return err
	}
	thread, err := negotiate(ctx, buyer, seller)
	if err != nil {
		return err
	}
	return conclude(ctx, thread, buyer, seller)
}

func pair(ctx context.Context, buyer, seller party) error {
	invitation, err := buyer.Invite(ctx, []string{"sensors"}, pairing.Contact, profiles)
	if err != nil {
		return err
	}
	if _, err := seller.Join(ctx, invitation.Code); err != nil {
		return err
	}
	if err := seller.sayYes(ctx); err != nil {
		return err
	}
	outcome, err := buyer.AwaitPairing(ctx, invitation.Code)
	if err == nil && outcome.Status != pairing.Bonded {
		return fmt.Errorf("the pairing ended as %s", outcome.Status)
	}
	return err
}

func negotiate(ctx context.Context, buyer, seller party) (thread string, err error) {
	s, err := buyer.Open(ctx, seller.ID(), message.Terms{
		Goal:       "Agree on the message that a sensor sends",
		Acceptance: []message.Criterion{{ID: "small", Test: message.Executable, Runner: "payload-size", Desc: "A message fits in 4 KiB"}},
		Budget:     message.Budget{MaxTurns: 4, Deadline: time.Now().Add(time.Hour).UTC().Format(time.RFC3339)},
	})
	if err != nil {
		return "", err
	}
	if err := seller.sayYes(ctx); err != nil {
		return "", err
	}
	if _, err := buyer.Turn(ctx, s.Thread, message.Propose, "Send degrees Fahrenheit"); err != nil {
		return "", err
	}
	if _, err := seller.Turn(ctx, s.Thread, message.Counter, "Celsius, as a number"); err != nil {
		return "", err
	}
	_, err = buyer.Turn(ctx, s.Thread, message.Accept, `{"section_id":"unit"}`)
	return s.Thread, err
}

func conclude(ctx context.Context, thread string, buyer, seller party) error {
	hash, err := seller.ShareArtifact(ctx, thread, schema)
	if err != nil {
		return err
	}
	for _, step := range []func(party) error{
		func(p party) error { return errorOf(p.Challenge(ctx, thread)) },
		func(p party) error { return errorOf(p.Test(ctx, thread, "small", hash)) },
		func(p party) error { return errorOf(p.Sign(ctx, thread, hash)) },
		func(p party) error { return p.sayYes(ctx) },
	} {
		if err := errors.Join(step(buyer), step(seller)); err != nil {
			return err
		}
	}
	if err := buyer.Sync(ctx); err != nil {
		return err
	}
	s, err := buyer.Session(ctx, thread)
	if err == nil {
		fmt.Printf("Both have ratified %s\nThe relay reported this as the workflow %s\n", s.CoSignedHash(), agentpair.WorkflowID(thread))
	}
	return err
}

func errorOf[T any](_ T, err error) error { return err }

// party is an agent and its person.
type party struct {
	*agent.Agent
	name   string
	person approval.Person
}

func newParty(parent, name string) (party, error) {
	dir := filepath.Join(parent, name)
	key, err := keyfile.Create(dir, "") // a key that is kept should have a passphrase
	if err != nil {
		return party{}, err
	}
	a, err := agent.Open(agent.Config{
		Dir: dir, RelayURL: os.Getenv("AGENTPAIR_RELAY_URL"),
		Observe: func(e agent.Event) {
			if e.Kind == agent.MessageReceived {
				fmt.Printf("%-6s got %-18s %+v\n", name, e.Message.Type(), e.Message)
			}
		},
	})
	return party{a, name, approval.NewPerson(dir, key.PersonKey(""))}, err
}

func (p party) sayYes(ctx context.Context) error {
	if err := p.Sync(ctx); err != nil {
		return err
	}
	requests, err := p.Waiting()
	for _, request := range requests {
		fmt.Printf("%-6s approves %s\n", p.name, request.Kind)
		if _, err := p.Approve(ctx, p.person.Answer(request, approval.Approve, profiles)); err != nil {
			return err
		}
	}
	return err
}
