package eventlog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/aep-pipeline/aep-pipeline/pkg/work/retry"
)

const (
	// topicMessageBytes is what we create topics with. It leaves room for a
	// dead letter, which is a whole record batch and its reason.
	topicMessageBytes = 2 << 20
	adminTimeout      = 10 * time.Second
	// watchInterval is how soon a deleted topic is noticed.
	watchInterval = 5 * time.Second
)

// ErrUnfit means that the topic, as it is or as it can be made, would not keep
// acknowledged events safe.
var ErrUnfit = errors.New("the Kafka topic is not fit to hold events")

// forever is Kafka's value for no limit.
const forever = -1

type topicSpec struct {
	name            string
	partitions      int
	retentionMillis int64
}

// Prepare creates the topics if they are missing, and checks them. An error
// that is not ErrUnfit may pass.
func (l *Log) Prepare(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, adminTimeout)
	defer cancel()
	events, err := l.ensure(ctx, topicSpec{l.cfg.Topic, l.cfg.Partitions, l.cfg.Retention.Milliseconds()})
	if err != nil {
		return err
	}
	// Dead letters were acknowledged too, so they stay until they are replayed.
	if _, err := l.ensure(ctx, topicSpec{l.deadLetterTopic(), 1, forever}); err != nil {
		return err
	}
	l.topicID.Store(new(uuid.UUID(events.ID)))
	return nil
}

// WatchTopic returns an error if the topic is deleted or made anew. Every
// offset the process holds is then void, and starting again is the safe way on.
func (l *Log) WatchTopic(ctx context.Context) error {
	return retry.Every(ctx, watchInterval, func() error {
		ctx, cancel := context.WithTimeout(ctx, adminTimeout)
		defer cancel()
		known, _ := l.TopicID()
		topic, err := l.describe(ctx, l.cfg.Topic)
		if errors.Is(err, kerr.UnknownTopicOrPartition) || err == nil && uuid.UUID(topic.ID) != known {
			return fmt.Errorf("the Kafka topic %s was deleted; events that were not yet stored from it are lost", l.cfg.Topic)
		}
		return nil
	})
}

func (l *Log) describe(ctx context.Context, name string) (kadm.TopicDetail, error) {
	metadata, err := l.admin.Metadata(ctx, name)
	if err != nil {
		return kadm.TopicDetail{}, err
	}
	return metadata.Topics[name], metadata.Topics[name].Err
}

func (l *Log) ensure(ctx context.Context, want topicSpec) (kadm.TopicDetail, error) {
	topic, err := l.describe(ctx, want.name)
	if errors.Is(err, kerr.UnknownTopicOrPartition) {
		topic, err = l.create(ctx, want)
	}
	if err != nil {
		return topic, fmt.Errorf("topic %s: %w", want.name, err)
	}
	settings, err := l.settings(ctx, want.name)
	if err != nil {
		return topic, fmt.Errorf("describe the settings of topic %s: %w", want.name, err)
	}
	if faults := l.faults(want, topic, settings); len(faults) > 0 {
		return topic, fmt.Errorf("%w: %s %s", ErrUnfit, want.name, strings.Join(faults, "; "))
	}
	if flush, reported := settings["flush.messages"]; reported && flush != "1" && topic.Partitions.NumReplicas() == 1 {
		err = l.syncEachWrite(ctx, want.name)
	}
	return topic, err
}

func (l *Log) create(ctx context.Context, want topicSpec) (kadm.TopicDetail, error) {
	// Some services manage replication themselves, and take no settings but these.
	basic := map[string]*string{
		"cleanup.policy":    new("delete"),
		"max.message.bytes": new(strconv.Itoa(topicMessageBytes)),
		"retention.bytes":   new("-1"),
		"retention.ms":      new(strconv.FormatInt(want.retentionMillis, 10)),
	}
	full := maps.Clone(basic)
	full["min.insync.replicas"] = new(strconv.Itoa(min(2, l.cfg.Replicas)))
	full["unclean.leader.election.enable"] = new("false")
	if l.cfg.Replicas == 1 && l.cfg.Disk == nil {
		full["flush.messages"] = new("1")
	}

	_, err := l.admin.CreateTopic(ctx, int32(want.partitions), int16(l.cfg.Replicas), full, want.name)
	if errors.Is(err, kerr.InvalidConfig) || errors.Is(err, kerr.PolicyViolation) {
		_, err = l.admin.CreateTopic(ctx, int32(want.partitions), int16(l.cfg.Replicas), basic, want.name)
	}
	switch {
	case errors.Is(err, kerr.InvalidReplicationFactor):
		return kadm.TopicDetail{}, fmt.Errorf("%w: it needs %d brokers; start them, or accept a single copy with KAFKA_SINGLE_NODE=true", ErrUnfit, l.cfg.Replicas)
	case err != nil && !errors.Is(err, kerr.TopicAlreadyExists):
		return kadm.TopicDetail{}, fmt.Errorf("create it: %w", err)
	}

	// Brokers learn of a new topic a moment after the controller has made it.
	for ; ; time.Sleep(20 * time.Millisecond) {
		if topic, err := l.describe(ctx, want.name); !errors.Is(err, kerr.UnknownTopicOrPartition) {
			return topic, err
		}
	}
}

// settings returns those that the broker reports, which are none if it refuses the question.
func (l *Log) settings(ctx context.Context, name string) (topicSettings, error) {
	if answers, err := l.answers(ctx, kmsg.DescribeConfigs); err != nil {
		return nil, err
	} else if !answers {
		l.log.Warn(settingsUnchecked, "topic", name, "cause", "it does not take DescribeConfigs")
		return nil, nil
	}
	described, err := l.admin.DescribeTopicConfigs(ctx, name)
	var resource kadm.ResourceConfig
	if err == nil {
		resource, err = described.On(name, func(r *kadm.ResourceConfig) error { return r.Err })
	}
	if isRefusal(err) {
		l.log.Warn(settingsUnchecked, "topic", name, "cause", err)
		return nil, nil
	}
	settings := topicSettings{}
	for _, setting := range resource.Configs {
		if setting.Value != nil {
			settings[setting.Key] = *setting.Value
		}
	}
	return settings, err
}

const settingsUnchecked = "Kafka does not show the topic's settings, so they are not checked; docs/configuration.md lists those it needs"

// syncEachWrite makes a topic's only replica sync before it acknowledges. Kafka
// otherwise relies on other replicas to outlast the crash of a host.
func (l *Log) syncEachWrite(ctx context.Context, name string) error {
	altered, err := l.admin.AlterTopicConfigs(ctx, []kadm.AlterConfig{{Op: kadm.SetConfig, Name: "flush.messages", Value: new("1")}}, name)
	if err == nil {
		_, err = altered.On(name, func(r *kadm.AlterConfigsResponse) error { return r.Err })
	}
	if isRefusal(err) {
		return fmt.Errorf("%w: %s has one replica, so it needs flush.messages=1, which Kafka did not let us set: %w", ErrUnfit, name, err)
	}
	return err
}

// answers reports whether the service implements a request at all.
func (l *Log) answers(ctx context.Context, key kmsg.Key) (bool, error) {
	brokers, err := l.admin.ApiVersions(ctx)
	for _, broker := range brokers {
		if broker.Err == nil {
			_, known := broker.KeyMaxVersion(key.Int16())
			return known, nil
		}
		err = broker.Err
	}
	return false, err
}

// isRefusal reports whether a broker gave an answer that asking again would not change.
func isRefusal(err error) bool {
	code, ok := errors.AsType[*kerr.Error](err)
	return ok && !code.Retriable && code != kerr.UnknownServerError
}
