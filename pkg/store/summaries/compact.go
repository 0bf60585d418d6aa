package summaries

import (
	"encoding/binary"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/varint"
)

// A short run's row takes more disk than its events, so these columns leave out what another has. Each must be read after that one.
type (
	// sessionID is NULL where it is the trace's id, as for spans.
	sessionID Extent
	// startedText and updatedText go with the columns started_at and active_at.
	startedText Extent
	updatedText Extent
)

func (e *sessionID) ScanText(id pgtype.Text) error {
	e.SessionID = id.String
	if !id.Valid {
		e.SessionID = e.TraceID
	}
	return nil
}

func (e *startedText) ScanText(stored pgtype.Text) error {
	e.StartedText = spelling(stored.String, e.Started.Time)
	return nil
}

func (e *updatedText) ScanText(stored pgtype.Text) error {
	e.UpdatedText = spelling(stored.String, e.Active.Time)
	return nil
}

// The sender's spelling of a time is stored as a letter and a rest. The letter's distance from noneShared is how
// many bytes the spelling shares with that of a nearby time in usualLayout. Without a letter it is stored whole.
const usualLayout, noneShared = "2006-01-02T15:04:05.000000Z", 'A'

func appendSpelling(dst []byte, text string, near time.Time) []byte {
	usual, shared := near.UTC().AppendFormat(make([]byte, 0, 32), usualLayout), 0
	for shared < min(len(text), len(usual)) && text[shared] == usual[shared] {
		shared++
	}
	return append(append(dst, noneShared+byte(shared)), text[shared:]...)
}

func spelling(stored string, near time.Time) string {
	if stored == "" || stored[0] < noneShared {
		return stored
	}
	usual := near.UTC().AppendFormat(make([]byte, 0, 40), usualLayout)
	return string(append(usual[:min(int(stored[0]-noneShared), len(usual))], stored[1:]...))
}

// storedTally has for each line its two rollup.UsageLabels and its rollup.Counts, each of the three after its length as a uvarint.
type storedTally usage.Tally

func (t storedTally) appendTo(dst []byte) []byte {
	for _, line := range t {
		model, terms := rollup.UsageLabels(line)
		for _, part := range [...][]byte{[]byte(model), []byte(terms), rollup.EncodeUsage(make([]byte, 0, 96), line)} {
			dst = append(binary.AppendUvarint(dst, uint64(len(part))), part...)
		}
	}
	return dst
}

func (t *storedTally) ScanBytes(data []byte) error {
	*t = nil
	for in := (varint.Reader{Data: data}); len(in.Data) > 0; {
		model, terms, counts := in.Bytes(in.Unsigned()), in.Bytes(in.Unsigned()), in.Bytes(in.Unsigned())
		line, err := rollup.DecodeUsage(counts, string(model), string(terms))
		if err != nil || in.Damaged {
			return errors.New("a run's stored usage is damaged")
		}
		*t = append(*t, line)
	}
	return nil
}
