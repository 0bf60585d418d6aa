// Package keyfile owns an agent's secret key on disk, and the passphrase that
// keeps other programs of the same user from it.
package keyfile

import (
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/internal/seal"
)

const (
	name = "key.json"
	// format covers the whole data directory.
	format = 1
	// MinPassphrase is in characters. Whoever can read the file can guess at leisure.
	MinPassphrase = 12
)

// Why a key cannot be had.
var (
	ErrMissing         = errors.New("there is no agent in the directory")
	ErrWrongPassphrase = errors.New("the passphrase is wrong")
)

// File is the content of a key file.
type File struct {
	Format  int    `json:"format"`
	AgentID string `json:"agent_id"`
	// Salt is empty if there is no passphrase. Otherwise Seed is encrypted.
	Salt []byte `json:"salt,omitzero"`
	Seed []byte `json:"seed"`
}

// Create makes a new key in dir, which must be missing or empty. With an empty
// passphrase, any program that runs as the user can read the key.
func Create(dir, passphrase string) (*File, error) {
	if passphrase != "" && utf8.RuneCountInString(passphrase) < MinPassphrase {
		return nil, fmt.Errorf("the passphrase must have at least %d characters", MinPassphrase)
	}
	if err := CheckUnused(dir); err != nil {
		return nil, err
	}
	f := &File{Format: format, Seed: make([]byte, ed25519.SeedSize)}
	rand.Read(f.Seed)
	f.AgentID = agentpair.NewIdentity(f.Seed).ID
	if passphrase != "" {
		f.Salt = make([]byte, 16)
		rand.Read(f.Salt)
		f.Seed = seal.Derive(f.stretch(passphrase), seedInfo).Seal(f.Seed, []byte(f.AgentID))
	}
	return f, f.write(dir)
}

// CheckUnused returns an error unless Create may use dir. It keeps a slip from
// replacing a key, or from taking over a directory that holds something else.
func CheckUnused(dir string) error {
	entries, err := os.ReadDir(dir)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name }):
		return fmt.Errorf("%s already holds an agent", dir)
	case slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !strings.HasPrefix(e.Name(), name+".") }):
		return fmt.Errorf("%s is not empty; choose another directory", dir)
	}
	return nil
}

// write leaves a whole key or none, even after a power cut, and never replaces one.
func (f *File) write(dir string) error {
	content, err := json.Marshal(f, jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.Chmod(dir, 0o700)); err != nil {
		return err
	}
	temp, err := os.CreateTemp(dir, name+".*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(append(content, '\n'))
	if err := errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	if err := os.Link(temp.Name(), filepath.Join(dir, name)); err != nil {
		return err
	}
	parent, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(parent.Sync(), parent.Close())
}

// Read returns the key file in dir.
func Read(dir string) (*File, error) {
	path := filepath.Join(dir, name)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w %s", ErrMissing, dir)
	} else if err != nil {
		return nil, err
	}
	f := &File{}
	switch err := json.Unmarshal(content, f); {
	case err == nil && f.Format != format:
		return nil, fmt.Errorf("%s has format %d, and this version reads format %d", path, f.Format, format)
	case err != nil || !f.Protected() && (len(f.Seed) != ed25519.SeedSize || agentpair.NewIdentity(f.Seed).ID != f.AgentID):
		return nil, fmt.Errorf("%s is damaged", path) // the parser's error could quote the key
	}
	return f, nil
}

// Protected reports whether the key has a passphrase.
func (f *File) Protected() bool { return len(f.Salt) > 0 }

// Secrets is an unlocked key file. Each key has one use.
type Secrets struct {
	Identity agentpair.Identity
	// State encrypts the agent's state, and Verifier keys the hashes of approval codes.
	State, Verifier seal.Key
	Person          PersonKey
}

// PersonKey is the secret that an agent shares with the person who approves for it.
type PersonKey seal.Key

const (
	seedInfo   = "aep-agentpair-seed-v1"
	personInfo = "aep-agentpair-person-v1"
)

// Unlock returns the agent's secrets. A key that is not Protected takes only the empty passphrase.
func (f *File) Unlock(passphrase string) (Secrets, error) {
	root, seed := f.Seed, f.Seed
	if f.Protected() {
		root = f.stretch(passphrase)
		var err error
		if seed, err = seal.Derive(root, seedInfo).Open(f.Seed, []byte(f.AgentID)); err != nil {
			return Secrets{}, ErrWrongPassphrase
		}
	} else if passphrase != "" {
		// Someone may have put their own key in place of a protected one.
		return Secrets{}, fmt.Errorf("%w: the key has none", ErrWrongPassphrase)
	}
	return Secrets{
		Identity: agentpair.NewIdentity(seed), Person: PersonKey(seal.Derive(root, personInfo)),
		State: seal.Derive(seed, "aep-agentpair-state-v1"), Verifier: seal.Derive(seed, "agentpair-approval-v1"),
	}, nil
}

// PersonKey returns Secrets.Person without decrypting the agent's key. A wrong
// passphrase gives a key that the agent will refuse.
func (f *File) PersonKey(passphrase string) PersonKey {
	if f.Protected() {
		return PersonKey(seal.Derive(f.stretch(passphrase), personInfo))
	}
	return PersonKey(seal.Derive(f.Seed, personInfo))
}

// stretch is Argon2id with the second setting of RFC 9106: 3 passes over 64 MiB in
// 4 lanes. The setting is not in the file, where another program could weaken it.
func (f *File) stretch(passphrase string) []byte {
	return argon2.IDKey([]byte(norm.NFKC.String(passphrase)), f.Salt, 3, 64<<10, 4, 32)
}
