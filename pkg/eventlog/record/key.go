package record

import (
	"crypto/sha256"
	"encoding/binary"
)

// Key names something within a tenant in 16 bytes. Clients choose the ids that
// go into it, so it is cut from SHA-256, over parts that each carry their length.
type Key = [16]byte

// EventKey identifies an event.
func EventKey(tenant, id string) Key { return hash('e', tenant, id) }

// SessionKey identifies a session.
func SessionKey(tenant, id string) Key { return hash('s', tenant, id) }

// TraceKey identifies a workflow.
func TraceKey(tenant, id string) Key { return hash('t', tenant, id) }

// TenantKey identifies a tenant.
func TenantKey(tenant string) Key { return hash('n', tenant) }

// UserKey identifies a user.
func UserKey(tenant, id string) Key { return hash('u', tenant, id) }

// OperationKey identifies what the record's idempotency key stands for. The
// second result is false if the record has none.
func (r *Record) OperationKey() (Key, bool) {
	if r.IdempotencyKey == "" {
		return Key{}, false
	}
	return hash('o', r.Tenant, r.SessionID, string(r.Type), r.IdempotencyKey), true
}

// Keys returns the keys by which the record can be a duplicate: that of its id,
// and that of its idempotency key if it has one.
func (r *Record) Keys() []Key {
	keys := []Key{EventKey(r.Tenant, r.ID)}
	if operation, ok := r.OperationKey(); ok {
		keys = append(keys, operation)
	}
	return keys
}

func hash(kind byte, parts ...string) Key {
	input := append(make([]byte, 0, 256), kind)
	for _, part := range parts {
		input = append(binary.AppendUvarint(input, uint64(len(part))), part...)
	}
	sum := sha256.Sum256(input)
	return Key(sum[:])
}
