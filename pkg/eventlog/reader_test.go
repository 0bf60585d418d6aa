package eventlog_test

import (
	"context"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
)

func TestAPollThatExpectsRecordsEndsAtALull(t *testing.T) {
	log, _ := open(t, map[string]string{"KAFKA_SINGLE_NODE": "true"}, kfake.NumBrokers(1))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	require.NoError(t, log.Prepare(ctx))
	reader, err := log.Join(func(_ context.Context, partitions []record.Partition) (record.Positions, error) {
		positions := record.Positions{}
		for _, p := range partitions {
			positions[p] = record.Position{Epoch: record.NoEpoch}
		}
		return positions, nil
	})
	require.NoError(t, err)
	defer reader.Close()
	poll := func() int {
		runs, err := reader.Poll(ctx, ctx, time.Millisecond)
		require.NoError(t, err)
		return len(slices.Concat(slices.Collect(maps.Values(runs))...))
	}

	event := &record.Record{Header: aep.Header{Type: aep.TaskCreated}, Received: time.Now(), JSON: []byte(`{}`)}
	_, err = log.Append(ctx, []*record.Record{event, event, event})
	require.NoError(t, err)
	polled := 0
	for polled < 3 {
		polled += poll()
	}
	require.Equal(t, 3, polled)
	require.Zero(t, poll())

	cancel()
	_, err = reader.Poll(ctx, ctx, time.Millisecond)
	require.ErrorIs(t, err, context.Canceled)
}
