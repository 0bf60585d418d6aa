package langfuse

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// Score is one as Langfuse takes or gives it, but for its time. Decode it with json.MatchCaseInsensitiveNames,
// since some exports spell traceId as trace_id.
type Score struct {
	ID, Name, Comment                 string
	TraceID, ObservationID, SessionID string
	// Subject stands for those three in version 3 of the API.
	Subject               struct{ Kind, ID, TraceID string }
	DataType, StringValue string
	Value                 jsontext.Value
}

// Convert returns a valid score, given at a time, or says why there is none.
func (s Score) Convert(at time.Time) (aep.Score, error) {
	switch subject := s.Subject; subject.Kind {
	case "trace":
		s.TraceID = subject.ID
	case "observation":
		s.TraceID, s.ObservationID = subject.TraceID, subject.ID
	case "session":
		s.SessionID = subject.ID
	}
	score := aep.Score{ID: s.ID, Name: s.Name, Comment: s.Comment, Time: at}
	switch {
	case s.TraceID != "":
		score.TraceID, score.StepID = hex.EncodeToString(TraceID(s.TraceID)), hex.EncodeToString(SpanID(s.ObservationID))
	case s.SessionID != "":
		score.ConversationID = s.SessionID
	default:
		return score, errors.New("the score is of no trace or session, and datasets are not kept here")
	}
	if err := s.setValue(&score); err != nil {
		return score, err
	}
	return score, score.Validate()
}

// setValue passes over the number that an export also gives a category or a text.
func (s Score) setValue(score *aep.Score) error {
	v := gjson.ParseBytes(s.Value)
	text := cmp.Or(s.StringValue, v.Str)
	switch kind := s.DataType; {
	case (kind == "TEXT" || kind == "CORRECTION") && text != "":
		// As a category, free text would be too long, and would make a group of each score.
		score.Value, score.Comment = strings.ToLower(kind), strings.TrimSpace(text+"\n\n"+s.Comment)
	case (kind == "CATEGORICAL" || kind == "") && text != "":
		score.Value = text
	case (kind == "NUMERIC" || kind == "") && v.Type == gjson.Number:
		score.Value = v.Num
	case (kind == "BOOLEAN" || kind == "") && v.IsBool(), kind == "BOOLEAN" && v.Type == gjson.Number && (v.Num == 0 || v.Num == 1):
		score.Value = v.Bool()
	case kind == "":
		return errors.New("value must be a number or a string")
	default:
		return fmt.Errorf("value does not fit the data type %.20q", kind)
	}
	return nil
}
