package agentpair

import (
	"bytes"
	"math"
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/internal/jsonobject"
)

// MaxEnvelopeBytes bounds an envelope as it is posted.
const MaxEnvelopeBytes = 64 << 10

// Envelope is the signed body of a message.
type Envelope struct {
	Version float64 `json:"v"`
	ID      string  `json:"id"`
	From    string  `json:"from"`
	To      string  `json:"to"`
	Type    string  `json:"type"`
	Thread  string  `json:"thread"`
	Seq     float64 `json:"seq"`
	// TTL is the Unix time, in seconds, after which it may be dropped.
	TTL float64 `json:"ttl"`
	// Payload is ciphertext.
	Payload string `json:"payload"`
}

// posted is an envelope with the outer layer that it was posted in.
type posted struct {
	Envelope
	outerFrom, outerTo, signature string
	blob                          []byte
}

// readPosted returns what it could read, even with an error.
func readPosted(request []byte) (p posted, err error) {
	outer := jsonobject.Read(request)
	version := outer.Number("v")
	if outer.Err() == nil && version != 1 {
		return p, ErrUnsupportedVersion
	}
	p.outerFrom, p.outerTo, p.signature = outer.Text("from"), outer.Text("to"), outer.Text("sig")
	blob, decoded := Decode(outer.Text("blob"))
	body := jsonobject.Read(blob)
	p.blob, p.Envelope = blob, Envelope{
		Version: body.Number("v"), ID: body.Text("id"), From: body.Text("from"), To: body.Text("to"), Type: body.Text("type"),
		Thread: body.Text("thread"), Seq: body.Number("seq"), TTL: body.Number("ttl"), Payload: body.Text("payload"),
	}
	switch {
	case outer.Err() != nil || !decoded || body.Err() != nil || nestsTooDeeply(request):
		return p, ErrInvalidJSON
	case p.Version != version:
		return p, ErrVersionMismatch
	}
	return p, nil
}

// nestsTooDeeply reports whether a request that can be parsed alone could not
// be within the reply to a pull, where it would spoil the whole inbox.
func nestsTooDeeply(request []byte) bool {
	// The parser stops at 10,000 levels, so few requests need the second look.
	const suspect = 9000
	return bytes.Count(request, []byte("["))+bytes.Count(request, []byte("{")) > suspect &&
		!isJSON(slices.Concat([]byte("[["), request, []byte("]]")))
}

func (p posted) routedTo(recipient string) bool {
	return p.To == recipient && p.outerTo == recipient && p.From == p.outerFrom
}

func (p posted) signedBySender() bool { return Verify(p.From, p.blob, p.signature) }

// ParseEnvelope checks that a request is an envelope for recipient, signed by
// its sender. Its errors are WireErrors, in the contract's order for a relay.
func ParseEnvelope(request []byte, recipient string) (Envelope, error) {
	p, err := readPosted(request)
	switch {
	case err != nil:
		return Envelope{}, err
	case !p.routedTo(recipient):
		return Envelope{}, ErrRoutingMismatch
	case p.TTL <= 0 || math.IsInf(p.TTL, 0):
		return Envelope{}, ErrEnvelopeExpired
	case !p.signedBySender():
		return Envelope{}, ErrInvalidSignature
	}
	return p.Envelope, nil
}
