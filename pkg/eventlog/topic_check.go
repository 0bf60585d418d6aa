package eventlog

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/aep-pipeline/aep-pipeline/pkg/config"
)

// topicSettings are those that the broker reports. One that it leaves out does not
// apply there: Redpanda, for one, has no min.insync.replicas, since it writes to a majority.
type topicSettings map[string]string

// meet reports whether a numeric setting is acceptable, or absent.
func (s topicSettings) meet(name string, acceptable func(int64) bool) bool {
	n, err := strconv.ParseInt(s[name], 10, 64)
	return err != nil || acceptable(n)
}

func unlimited(n int64) bool { return n < 0 }

func atLeast(least int64) func(int64) bool { return func(n int64) bool { return n >= least } }

// faults lists the ways in which a topic could lose acknowledged events, each with its remedy.
func (l *Log) faults(want topicSpec, topic kadm.TopicDetail, settings topicSettings) (faults []string) {
	require := func(ok bool, format string, args ...any) {
		if !ok {
			faults = append(faults, fmt.Sprintf(format, args...))
		}
	}
	require(topic.ID != kadm.TopicID{}, "has no topic id, which takes Kafka 2.8 or later")
	require(len(topic.Partitions) <= config.MaxPartitions, "has more than %d partitions", config.MaxPartitions)
	require(settings.meet("max.message.bytes", atLeast(maxBatchBytes)), "needs max.message.bytes of %d or more to take the largest event", maxBatchBytes)
	require(!strings.Contains(settings["cleanup.policy"], "compact"), "needs cleanup.policy=delete, since compaction keeps one event a session")
	require(settings.meet("retention.bytes", unlimited), "needs retention.bytes=-1, since a cap deletes records whether or not they are stored")
	keptForever := settings.meet("retention.ms", unlimited)
	if want.retentionMillis == forever {
		require(keptForever, "needs retention.ms=-1, since dead letters must stay until they are replayed")
	} else if !l.cfg.SingleNode {
		require(keptForever || settings.meet("retention.ms", atLeast(want.retentionMillis)),
			"needs retention.ms of %d or more, or a lower KAFKA_RETENTION", want.retentionMillis)
	}
	if !l.cfg.SingleNode {
		require(topic.Partitions.NumReplicas() >= 3, "needs 3 replicas (with only one broker, accept the risk with KAFKA_SINGLE_NODE=true)")
		require(settings.meet("min.insync.replicas", atLeast(2)), "needs min.insync.replicas of 2 or more")
		require(settings["unclean.leader.election.enable"] != "true", "needs unclean.leader.election.enable=false")
	}
	return faults
}
