package store

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/internal/seal"
)

const (
	notes Table[string] = "notes"
	lines Log[string]   = "lines"
)

func open(t *testing.T) *DB {
	db, err := Open(filepath.Join(t.TempDir(), "db"), seal.NewKey())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}

func must(t *testing.T, db *DB, work func(*Tx)) {
	require.NoError(t, db.Do(func(tx *Tx) error {
		work(tx)
		return nil
	}))
}

func TestATransactionIsWholeOrNothing(t *testing.T) {
	db := open(t)
	must(t, db, func(tx *Tx) { notes.Put(tx, "secret name", "secret text") })
	require.Error(t, db.Do(func(tx *Tx) error {
		notes.Delete(tx, "secret name")
		notes.Put(tx, "other", "lost")
		return errors.New("no")
	}))
	must(t, db, func(tx *Tx) { assert.Equal(t, []string{"secret text"}, slices.Collect(notes.All(tx))) })

	content, err := os.ReadFile(db.bolt.Path())
	require.NoError(t, err)
	assert.NotContains(t, string(content), "secret")
	_, err = Open(db.bolt.Path(), seal.NewKey())
	assert.ErrorIs(t, err, ErrInUse)
}

func TestALogNeverReusesANumberAndCanBeEmptiedInALoop(t *testing.T) {
	db := open(t)
	must(t, db, func(tx *Tx) {
		assert.Equal(t, []uint64{1, 7, 8}, []uint64{lines.Append(tx, 0, "a"), lines.Append(tx, 7, "b"), lines.Append(tx, 3, "c")})
		assert.Equal(t, map[uint64]string{7: "b", 8: "c"}, maps.Collect(lines.After(tx, 1)))
		for range 500 {
			lines.Append(tx, 0, "enough to fill several pages")
		}
	})
	must(t, db, func(tx *Tx) {
		for n := range lines.After(tx, 0) {
			lines.Delete(tx, n)
		}
		lines.Append(tx, 0, "next")
		assert.Equal(t, map[uint64]string{509: "next"}, maps.Collect(lines.After(tx, 0)))
	})
}

func TestARecordCannotBeMovedToAnotherPlace(t *testing.T) {
	db := open(t)
	must(t, db, func(tx *Tx) {
		notes.Put(tx, "approved", "yes")
		bucket := tx.bucket(string(notes))
		require.NoError(t, bucket.Put(notes.key(tx, "declined"), bucket.Get(notes.key(tx, "approved"))))
	})
	assert.ErrorContains(t, db.Do(func(tx *Tx) error {
		_, found := notes.Get(tx, "declined")
		assert.False(t, found)
		return nil
	}), "damaged")
}
