package embedded

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Disk is freed a segment at a time, so up to this much of each partition
// outlasts a trim.
const kafkaSegmentBytes = 8 << 20

// Kafka is one in-process broker. It answers before its records are on disk, so
// call Disk.Sync before relying on one. Each partition is synced in turn, so topics
// here do best with few.
type Kafka struct {
	// Brokers can be reached only through Dial.
	Brokers []string
	// Dial is for kgo.Dialer.
	Dial func(ctx context.Context, network, addr string) (net.Conn, error)
	Disk *KafkaDisk
	// Cluster lets tests inject faults.
	Cluster *kfake.Cluster
}

// StartKafka starts the broker with the topics and records that dir holds.
func StartKafka(dir *Dir, log *slog.Logger) (*Kafka, error) {
	log = log.With("part", "kafka")
	files := kafkaFiles(dir.join(kafkaDirName))
	if err := files.prepare(); err != nil {
		return nil, fmt.Errorf("start embedded Kafka: %w", err)
	}
	disk := &KafkaDisk{files: files, log: log, synced: map[string]segment{}}
	listener := newPipeListener()
	cluster, err := kfake.NewCluster(
		kfake.NumBrokers(1),
		kfake.DataDir(string(files)),
		kfake.ListenFn(func(_, _ string) (net.Listener, error) { return listener, nil }),
		kfake.BrokerConfigs(map[string]string{
			"log.segment.bytes": strconv.Itoa(kafkaSegmentBytes),
			// Only DeleteRecords removes records. Expiry would get past keepStarts.
			"log.cleaner.backoff.ms": strconv.FormatInt(time.Duration(math.MaxInt64).Milliseconds(), 10),
			// Commits and producer ids are replayed at each start.
			"state.log.compact.bytes": strconv.Itoa(1 << 20),
		}),
		kfake.WithLogger(kafkaLogger{log, disk}),
	)
	if err != nil {
		return nil, fmt.Errorf("start embedded Kafka: %w", err)
	}
	cluster.ControlKey(kmsg.DeleteRecords.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		err := files.keepStarts(cluster, request.(*kmsg.DeleteRecordsRequest))
		if err != nil {
			log.Error("embedded Kafka could not trim its log", "error", err)
		}
		return nil, err, err != nil
	})
	cluster.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		if err := disk.beforeWrite(); err != nil {
			return refusal(request.(*kmsg.ProduceRequest)), nil, true
		}
		return nil, nil, false
	})
	return &Kafka{Brokers: cluster.ListenAddrs(), Dial: listener.dial, Disk: disk, Cluster: cluster}, nil
}

// refusal answers as kfake does when a write fails, with a code that clients do not retry.
func refusal(request *kmsg.ProduceRequest) kmsg.Response {
	response := request.ResponseKind().(*kmsg.ProduceResponse)
	for _, topic := range request.Topics {
		refused := kmsg.ProduceResponseTopic{Topic: topic.Topic, TopicID: topic.TopicID}
		for _, partition := range topic.Partitions {
			refused.Partitions = append(refused.Partitions, kmsg.ProduceResponseTopicPartition{Partition: partition.Partition, ErrorCode: kerr.UnknownServerError.Code})
		}
		response.Topics = append(response.Topics, refused)
	}
	return response
}

// Close stops the broker. It may be called again.
func (k *Kafka) Close() error {
	k.Cluster.Close()
	return nil
}

type kafkaLogger struct {
	log  *slog.Logger
	disk *KafkaDisk
}

func (l kafkaLogger) Logf(level kfake.LogLevel, format string, args ...any) {
	if level <= kfake.LogLevelWarn {
		// Its log is the only place where kfake says why a write failed.
		if strings.HasPrefix(format, "persist batch") {
			l.disk.noteFailedWrite(args[len(args)-1].(error))
		}
		l.log.Warn("embedded Kafka reports a problem", "detail", fmt.Sprintf(format, args...))
	}
}
