// Package store keeps an agent's records in one bbolt file. Each is encrypted
// and tied to its place, so that a program without the key can remove records or
// put back old ones, but can neither read nor make one.
package store

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/internal/seal"
)

// ErrInUse means that another process has the file open.
var ErrInUse = errors.New("another process is running this agent")

// DB is an open file, which this process has to itself.
type DB struct {
	bolt              *bbolt.DB
	valueKey, nameKey seal.Key
}

// Open creates the file if need be, and locks it until Close or the end of the process.
func Open(path string, key seal.Key) (*DB, error) {
	// Without a timeout it would wait for ever.
	bolt, err := bbolt.Open(path, 0o600, &bbolt.Options{Timeout: time.Millisecond})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, ErrInUse
	} else if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return &DB{bolt: bolt, valueKey: seal.Derive(key[:], "values"), nameKey: seal.Derive(key[:], "names")}, nil
}

// Close frees the file.
func (db *DB) Close() error { return db.bolt.Close() }

// Tx is a transaction. A read or write that fails gives a zero value, and then fails the whole transaction.
type Tx struct {
	db      *DB
	bolt    *bbolt.Tx
	changed bool
	err     error
}

// Do runs work in a transaction. If it returns nil, all that work wrote is on disk; otherwise none is.
func (db *DB) Do(work func(*Tx) error) error {
	bolt, err := db.bolt.Begin(true)
	if err != nil {
		return err
	}
	defer func() { _ = bolt.Rollback() }() // it fails only after Commit
	tx := &Tx{db: db, bolt: bolt}
	err = work(tx)
	switch {
	case tx.err != nil:
		return fmt.Errorf("%s: %w", db.bolt.Path(), tx.err)
	case err != nil || !tx.changed:
		return err
	}
	return bolt.Commit()
}

func (tx *Tx) fail(err error) { tx.err = cmp.Or(tx.err, err) }

func (tx *Tx) bucket(name string) *bbolt.Bucket {
	bucket, err := tx.bolt.CreateBucketIfNotExists([]byte(name))
	tx.fail(err)
	return bucket
}

func (tx *Tx) put(table string, key []byte, value any) {
	text, err := json.Marshal(value)
	tx.fail(err)
	if bucket := tx.bucket(table); tx.err == nil {
		tx.changed = true
		tx.fail(bucket.Put(key, tx.db.valueKey.Seal(text, place(table, key))))
	}
}

func (tx *Tx) delete(table string, key []byte) {
	if bucket := tx.bucket(table); tx.err == nil && bucket.Get(key) != nil {
		tx.changed = true
		tx.fail(bucket.Delete(key))
	}
}

// seek returns the first record at or after a key.
func (tx *Tx) seek(table string, from []byte) (key, sealed []byte) {
	if bucket := tx.bucket(table); tx.err == nil {
		key, sealed = bucket.Cursor().Seek(from)
	}
	return bytes.Clone(key), sealed
}

func (tx *Tx) decode(table string, key, sealed []byte, into any) bool {
	text, err := tx.db.valueKey.Open(sealed, place(table, key))
	if err != nil {
		tx.fail(fmt.Errorf("a record in %s is damaged, or was not written with this key", table))
		return false
	}
	tx.fail(json.Unmarshal(text, into))
	return tx.err == nil
}

func place(table string, key []byte) []byte { return append([]byte(table+"\x00"), key...) }
