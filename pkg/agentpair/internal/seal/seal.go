// Package seal is the one form of encryption in AgentPair: a random 24-byte
// nonce, followed by the output of XChaCha20-Poly1305.
package seal

import (
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"

	"golang.org/x/crypto/chacha20poly1305"
)

// Overhead is how much longer a sealed text is than its plaintext.
const Overhead = chacha20poly1305.NonceSizeX + chacha20poly1305.Overhead

// Key is a secret of 32 bytes.
type Key [chacha20poly1305.KeySize]byte

// NewKey returns a random key.
func NewKey() (key Key) {
	rand.Read(key[:])
	return key
}

// Derive is HKDF-SHA-256 with no salt.
func Derive(secret []byte, info string) Key {
	key, _ := hkdf.Key(sha256.New, secret, nil, info, len(Key{})) // fails only for a key that is far longer
	return Key(key)
}

// Seal encrypts plaintext, and ties it to context.
func (k Key) Seal(plaintext, context []byte) []byte {
	nonce := make([]byte, chacha20poly1305.NonceSizeX, len(plaintext)+Overhead)
	rand.Read(nonce)
	return k.aead().Seal(nonce, nonce, plaintext, context)
}

// Open undoes Seal.
func (k Key) Open(sealed, context []byte) ([]byte, error) {
	if len(sealed) < Overhead {
		return nil, errors.New("the ciphertext is too short")
	}
	return k.aead().Open(nil, sealed[:chacha20poly1305.NonceSizeX], sealed[chacha20poly1305.NonceSizeX:], context)
}

func (k Key) aead() cipher.AEAD {
	aead, _ := chacha20poly1305.NewX(k[:]) // fails only on a wrong length
	return aead
}

// MAC is HMAC-SHA-256. A key that is used for it is not used to seal.
func (k Key) MAC(message []byte) []byte {
	mac := hmac.New(sha256.New, k[:])
	mac.Write(message)
	return mac.Sum(nil)
}
