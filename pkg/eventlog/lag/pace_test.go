package lag

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
)

func TestTheBacklogMayBeWhatTheStoreTakesWithinTheHorizon(t *testing.T) {
	at := func(after time.Duration, stored, end int64) sample {
		return sample{time.Unix(0, 0).Add(after), map[record.Partition]eventlog.Backlog{{}: {From: record.Position{Offset: stored}, End: end}}}
	}
	for name, c := range map[string]struct {
		then, now sample
		written   int64
		want      bool
	}{
		"at the start":                {at(0, 0, 1999), at(0, 0, 1999), 0, true},
		"past the least backlog":      {at(0, 0, 1999), at(0, 0, 1999), 1, false},
		"within the store's rate":     {at(0, 0, 100), at(horizon, 30_000, 59_000), 0, true},
		"past the store's rate":       {at(0, 0, 100), at(horizon, 30_000, 59_000), 2000, false},
		"by a rate of long ago":       {at(0, 0, 100), at(time.Hour, 30_000, 59_000), 0, false},
		"with one event left waiting": {at(0, 0, 100), at(horizon, 99, 100), 0, false},
	} {
		assert.Equal(t, c.want, hasRoom(c.then, c.now, c.written), name)
	}
}
