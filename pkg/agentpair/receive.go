package agentpair

import (
	"errors"
	"math"
	"time"
)

// Senders is what a recipient knows about those who write to it.
type Senders interface {
	Bonded(agent string) bool
	// LastSeq is the highest seq accepted from agent on thread, or 0.
	LastSeq(agent, thread string) float64
}

// Received is an envelope as its recipient has read it.
type Received struct {
	Envelope
	Signature string
	Plaintext []byte
}

// Receive checks and decrypts a request from the agent's inbox. Its errors are
// WireErrors, in the contract's order for a recipient. With an error comes the
// envelope's id if it has one, and the whole envelope once its sender is proved.
func (a Identity) Receive(request []byte, senders Senders, now time.Time) (Received, error) {
	p, err := readPosted(request)
	unproved := Received{Envelope: Envelope{ID: p.ID}}
	switch {
	case errors.Is(err, ErrUnsupportedVersion):
		return unproved, err
	case len(request) > MaxEnvelopeBytes:
		return unproved, ErrEnvelopeTooLarge
	case err != nil:
		return unproved, err
	case math.IsInf(p.Seq, 0) || math.IsInf(p.TTL, 0):
		return unproved, ErrInvalidJSON
	case !senders.Bonded(p.From):
		return unproved, ErrRecipientNotAllowed
	case !p.signedBySender():
		return unproved, ErrInvalidSignature
	case !p.routedTo(a.ID):
		return unproved, ErrRoutingMismatch
	}
	r := Received{Envelope: p.Envelope, Signature: p.signature}
	switch {
	case r.Seq <= senders.LastSeq(r.From, r.Thread):
		return r, ErrStaleSeq
	case r.TTL <= float64(now.Unix()):
		return r, ErrEnvelopeExpired
	}
	if r.Plaintext, err = a.Decrypt(r.From, r.Payload); err != nil {
		return r, ErrInvalidPayload.Because("it cannot be decrypted")
	}
	return r, nil
}
