package sdk_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

func TestAnAlertIsCreatedReplacedAndDeleted(t *testing.T) {
	client, ctx := newClient(t, newKey(t).Key), t.Context()
	created, err := client.CreateAlert(ctx, aep.AlertRule{Query: &aep.Query{Measures: aep.Texts{"count"}}, Above: new(5.0)})
	require.NoError(t, err)
	assert.Equal(t, new(5.0), created.Above)

	_, err = client.ReplaceAlert(ctx, created.ID, aep.AlertRule{Failures: &aep.FailureWatch{Kind: aep.KindLoop}})
	require.NoError(t, err)
	stored, err := client.Alert(ctx, created.ID)
	require.NoError(t, err)
	assert.Contains(t, stored.Description, "A group of loops is new")
	_, err = client.TestAlert(ctx, created.ID)
	require.ErrorContains(t, err, "No enabled webhook")

	require.NoError(t, client.DeleteAlert(ctx, created.ID))
	_, err = client.Alert(ctx, created.ID)
	require.ErrorIs(t, err, aep.ErrNotFound)
}
