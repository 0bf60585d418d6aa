package record

import (
	"bytes"
	"errors"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// Score is an accepted score. It has an ID, a Time, a TenantID and an author, and a number as its Value is a float64.
type Score struct {
	aep.Score
	Project  string    `json:"project"`
	Received time.Time `json:"received"`
	// Imported marks history, on which no alert fires.
	Imported bool `json:"imported,omitzero"`
}

// In the log a score is the version, a type that no event has, and then JSON.
var scorePrefix = []byte{version, 0xfe}

// ConversationKey identifies a conversation.
func ConversationKey(tenant, id string) Key { return hash('c', tenant, id) }

// Key identifies the score. It also chooses its partition, so one that replaces another comes after it in the log.
func (s *Score) Key() Key { return hash('j', s.TenantID, s.ID) }

// Subject is the key of the score's run or conversation.
func (s *Score) Subject() Key {
	if s.TraceID == "" {
		return ConversationKey(s.TenantID, s.ConversationID)
	}
	return TraceKey(s.TenantID, s.TraceID)
}

// Encode returns the score as the log holds it.
func (s *Score) Encode() ([]byte, error) {
	data, err := json.Marshal(s)
	return append(bytes.Clone(scorePrefix), data...), err
}

// IsScore tells a score in the log from an event.
func IsScore(data []byte) bool { return bytes.HasPrefix(data, scorePrefix) }

// DecodeScore reads what Encode wrote.
func DecodeScore(data []byte) (*Score, error) {
	s := new(Score)
	if json.Unmarshal(bytes.TrimPrefix(data, scorePrefix), s) != nil || s.Validate() != nil {
		return nil, errors.New("record is a score that this build cannot read")
	}
	return s, nil
}
