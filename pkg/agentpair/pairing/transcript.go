package pairing

import (
	"crypto/subtle"
	"encoding/binary"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
)

// party is what the fingerprint covers of one side.
type party struct {
	id       string
	profiles []string
}

// fingerprint proves the key, and that nobody has changed an id or a list of profiles.
func fingerprint(key []byte, initiator, joiner party) string {
	text := appendFields([]byte("agentpair-pair-confirm-v2"), string(key), initiator.id, joiner.id)
	for _, profiles := range [][]string{initiator.profiles, joiner.profiles} {
		text = appendFields(appendLength(text, len(profiles)), profiles...)
	}
	return agentpair.Hash(text)
}

// tag proves that a bond_ok comes from sender.
func tag(key []byte, sender string) string {
	return agentpair.Hash(appendFields([]byte("agentpair-pair-bondok-v1"), string(key), sender))
}

func appendFields(text []byte, fields ...string) []byte {
	for _, field := range fields {
		text = append(appendLength(text, len(field)), field...)
	}
	return text
}

// appendLength is only given keys, ids and profiles that have been checked, so n fits.
func appendLength(text []byte, n int) []byte { return binary.BigEndian.AppendUint16(text, uint16(n)) }

func sameProof(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
