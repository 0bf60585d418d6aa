package secrets_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth/secrets"
)

func TestOpensOnlyWithSameKeyAndOwner(t *testing.T) {
	box, err := secrets.NewBox("one")
	require.NoError(t, err)
	other, err := secrets.NewBox("two")
	require.NoError(t, err)

	sealed := box.Seal("swordfish", "row 1")
	require.NotContains(t, string(sealed), "swordfish")
	opened, err := box.Open(sealed, "row 1")
	require.NoError(t, err)
	require.Equal(t, "swordfish", opened)

	_, err = box.Open(sealed, "row 2")
	require.ErrorIs(t, err, secrets.ErrWrongKey)
	_, err = other.Open(sealed, "row 1")
	require.ErrorIs(t, err, secrets.ErrWrongKey)
}

func TestAnEmptyPreviousKeyOpensNothing(t *testing.T) {
	empty, err := secrets.NewBox("")
	require.NoError(t, err)
	box, err := secrets.NewBox("one", "")
	require.NoError(t, err)

	_, err = box.Open(empty.Seal("swordfish", "row"), "row")
	require.ErrorIs(t, err, secrets.ErrWrongKey)
}
