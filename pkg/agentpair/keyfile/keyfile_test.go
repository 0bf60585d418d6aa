package keyfile

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
)

func TestAProtectedKeyNeedsItsPassphrase(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "agent")
	_, err := Create(dir, "eleven char")
	require.ErrorContains(t, err, "at least 12")
	_, err = Create(dir, "caf\u00e9 au lait")
	require.NoError(t, err)
	for path, want := range map[string]os.FileMode{dir: 0o700, filepath.Join(dir, name): 0o600} {
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.Equal(t, want, info.Mode().Perm())
	}

	f, err := Read(dir)
	require.NoError(t, err)
	for i := range len(f.Seed) - 31 {
		require.NotEqual(t, f.AgentID, agentpair.NewIdentity(f.Seed[i:i+32]).ID, "the seed is in the file")
	}
	_, err = f.Unlock("")
	assert.ErrorIs(t, err, ErrWrongPassphrase)
	secrets, err := f.Unlock("cafe\u0301 au lait")
	require.NoError(t, err, "another keyboard's spelling of the same letters")
	assert.Equal(t, f.AgentID, secrets.Identity.ID)
	assert.Equal(t, secrets.Person, f.PersonKey("caf\u00e9 au lait"))
	assert.NotEqual(t, secrets.Person, f.PersonKey("another one"))

	f.AgentID = agentpair.NewIdentity(nil).ID
	_, err = f.Unlock("caf\u00e9 au lait")
	assert.ErrorIs(t, err, ErrWrongPassphrase, "the id cannot be changed")
}

func TestAnOpenKeyCannotStandInForAProtectedOne(t *testing.T) {
	f, err := Create(t.TempDir(), "")
	require.NoError(t, err)
	_, err = f.Unlock("the owner's passphrase")
	assert.ErrorIs(t, err, ErrWrongPassphrase)
}

func TestCreateTakesOverNothing(t *testing.T) {
	dir := t.TempDir()
	_, err := Read(dir)
	assert.ErrorIs(t, err, ErrMissing)
	require.NoError(t, os.WriteFile(filepath.Join(dir, name+".123"), nil, 0o600))
	_, err = Create(dir, "")
	require.NoError(t, err, "what a killed Create has left is no obstacle")
	_, err = Create(dir, "")
	assert.ErrorContains(t, err, "already holds an agent")
	_, err = Create(filepath.Dir(dir), "")
	assert.ErrorContains(t, err, "not empty")

	for content, want := range map[string]string{`{"format":2}`: "has format 2", `{"format":1,"seed":"AAAA"}`: "is damaged", ``: "is damaged"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		_, err = Read(dir)
		assert.ErrorContains(t, err, want)
	}
}
