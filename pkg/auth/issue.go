package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"

	"github.com/google/uuid"

	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
)

// prefixLength is how much of a key is kept in the clear to tell it from others: "aep_" and 8 characters.
const prefixLength = 12

// KeySpec describes a key to create.
type KeySpec struct {
	// Hash and Prefix come from Fingerprint, or from the server that made the key.
	Hash    []byte
	Prefix  string
	Tenant  string
	Project string
	Label   string
	Scopes  []string
	// Secret, if set, makes the key require signed events.
	Secret       string
	RateLimitRPM *int
}

// GenerateKey returns a new random key.
func GenerateKey() string {
	random := make([]byte, 24)
	rand.Read(random)
	return "aep_" + hex.EncodeToString(random)
}

// Fingerprint returns what is stored of a key that GenerateKey made.
func Fingerprint(raw string) (hash []byte, prefix string) {
	sum := sha256.Sum256([]byte(raw))
	return sum[:], raw[:min(len(raw), prefixLength)]
}

// Create stores a key. It works at once on every pod.
func (r *Keyring) Create(ctx context.Context, spec KeySpec) (settings.APIKey, error) {
	key := settings.APIKey{
		ID:           uuid.New(),
		Hash:         spec.Hash,
		Prefix:       spec.Prefix,
		Tenant:       spec.Tenant,
		Project:      cmp.Or(spec.Project, settings.DefaultProject),
		Label:        spec.Label,
		Scopes:       append([]string{}, spec.Scopes...),
		RateLimitRPM: spec.RateLimitRPM,
	}
	if spec.Secret != "" {
		key.SealedSecret = r.box.Seal(spec.Secret, key.ID.String())
	}
	return r.store.CreateKey(ctx, key)
}

// Seal encrypts a secret of another kind as those of keys are.
func (r *Keyring) Seal(secret, owner string) []byte { return r.box.Seal(secret, owner) }

// Open decrypts what Seal returned for the same owner.
func (r *Keyring) Open(sealed []byte, owner string) (string, error) { return r.box.Open(sealed, owner) }
