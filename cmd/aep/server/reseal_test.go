package server

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth/secrets"
	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/storetest"
)

func TestRotatingTheSecretsKey(t *testing.T) {
	db, log := storetest.New(t), slog.New(slog.DiscardHandler)
	old, next, wrong := strings.Repeat("o", 32), strings.Repeat("n", 32), strings.Repeat("w", 32)
	keyring := func(key string, previous ...string) *auth.Keyring {
		box, err := secrets.NewBox(key, previous...)
		require.NoError(t, err)
		return auth.NewKeyring(db.Settings, box, log)
	}
	migrate := func(key, previous string) error {
		env := map[string]string{"DATABASE_URL": db.URL, "SECRETS_KEY": key, "SECRETS_KEY_PREVIOUS": previous}
		cfg, err := config.Load(func(name string) string { return env[name] }, false)
		require.NoError(t, err)
		return Migrate(t.Context(), cfg, log)
	}
	issue := func(keys *auth.Keyring) string {
		raw := auth.GenerateKey()
		hash, prefix := auth.Fingerprint(raw)
		_, err := keys.Create(t.Context(), auth.KeySpec{Hash: hash, Prefix: prefix, Tenant: "acme", Secret: "swordfish"})
		require.NoError(t, err)
		return raw
	}
	secretOf := func(keys *auth.Keyring, raw string) string {
		key, err := keys.Lookup(raw)
		require.NoError(t, err)
		return key.Secret
	}

	before, during := issue(keyring(old)), issue(keyring(next, old))
	require.Equal(t, "swordfish", secretOf(keyring(next, old), before))
	require.Empty(t, secretOf(keyring(next), before))

	require.ErrorIs(t, migrate(old, wrong), secrets.ErrWrongKey)
	require.ErrorContains(t, migrate("", old), "SECRETS_KEY must be set")
	require.Equal(t, "swordfish", secretOf(keyring(old), before))

	// A revoked key whose secret was lost does not stand in the way.
	lost := keyring(wrong)
	key, err := lost.Lookup(issue(lost))
	require.NoError(t, err)
	_, err = db.Settings.RevokeKey(t.Context(), key.ID, false)
	require.NoError(t, err)

	require.NoError(t, migrate(next, old))
	require.Equal(t, "swordfish", secretOf(keyring(next), before))
	require.Equal(t, "swordfish", secretOf(keyring(next), during))
	require.Empty(t, secretOf(keyring(old), before))
}
