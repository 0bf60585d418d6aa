package importer

import (
	"context"
	"errors"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/history"
)

func encodeScore(*history.Score) []byte { return nil }

func (s sender[Tag]) scores(_ context.Context, b batch[Tag]) error {
	s.Refused(b.tags[0], b.records, errors.New("scores cannot be imported"))
	return nil
}
