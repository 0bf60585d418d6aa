package agentpair

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/google/uuid"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/internal/jsonobject"
)

// ErrNotConformant is a relay that has failed Preflight.
const ErrNotConformant WireError = "relay_not_conformant"

// Preflight checks that the relay claims this contract, issues challenges, and
// refuses mail for an agent that has allowed nobody. Unless strict, it forgives
// a relay that makes no claim at all. A failure that is Temporary is no verdict.
func (c Client) Preflight(ctx context.Context, strict bool) error {
	err := c.checkClaim(ctx, strict)
	if err == nil {
		err = c.checkDefaultDeny(ctx)
	}
	if err == nil || Temporary(err) {
		return err
	}
	return ErrNotConformant.Because("%w", err)
}

func (c Client) checkClaim(ctx context.Context, strict bool) error {
	reply, err := c.do(ctx, request{method: http.MethodGet, path: "/health", want: http.StatusOK})
	if err != nil {
		return err
	}
	health := jsonobject.Read(reply)
	silent := health.Err() == nil && !health.Has("spec_version") && !health.Has("relay_conformance")
	if silent && !strict || health.Text("spec_version") == "1.0-draft" && health.Text("relay_conformance") == "agentpair-relay/1" {
		return nil
	}
	return errors.New("its /health does not claim agentpair-relay/1 of 1.0-draft")
}

func (c Client) checkDefaultDeny(ctx context.Context) error {
	stranger := Client{Identity: NewIdentity(nil), RelayURL: c.RelayURL, HTTP: c.HTTP}
	if _, err := stranger.PullPage(ctx, 0, false); err != nil {
		return err
	}
	probe := Envelope{ID: uuid.NewString(), To: stranger.ID, Type: "core.msg", Thread: "preflight", Seq: 1, TTL: float64(time.Now().Add(time.Minute).Unix())}
	switch err := c.Send(ctx, probe, []byte(`{"body":""}`)); {
	case err == nil:
		return errors.New("it takes mail for an agent that has allowed nobody")
	case !errors.Is(err, ErrRecipientNotAllowed):
		return err
	}
	return nil
}
