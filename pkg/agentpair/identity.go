package agentpair

import (
	"crypto/ecdh"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha512"
	"errors"

	"filippo.io/edwards25519"
	"github.com/go-json-experiment/json"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/internal/seal"
)

// Identity is an agent's key. A relay never holds one.
type Identity struct {
	ID  string
	key ed25519.PrivateKey
}

// NewIdentity derives an identity from 32 bytes, or makes a new one if seed is nil.
func NewIdentity(seed []byte) Identity {
	if seed == nil {
		seed = make([]byte, ed25519.SeedSize)
		rand.Read(seed)
	}
	key := ed25519.NewKeyFromSeed(seed)
	return Identity{ID: idPrefix + Encode(key[ed25519.SeedSize:]), key: key}
}

// String returns the id, so that printing an identity does not print its key.
func (a Identity) String() string { return a.ID }

// GoString is String for the verb %#v.
func (a Identity) GoString() string { return a.ID }

// Sign returns a signature in its wire form.
func (a Identity) Sign(message []byte) string { return Encode(ed25519.Sign(a.key, message)) }

// Allowlist returns the request that lets exactly these senders write to the agent.
func (a Identity) Allowlist(senders ...string) []byte {
	blob, _ := json.Marshal(map[string]any{"agent_id": a.ID, "allowed": senders}, json.Deterministic(true)) // only strings
	request, _ := json.Marshal(map[string]string{"blob": Encode(blob), "sig": a.Sign(blob)}, json.Deterministic(true))
	return request
}

// Wrap returns the request that posts an envelope from the agent.
func (a Identity) Wrap(e Envelope) ([]byte, error) {
	e.Version, e.From = 1, a.ID
	blob, err := json.Marshal(e)
	if err != nil {
		return nil, err
	}
	return json.Marshal(map[string]any{"v": 1, "from": e.From, "to": e.To, "blob": Encode(blob), "sig": a.Sign(blob)}, json.Deterministic(true))
}

// Encrypt returns a payload that only the agent and peer can read.
func (a Identity) Encrypt(peer string, plaintext []byte) (string, error) {
	key, err := a.keyWith(peer)
	if err != nil {
		return "", err
	}
	return Encode(key.Seal(plaintext, nil)), nil
}

// Decrypt reads a payload that passed between the agent and peer.
func (a Identity) Decrypt(peer, payload string) ([]byte, error) {
	key, err := a.keyWith(peer)
	if err != nil {
		return nil, err
	}
	sealed, ok := Decode(payload)
	if !ok {
		return nil, errors.New("the payload is not a nonce and ciphertext in base64url")
	}
	return key.Open(sealed, nil)
}

// keyWith agrees a key by X25519, between the two Ed25519 keys in their Montgomery form.
func (a Identity) keyWith(peer string) (seal.Key, error) {
	key, ok := publicKey(peer)
	point, err := new(edwards25519.Point).SetBytes(key)
	if !ok || err != nil {
		return seal.Key{}, errors.New("the peer is not an agent id")
	}
	scalar := sha512.Sum512(a.key.Seed())
	private, _ := ecdh.X25519().NewPrivateKey(scalar[:32]) // these two fail only on a wrong length
	public, _ := ecdh.X25519().NewPublicKey(point.BytesMontgomery())
	secret, err := private.ECDH(public)
	if err != nil {
		return seal.Key{}, err
	}
	return seal.Derive(secret, "agentpair-envelope-v1"), nil
}
