package history

import (
	"errors"
	"iter"

	"github.com/aep-pipeline/aep-pipeline/pkg/langfuse"
)

func langfuseScore(record []byte) iter.Seq[Entry] { return only(readScore(record)) }

func readScore(record []byte) Entry {
	var row struct {
		langfuse.Score
		Timestamp instant
	}
	if err := decode(record, &row); err != nil {
		return Entry{ID: row.ID, Err: err}
	}
	// Without an id, a second import would store the score again.
	if row.ID == "" || row.Timestamp == 0 {
		return Entry{ID: row.ID, Err: errors.New("a score needs an id and a timestamp")}
	}
	score, err := row.Convert(row.Timestamp.time())
	if err != nil {
		return Entry{ID: row.ID, Err: err}
	}
	return Entry{ID: row.ID, Score: &score}
}
