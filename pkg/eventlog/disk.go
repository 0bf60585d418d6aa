package eventlog

import (
	"errors"
	"fmt"
)

// ErrStorage means that the log's disk is full or has failed.
var ErrStorage = errors.New("the event log's disk cannot be written")

// sync returns once all that an embedded broker has written is on its disk. Call it
// before relying on a record: before acknowledging it, and before storing its offset.
func (l *Log) sync() error {
	if l.cfg.Disk == nil {
		return nil
	}
	return asStorageError(l.cfg.Disk.Sync())
}

// diskFault says why an embedded broker cannot write, if it cannot.
func (l *Log) diskFault() error {
	if l.cfg.Disk == nil {
		return nil
	}
	return asStorageError(l.cfg.Disk.Check())
}

func asStorageError(cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrStorage, cause)
}
