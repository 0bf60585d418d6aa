// Package spake2 is the asymmetric SPAKE2 of the Rust crate spake2 0.4 on
// edwards25519, which AgentPair uses. It is not the SPAKE2 of RFC 9382.
//
// Every operation on a secret scalar takes constant time.
package spake2

import (
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"

	"filippo.io/edwards25519"
)

// Side is the first byte of a party's message.
type Side byte

// The two sides.
const (
	A Side = 'A'
	B Side = 'B'
)

// Entropy is the random bytes from which a party's scalar comes. They serve one exchange.
type Entropy [64]byte

// blinds holds M and N, whose discrete logarithms nobody knows.
var blinds = map[Side]*edwards25519.Point{
	A: mustPoint("15cfd18e385952982b6a8f8c7854963b58e34388c8e6dae891db756481a02312"),
	B: mustPoint("f04f2e7eb734b2a8f8b472eaf9c3c632576ac64aea650b496a8a20ff00e583c3"),
}

func mustPoint(text string) *edwards25519.Point {
	encoded, _ := hex.DecodeString(text)
	point, err := new(edwards25519.Point).SetBytes(encoded)
	if err != nil {
		panic(err)
	}
	return point
}

// ErrBadMessage is a message of the wrong length or side, or one that is not a point.
var ErrBadMessage = errors.New("the peer's SPAKE2 message is malformed")

// Party is one side of one exchange.
type Party struct {
	Side               Side
	Password, IDA, IDB string
	Entropy            Entropy
}

// Message returns what the party sends.
func (p Party) Message() []byte {
	point := new(edwards25519.Point).ScalarBaseMult(p.scalar())
	point.Add(point, p.blind(p.Side))
	return append([]byte{byte(p.Side)}, point.Bytes()...)
}

// Finish returns the key. A wrong password gives no error, only another key.
func (p Party) Finish(peerMessage []byte) ([]byte, error) {
	shared, err := p.sharedPoint(peerMessage)
	if err != nil {
		return nil, err
	}
	fromA, fromB := p.Message(), peerMessage
	if p.Side == B {
		fromA, fromB = fromB, fromA
	}
	password, idA, idB := sha256.Sum256([]byte(p.Password)), sha256.Sum256([]byte(p.IDA)), sha256.Sum256([]byte(p.IDB))
	key := sha256.Sum256(slices.Concat(password[:], idA[:], idB[:], fromA[1:], fromB[1:], shared.Bytes()))
	return key[:], nil
}

// sharedPoint does not multiply by the cofactor, since the crate does not. A
// peer may so learn the last three bits of a scalar that is never used again.
func (p Party) sharedPoint(peerMessage []byte) (*edwards25519.Point, error) {
	peer := A + B - p.Side
	if len(peerMessage) == 0 || Side(peerMessage[0]) != peer {
		return nil, ErrBadMessage
	}
	point, err := new(edwards25519.Point).SetBytes(peerMessage[1:])
	if err != nil {
		return nil, ErrBadMessage
	}
	point.Subtract(point, p.blind(peer))
	return point.ScalarMult(p.scalar(), point), nil
}

func (p Party) blind(side Side) *edwards25519.Point {
	return new(edwards25519.Point).ScalarMult(p.passwordScalar(), blinds[side])
}

func (p Party) scalar() *edwards25519.Scalar { return reduce(p.Entropy) }

// passwordScalar reads 48 derived bytes as a big-endian number.
func (p Party) passwordScalar() *edwards25519.Scalar {
	derived, _ := hkdf.Key(sha256.New, []byte(p.Password), nil, "SPAKE2 pw", 48) // fails only for a key that is far longer
	slices.Reverse(derived)
	var wide [64]byte
	copy(wide[:], derived)
	return reduce(wide)
}

func reduce(littleEndian [64]byte) *edwards25519.Scalar {
	scalar, _ := edwards25519.NewScalar().SetUniformBytes(littleEndian[:]) // fails only on a wrong length
	return scalar
}
