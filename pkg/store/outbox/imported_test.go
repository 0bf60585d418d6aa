package outbox_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/outbox"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/storetest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

func TestAnImportedSessionStallsWithoutAnAlert(t *testing.T) {
	h := newHooked(t, outbox.SessionStalled)

	addHistory := func(session string, events int) {
		var history []*record.Record
		for range events {
			h.Stored++
			r := h.Record(storetest.Event{Session: session, Received: time.Now().Add(-time.Minute)})
			r.Imported = true
			history = append(history, r)
		}
		_, err := h.Writer.Append(t.Context(), h.Batch(0, history...))
		require.NoError(t, err)
	}
	addHistory("old", summaries.MaxWhole+1) // so that it is read again, from blocks, which have no mark
	addHistory("old", 1)
	addHistory("resumed", 1)
	h.Add(storetest.Event{ID: "news", Session: "resumed"})
	h.Tidy()
	h.SettleBy(time.Now().Add(time.Hour))

	assert.Equal(t, run.Stalled, h.Summary(summaries.Session, "old").Reading.Status)
	assert.Equal(t, []string{"news"}, h.due())
}
