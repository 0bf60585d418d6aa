// Package eventlog owns Kafka: the topic of accepted events, writing to it,
// reading it as a group, and the dead-letter topic beside it.
package eventlog

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/plugin/kslog"

	"github.com/aep-pipeline/aep-pipeline/pkg/config"
)

// ErrNotPrepared means that the topic has not been checked yet.
var ErrNotPrepared = errors.New("the Kafka topic has not been reached yet")

// Log is the event log. Call Prepare before anything else.
type Log struct {
	cfg     config.Kafka
	log     *slog.Logger
	sasl    sasl.Mechanism
	client  *kgo.Client
	admin   *kadm.Client
	topicID atomic.Pointer[uuid.UUID]
}

// Open prepares a client. It works while Kafka is down.
func Open(cfg config.Kafka, log *slog.Logger) (*Log, error) {
	mechanism, err := saslMechanism(cfg.SASL)
	if err != nil {
		return nil, fmt.Errorf("KAFKA_SASL_MECHANISM: %w", err)
	}
	l := &Log{cfg: cfg, log: log, sasl: mechanism}
	client, err := l.newClient(producerOptions(cfg)...)
	if err != nil {
		return nil, err
	}
	l.client, l.admin = client, kadm.NewClient(client)
	return l, nil
}

// Close drops the connections.
func (l *Log) Close() { l.client.Close() }

// TopicID returns the id of the topic, or ErrNotPrepared.
func (l *Log) TopicID() (uuid.UUID, error) {
	if id := l.topicID.Load(); id != nil {
		return *id, nil
	}
	return uuid.Nil, ErrNotPrepared
}

// Prepared is a readiness check.
func (l *Log) Prepared(context.Context) error {
	_, err := l.TopicID()
	return err
}

// Check is a health check.
func (l *Log) Check(ctx context.Context) error {
	if err := l.diskFault(); err != nil {
		return err
	}
	return within(ctx, func() error { return l.client.Ping(ctx) })
}

// within gives up on call when ctx ends. The client itself does not, once a
// request is on its way to a broker that has stopped answering.
func within(ctx context.Context, call func() error) error {
	result := make(chan error, 1)
	go func() { result <- call() }()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *Log) newClient(extra ...kgo.Opt) (*kgo.Client, error) {
	options := []kgo.Opt{
		kgo.SeedBrokers(l.cfg.Brokers...),
		kgo.ClientID("aep"),
		kgo.WithLogger(warnings{kslog.New(l.log)}),
		kgo.DisableClientMetrics(),
		// After a leader moves, the defaults of 5 s would outlast a request's deadline.
		kgo.MetadataMinAge(250 * time.Millisecond),
		kgo.RetryBackoffFn(func(failures int) time.Duration {
			return min(time.Duration(failures)*100*time.Millisecond, time.Second)
		}),
		// This is how soon partitions that were added come into use.
		kgo.MetadataMaxAge(10 * time.Second),
	}
	if l.cfg.Dial != nil {
		options = append(options, kgo.Dialer(l.cfg.Dial))
	} else if l.cfg.TLS != nil {
		options = append(options, kgo.DialTLSConfig(l.cfg.TLS))
	}
	if l.sasl != nil {
		options = append(options, kgo.SASL(l.sasl))
	}
	return kgo.NewClient(slices.Concat(options, extra)...)
}

// warnings keeps the client's messages below a warning out of the log, at any LOG_LEVEL.
type warnings struct{ kgo.Logger }

func (warnings) Level() kgo.LogLevel { return kgo.LogLevelWarn }
