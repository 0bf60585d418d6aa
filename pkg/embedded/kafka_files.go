package embedded

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	segmentSuffix = ".dat"   // kfake's records, named by their first offset
	startSuffix   = ".start" // ours: an empty file named by the partition's start offset
)

// kafkaFiles is kfake's directory. Left to itself, kfake restarts badly in two ways:
//
//   - A partition whose records were all deleted starts again at offset 0 under the
//     same topic id, so a consumer that kept its position skips new records.
//   - After a crash it reads each partition's whole backlog into memory.
//
// It does neither when it finds a snapshot that matches the segments, so we note
// each trim and write such a snapshot before each start. That leans on kfake's
// version 1 layout, and leaves out transactions, which we do not use.
type kafkaFiles string

// partitions has a directory for each.
func (f kafkaFiles) partitions() string { return filepath.Join(string(f), "partitions") }

// keepStarts durably notes the start offsets that a request is about to set.
func (f kafkaFiles) keepStarts(cluster *kfake.Cluster, request *kmsg.DeleteRecordsRequest) error {
	for _, topic := range request.Topics {
		for _, partition := range topic.Partitions {
			state := cluster.PartitionInfo(topic.Topic, partition.Partition)
			if state == nil {
				continue
			}
			start := partition.Offset
			if start == -1 {
				start = state.HighWatermark
			}
			if start <= state.LogStartOffset || start > state.HighWatermark {
				continue // Nothing changes, or kfake refuses it.
			}
			name := fmt.Sprintf("%s-%d", url.PathEscape(topic.Topic), partition.Partition)
			if err := keepStart(filepath.Join(f.partitions(), name), start); err != nil {
				return err
			}
		}
	}
	return nil
}

// keepStart needs no free block, so a full disk can still be trimmed.
func keepStart(partition string, start int64) error {
	earlier, err := offsetsIn(partition, startSuffix)
	if err != nil {
		return err
	}
	path := offsetFile(partition, start, startSuffix)
	if len(earlier) > 0 {
		return renameDurably(offsetFile(partition, earlier[0], startSuffix), path)
	}
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		return err
	}
	return syncPath(partition)
}

// prepare readies the directory for kfake to load.
func (f kafkaFiles) prepare() error {
	// It lists the group members of the last run, which the next join would wait for.
	if err := os.RemoveAll(filepath.Join(string(f), "session_state.json")); err != nil {
		return err
	}
	if err := os.MkdirAll(f.partitions(), 0o700); err != nil {
		return err
	}
	partitions, err := f.partitionDirs()
	if err != nil {
		return err
	}
	for _, partition := range partitions {
		if err := writeSnapshot(partition); err != nil {
			return err
		}
	}
	return nil
}

func (f kafkaFiles) partitionDirs() (dirs []string, err error) {
	entries, err := os.ReadDir(f.partitions())
	for _, entry := range entries {
		if entry.IsDir() {
			dirs = append(dirs, filepath.Join(f.partitions(), entry.Name()))
		}
	}
	return dirs, err
}

func writeSnapshot(partition string) error {
	starts, err := offsetsIn(partition, startSuffix)
	if err != nil {
		return err
	}
	bases, err := offsetsIn(partition, segmentSuffix)
	if err != nil {
		return err
	}
	start := slices.Max(append(starts, 0))
	if len(bases) == 0 {
		// kfake ignores a snapshot without a segment. This is the one it would make next.
		bases = []int64{start}
		err = os.WriteFile(offsetFile(partition, start, segmentSuffix), nil, 0o600)
	} else {
		err = cutTornTail(offsetFile(partition, bases[len(bases)-1], segmentSuffix))
	}
	if err != nil {
		return err
	}

	segments := make([]map[string]int64, len(bases))
	for i, base := range bases {
		info, err := os.Stat(offsetFile(partition, base, segmentSuffix))
		if err != nil {
			return err
		}
		segments[i] = map[string]int64{"base_offset": base, "size": info.Size()}
	}
	snapshot, err := json.Marshal(map[string]any{
		"version":          1,
		"segments":         segments,
		"log_start_offset": max(start, bases[0]),
		// kfake lowers these two to the end of the records that it finds.
		"high_watermark":     int64(math.MaxInt64),
		"last_stable_offset": int64(math.MaxInt64),
	})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(partition, "snapshot.json"), snapshot, 0o600)
}

// cutTornTail drops a batch that a crash left half written, and so unacknowledged.
// kfake would cut it too, but go on appending at the size the snapshot gave.
func cutTornTail(segment string) error {
	// Where a Kafka record batch has its length and its checksum, each of which
	// covers all that follows it.
	const lengthAt, lengthEnd, checksumAt, checksumEnd = 8, 12, 17, 21
	data, err := os.ReadFile(segment)
	if err != nil {
		return err
	}
	castagnoli := crc32.MakeTable(crc32.Castagnoli)
	rest := data
	for len(rest) >= checksumEnd {
		size := lengthEnd + int(binary.BigEndian.Uint32(rest[lengthAt:]))
		if size < checksumEnd || size > len(rest) ||
			binary.BigEndian.Uint32(rest[checksumAt:]) != crc32.Checksum(rest[checksumEnd:size], castagnoli) {
			break
		}
		rest = rest[size:]
	}
	return os.Truncate(segment, int64(len(data)-len(rest)))
}

// offsetsIn returns, in order, the offsets that name a partition's files of one kind.
func offsetsIn(partition, suffix string) ([]int64, error) {
	entries, err := os.ReadDir(partition)
	var offsets []int64
	for _, entry := range entries {
		name, ok := strings.CutSuffix(entry.Name(), suffix)
		if offset, err := strconv.ParseInt(name, 10, 64); ok && err == nil {
			offsets = append(offsets, offset)
		}
	}
	slices.Sort(offsets)
	return offsets, err
}

func offsetFile(partition string, offset int64, suffix string) string {
	return filepath.Join(partition, strconv.FormatInt(offset, 10)+suffix)
}
