package embedded

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// writeFaultLifetime is how long a failed write counts against the disk while no other is tried.
const writeFaultLifetime = 10 * time.Second

// KafkaDisk makes the broker's records durable. kfake can sync them itself, but
// it drops the error, and acknowledges records that the disk has not taken.
//
// Only a partition's last segment can hold records that are not synced, since the
// broker may not begin a segment until the one before is.
type KafkaDisk struct {
	files kafkaFiles
	log   *slog.Logger

	mu sync.Mutex
	// synced has each partition's last segment as it was when last synced.
	synced map[string]segment

	// syncFault stays. The system drops the pages that it failed to write, so a
	// later sync would succeed with a hole before the records that it covers.
	syncFault  atomic.Pointer[error]
	writeFault atomic.Pointer[writeFault]
}

type segment struct {
	path           string
	size, modified int64
}

type writeFault struct {
	err error
	at  time.Time
}

// Sync returns nil once all that the broker had written before the call is durable.
func (d *KafkaDisk) Sync() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if fault := d.syncFault.Load(); fault != nil {
		return *fault
	}
	segments, err := d.files.lastSegments()
	if err != nil {
		return err
	}
	for _, s := range segments {
		if err := d.syncSegment(s); err != nil {
			return err
		}
	}
	return nil
}

func (d *KafkaDisk) syncSegment(s segment) error {
	partition := filepath.Dir(s.path)
	before := d.synced[partition]
	if s == before {
		return nil
	}
	paths := []string{s.path}
	if s.path != before.path {
		paths = append(paths, partition, d.files.partitions(), string(d.files))
	}
	for _, path := range paths {
		err := syncPath(path)
		if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Op == "sync" {
			d.log.Error("embedded Kafka could not sync its log, and takes no more events", "error", err)
			err = fmt.Errorf("a sync failed (%w), so restart aep once the disk is sound", failed.Err)
			d.syncFault.Store(&err)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // what was trimmed meanwhile is stored
			return err
		}
	}
	d.synced[partition] = s
	d.writeFault.Store(nil)
	return nil
}

// Check says why the broker cannot write, if it cannot. The error names no path.
func (d *KafkaDisk) Check() error {
	if fault := d.syncFault.Load(); fault != nil {
		return *fault
	}
	if fault := d.writeFault.Load(); fault != nil && time.Since(fault.at) < writeFaultLifetime {
		return fault.err
	}
	var disk syscall.Statfs_t
	if err := syscall.Statfs(string(d.files), &disk); err != nil {
		return err
	}
	free := disk.Bavail
	if os.Geteuid() == 0 {
		free = disk.Bfree // with the blocks that are kept for root
	}
	if disk.Blocks > 0 && free*uint64(disk.Bsize) < aep.MaxEventBytes {
		return syscall.ENOSPC
	}
	return nil
}

func (d *KafkaDisk) noteFailedWrite(err error) {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	d.writeFault.Store(&writeFault{err, time.Now()})
}

// beforeWrite must succeed before the broker takes a request to write.
func (d *KafkaDisk) beforeWrite() error {
	if fault := d.syncFault.Load(); fault != nil {
		return *fault
	}
	segments, err := d.files.lastSegments()
	if slices.ContainsFunc(segments, func(s segment) bool { return s.size >= kafkaSegmentBytes }) {
		return d.Sync()
	}
	return err
}

func (f kafkaFiles) lastSegments() ([]segment, error) {
	partitions, err := f.partitionDirs()
	if err != nil {
		return nil, err
	}
	var segments []segment
	for _, partition := range partitions {
		bases, err := offsetsIn(partition, segmentSuffix)
		if err != nil {
			return nil, err
		}
		if len(bases) == 0 {
			continue
		}
		path := offsetFile(partition, bases[len(bases)-1], segmentSuffix)
		switch info, err := os.Stat(path); {
		case err == nil:
			segments = append(segments, segment{path, info.Size(), info.ModTime().UnixNano()})
		case !errors.Is(err, fs.ErrNotExist):
			return nil, err
		}
	}
	return segments, nil
}
