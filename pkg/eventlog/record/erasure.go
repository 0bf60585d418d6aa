package record

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
)

// ClockSkew is how far the clocks of two pods may differ. Ingest pods stamp the arrival
// that decides whether an event came before an erasure.
const ClockSkew = 250 * time.Millisecond

// Scope is how much an erasure covers.
type Scope string

// The scopes.
const (
	ScopeSession  Scope = "session"
	ScopeWorkflow Scope = "workflow"
	ScopeUser     Scope = "user"
	ScopeTenant   Scope = "tenant"
)

// Erasure orders that the events of a subject which arrived before Cutoff be
// gone for good. It travels in the log, so that it is replayed with them.
type Erasure struct {
	ID     uuid.UUID `json:"id"`
	Scope  Scope     `json:"scope"`
	Tenant string    `json:"tenant"`
	// Subject is the session's, trace's or user's id, and "" for a whole tenant.
	Subject string `json:"subject"`
	// Cutoff is a whole millisecond, as stored arrival times are.
	Cutoff time.Time `json:"cutoff"`
}

// In the log an erasure is the version, a type that no event has, and then JSON.
var erasurePrefix = []byte{version, 0xff}

// Key identifies the subject without naming it.
func (e *Erasure) Key() Key {
	switch e.Scope {
	case ScopeSession:
		return SessionKey(e.Tenant, e.Subject)
	case ScopeWorkflow:
		return TraceKey(e.Tenant, e.Subject)
	case ScopeUser:
		return UserKey(e.Tenant, e.Subject)
	}
	return TenantKey(e.Tenant)
}

// Encode returns the erasure as the log holds it.
func (e *Erasure) Encode() ([]byte, error) {
	data, err := json.Marshal(e)
	return append(bytes.Clone(erasurePrefix), data...), err
}

// IsErasure tells an erasure in the log from an event.
func IsErasure(data []byte) bool { return bytes.HasPrefix(data, erasurePrefix) }

// DecodeErasure reads what Encode wrote.
func DecodeErasure(data []byte) (e Erasure, err error) {
	err = json.Unmarshal(bytes.TrimPrefix(data, erasurePrefix), &e)
	if err != nil || !slices.Contains([]Scope{ScopeSession, ScopeWorkflow, ScopeUser, ScopeTenant}, e.Scope) {
		return e, errors.New("record is an erasure that this build cannot read")
	}
	return e, nil
}
