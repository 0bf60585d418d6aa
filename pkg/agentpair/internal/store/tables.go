package store

import (
	"bytes"
	"encoding/binary"
	"iter"
)

// Table is records by name. Its value is its own name in the file.
type Table[T any] string

// key hides a name, which may be a pairing code, and bounds its length, which a peer may choose.
func (Table[T]) key(tx *Tx, name string) []byte { return tx.db.nameKey.MAC([]byte(name)) }

// Get returns a record, or the zero value and false.
func (t Table[T]) Get(tx *Tx, name string) (value T, found bool) {
	key := t.key(tx, name)
	at, sealed := tx.seek(string(t), key)
	found = bytes.Equal(at, key) && tx.decode(string(t), key, sealed, &value)
	return value, found
}

// Put adds or replaces a record.
func (t Table[T]) Put(tx *Tx, name string, value T) { tx.put(string(t), t.key(tx, name), value) }

// Delete removes a record, if it is there.
func (t Table[T]) Delete(tx *Tx, name string) { tx.delete(string(t), t.key(tx, name)) }

// All yields every record, in no useful order. The loop may write to the table.
func (t Table[T]) All(tx *Tx) iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, value := range scan[T](tx, string(t), []byte{0}) {
			if !yield(value) {
				return
			}
		}
	}
}

// Log is records in the order of their numbers, which start at 1 and are never used again.
type Log[T any] string

func numberKey(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }

// Last returns the highest number given out, or 0.
func (l Log[T]) Last(tx *Tx) uint64 {
	if bucket := tx.bucket(string(l)); bucket != nil {
		return bucket.Sequence()
	}
	return 0
}

// Append adds a record with the next number, or with atLeast if that is higher.
func (l Log[T]) Append(tx *Tx, atLeast uint64, value T) uint64 {
	n := max(l.Last(tx)+1, atLeast)
	l.Put(tx, n, value)
	if tx.err == nil {
		tx.fail(tx.bucket(string(l)).SetSequence(n))
	}
	return n
}

// Put replaces a record.
func (l Log[T]) Put(tx *Tx, n uint64, value T) { tx.put(string(l), numberKey(n), value) }

// Delete removes a record, if it is there.
func (l Log[T]) Delete(tx *Tx, n uint64) { tx.delete(string(l), numberKey(n)) }

// After yields the records with higher numbers than n. The loop may write to the log.
func (l Log[T]) After(tx *Tx, n uint64) iter.Seq2[uint64, T] {
	return func(yield func(uint64, T) bool) {
		for key, value := range scan[T](tx, string(l), numberKey(n+1)) {
			if !yield(binary.BigEndian.Uint64(key), value) {
				return
			}
		}
	}
}

// scan seeks afresh for each record, since a write would upset a cursor.
func scan[T any](tx *Tx, table string, from []byte) iter.Seq2[[]byte, T] {
	return func(yield func([]byte, T) bool) {
		for key, sealed := tx.seek(table, from); key != nil; key, sealed = tx.seek(table, append(key, 0)) {
			var value T
			if !tx.decode(table, key, sealed, &value) || !yield(key, value) {
				return
			}
		}
	}
}
