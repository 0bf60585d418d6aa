// Package auth owns API keys and people's sessions: issuing them, and each pod's copy of them with their projects and members.
package auth

import (
	"context"
	"crypto/sha256"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth/secrets"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/groupcommit"
)

const (
	// pollInterval keeps a revocation well within a second of every pod.
	pollInterval   = 300 * time.Millisecond
	refreshTimeout = 2 * time.Second
)

// The scopes of a key.
const (
	ScopeRead  = "read"
	ScopeWrite = "write"
)

// Reasons why a key does not work.
var (
	ErrUnknownKey = errors.New("unknown API key")
	ErrRevokedKey = errors.New("revoked API key")
)

// Key is a stored key, ready for use.
type Key struct {
	settings.APIKey
	// Secret is the HMAC secret. It is empty if the key has none, and also if
	// it could not be decrypted, so ask Signs whether to check signatures.
	Secret string
	// Limits is the key's project, as it was when the key was looked up.
	Limits *settings.Project
	// Redaction is nil if the key's events have no rules.
	Redaction *Redaction
}

// Can reports whether the key has a scope.
func (k *Key) Can(scope string) bool { return slices.Contains(k.Scopes, scope) }

// Signs reports whether events sent with the key must be signed.
func (k *Key) Signs() bool { return k.SealedSecret != nil }

// Keyring holds a copy of every key, project, session and member, so that requests need no query
// and known keys work while Postgres is down.
type Keyring struct {
	store     *settings.Store
	box       *secrets.Box
	log       *slog.Logger
	current   atomic.Pointer[snapshot]
	refreshes *groupcommit.Group[*error]
}

type snapshot struct {
	version  uuid.UUID // zero until the first load
	keys     map[[sha256.Size]byte]*Key
	rules    map[settings.Sender]*Redaction
	replaced chan struct{}
	people
}

// NewKeyring returns an empty keyring. Run fills it.
func NewKeyring(st *settings.Store, box *secrets.Box, log *slog.Logger) *Keyring {
	r := &Keyring{store: st, box: box, log: log}
	r.current.Store(&snapshot{replaced: make(chan struct{})})
	r.refreshes = groupcommit.New(1, func(results []*error) {
		err := r.load()
		for _, result := range results {
			*result = err
		}
	})
	return r
}

// Run keeps the copy fresh until ctx ends.
func (r *Keyring) Run(ctx context.Context) error {
	failing := false
	for {
		err := r.Refresh()
		if err != nil && !failing {
			r.log.Warn("cannot refresh API keys; using the last copy", "error", err)
		}
		failing = err != nil
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pollInterval):
		}
	}
}

// Refresh brings in every change that was committed before the call.
func (r *Keyring) Refresh() (err error) {
	r.refreshes.Do(&err)
	return err
}

// Loaded is a readiness check: it fails until the keyring has its first copy.
func (r *Keyring) Loaded(context.Context) error {
	if r.current.Load().version == uuid.Nil {
		return errors.New("API keys are not loaded yet")
	}
	return nil
}

// Lookup returns the live key that raw is. An error other than ErrUnknownKey
// and ErrRevokedKey means that Postgres could not be asked.
func (r *Keyring) Lookup(raw string) (*Key, error) {
	hash := sha256.Sum256([]byte(raw))
	key := r.current.Load().keys[hash]
	if key == nil {
		// It may have been made on another pod a moment ago.
		if err := r.Refresh(); err != nil {
			return nil, err
		}
		key = r.current.Load().keys[hash]
	}
	switch {
	case key == nil:
		return nil, ErrUnknownKey
	case key.RevokedAt != nil:
		return nil, ErrRevokedKey
	}
	return key, nil
}

// Watch reports whether a key still works, and gives a channel that closes
// when that may have changed.
func (r *Keyring) Watch(key *Key) (live bool, changed <-chan struct{}) {
	current := r.current.Load()
	key = current.keys[[sha256.Size]byte(key.Hash)]
	return key != nil && key.RevokedAt == nil, current.replaced
}

func (r *Keyring) load() error {
	ctx, cancel := context.WithTimeout(context.Background(), refreshTimeout)
	defer cancel()

	old := r.current.Load()
	version, err := r.store.SettingsVersion(ctx)
	if err != nil || version == old.version {
		return err
	}
	stored, err := r.store.Keys(ctx)
	if err != nil {
		return err
	}
	// Read after the keys, these hold the project of each.
	projects, err := r.store.Projects(ctx)
	if err != nil {
		return err
	}
	sources, err := r.store.RedactionRules(ctx)
	if err != nil {
		return err
	}
	rules := r.compileRules(sources, old.rules)
	byID := make(map[string]*settings.Project, len(projects))
	for i := range projects {
		byID[projects[i].ID] = &projects[i]
	}
	keys := make(map[[sha256.Size]byte]*Key, len(stored))
	for _, apiKey := range stored {
		key := &Key{APIKey: apiKey, Limits: byID[apiKey.Project], Redaction: rules[settings.Sender{Project: apiKey.Project, Tenant: apiKey.Tenant}]}
		if key.Signs() && key.RevokedAt == nil {
			key.Secret, err = r.box.Open(key.SealedSecret, key.ID.String())
			if err != nil {
				r.log.Error("events sent with this key will get 503", "key_id", key.ID, "error", err)
			}
		}
		keys[[sha256.Size]byte(key.Hash)] = key
	}
	people, err := r.loadPeople(ctx)
	if err != nil {
		return err
	}
	r.current.Store(&snapshot{version: version, keys: keys, rules: rules, people: people, replaced: make(chan struct{})})
	close(old.replaced)
	return nil
}
