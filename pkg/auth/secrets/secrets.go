// Package secrets encrypts the secrets that the server must be able to read back.
package secrets

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"errors"
)

// A sealed secret is this byte, then AES-256-GCM's nonce, ciphertext and tag.
const version = 1

// ErrWrongKey means that a secret was sealed under another key, or is damaged.
var ErrWrongKey = errors.New("the secret cannot be decrypted with this SECRETS_KEY")

// Box seals secrets under one key, and opens those of previous keys too.
type Box struct {
	// The first seals.
	keys []cipher.AEAD
}

// NewBox derives a box from the values of SECRETS_KEY and SECRETS_KEY_PREVIOUS.
// An empty previous key is no key.
func NewBox(key string, previous ...string) (*Box, error) {
	box := &Box{}
	for i, key := range append([]string{key}, previous...) {
		if i > 0 && key == "" {
			continue
		}
		aead, err := derive(key)
		if err != nil {
			return nil, err
		}
		box.keys = append(box.keys, aead)
	}
	return box, nil
}

func derive(key string) (cipher.AEAD, error) {
	derived, err := hkdf.Key(sha256.New, []byte(key), nil, "aep secrets v1", 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(derived)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// Seal encrypts a secret for one owner, so that it cannot be moved to another row.
func (b *Box) Seal(secret, owner string) []byte {
	return b.keys[0].Seal([]byte{version}, nil, []byte(secret), []byte(owner))
}

// Open decrypts what Seal returned for the same owner.
func (b *Box) Open(sealed []byte, owner string) (string, error) {
	if len(sealed) == 0 || sealed[0] != version {
		return "", ErrWrongKey
	}
	for _, key := range b.keys {
		if secret, err := key.Open(nil, nil, sealed[1:], []byte(owner)); err == nil {
			return string(secret), nil
		}
	}
	return "", ErrWrongKey
}

// Reseal returns the same secret in a form that needs no previous key.
func (b *Box) Reseal(sealed []byte, owner string) ([]byte, error) {
	secret, err := b.Open(sealed, owner)
	if err != nil {
		return nil, err
	}
	return b.Seal(secret, owner), nil
}
