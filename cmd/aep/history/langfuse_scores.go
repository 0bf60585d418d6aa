package history

import (
	"cmp"
	"encoding/hex"
	"errors"
	"iter"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// Score is a judgement of a run, of a step of one, or of a conversation.
type Score struct {
	ID, Name, Comment, Source, Author string
	TraceID, SpanID, Conversation     string
	// Value is a float64, a bool or a string.
	Value any
	Time  time.Time
}

// langfuseScoreRow is a score of any of Langfuse's exports. Version 3 of its API has a subject in place of the three ids.
type langfuseScoreRow struct {
	ID, Name, Comment, Source, AuthorUserID string
	TraceID, ObservationID, SessionID       string
	Subject                                 struct{ Kind, ID, TraceID string }
	DataType, StringValue                   string
	Value                                   jsontext.Value
	Timestamp                               instant
}

func langfuseScore(record []byte) iter.Seq[Entry] { return only(readScore(record)) }

func readScore(record []byte) Entry {
	var row langfuseScoreRow
	if err := decode(record, &row); err != nil {
		return Entry{ID: row.ID, Err: err}
	}
	switch subject := row.Subject; subject.Kind {
	case "trace":
		row.TraceID = subject.ID
	case "observation":
		row.TraceID, row.ObservationID = subject.TraceID, subject.ID
	case "session":
		row.SessionID = subject.ID
	}
	score := &Score{
		ID: row.ID, Name: row.Name, Comment: row.Comment, Source: row.Source, Author: row.AuthorUserID, Value: row.value(), Time: row.Timestamp.time(),
		TraceID: hex.EncodeToString(langfuseID(row.TraceID, traceIDBytes)), SpanID: hex.EncodeToString(langfuseID(row.ObservationID, spanIDBytes)),
		Conversation: row.SessionID,
	}
	switch {
	case row.ID == "" || row.Name == "" || score.Value == nil || row.Timestamp == 0:
		return Entry{ID: row.ID, Err: errors.New("a score needs an id, a name, a value and a timestamp")}
	case row.TraceID == "" && row.SessionID == "":
		return Entry{ID: row.ID, Err: errors.New("the score is of no trace or session; those of dataset runs are not imported, and /v3/scores needs subject among its fields")}
	}
	return Entry{ID: row.ID, Score: score}
}

// value passes over the number that a category or a text also has.
func (row *langfuseScoreRow) value() any {
	v := parse(row.Value)
	switch text := cmp.Or(row.StringValue, v.Str); {
	case row.DataType == "BOOLEAN" && v.Type != gjson.Null:
		return v.Bool()
	case row.DataType == "NUMERIC" && v.Type == gjson.Number:
		return v.Num
	case row.DataType != "NUMERIC" && text != "":
		return text
	}
	return nil
}
