package config

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"regexp"
	"strings"
	"time"
)

// MaxPartitions is the most partitions a topic may have. Stored sequence
// numbers keep ten bits for the partition.
const MaxPartitions = 1024

// Kafka says how to reach the brokers and what the topic must look like.
type Kafka struct {
	Brokers []string
	Dial    Dialer
	TLS     *tls.Config

	SASLMechanism string
	SASLUsername  string
	SASLPassword  string

	Topic          string
	Group          string
	Partitions     int
	Replicas       int
	Retention      time.Duration
	SingleNode     bool
	Compression    string
	SessionTimeout time.Duration
	// PollBytes is how much of a backlog a consumer takes at a time. More costs
	// Postgres less for each event, and the consumer about 15 times as much memory.
	PollBytes int
}

// Redis says how to reach Redis.
type Redis struct {
	URL string
	// Mode is standalone, sentinel or cluster.
	Mode    string
	RootCAs *x509.CertPool
	Dial    Dialer
}

func loadKafka(e *environment, dev bool) Kafka {
	k := Kafka{Brokers: read(e, "KAFKA_BROKERS", nil, parseBrokers)}

	// The embedded broker syncs each partition to disk in turn and has no
	// network to save, so it is fastest with few partitions and plain bytes.
	embedded := dev && k.Brokers == nil
	partitions, compression := 12, "snappy"
	k.PollBytes = 9 << 20
	if embedded {
		partitions, compression, k.PollBytes = 1, "none", 18<<20
	}
	k.Topic = read(e, "KAFKA_TOPIC", "aep.events", parseTopic)
	k.Group = e.text("KAFKA_GROUP", "aep-consumer")
	k.Partitions = e.integer("KAFKA_PARTITIONS", partitions, 1, MaxPartitions)
	k.Retention = e.duration("KAFKA_RETENTION", 7*24*time.Hour, time.Minute)
	k.Compression = e.choice("KAFKA_COMPRESSION", compression, "none", "snappy", "lz4", "zstd")
	k.SessionTimeout = e.duration("KAFKA_SESSION_TIMEOUT", 15*time.Second, 6*time.Second)
	k.SingleNode = e.boolean("KAFKA_SINGLE_NODE", false) || embedded
	if k.SingleNode {
		k.Replicas = 1
	} else {
		k.Replicas = e.integer("KAFKA_REPLICAS", 3, 3, math.MaxInt16)
	}

	roots := read(e, "KAFKA_CA_FILE", nil, readRoots)
	if e.boolean("KAFKA_TLS", roots != nil) {
		k.TLS = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	}
	k.SASLMechanism = e.choice("KAFKA_SASL_MECHANISM", "", "plain", "scram-sha-256", "scram-sha-512")
	k.SASLUsername = e.text("KAFKA_SASL_USERNAME", "")
	k.SASLPassword = e.text("KAFKA_SASL_PASSWORD", "")
	if (k.SASLMechanism == "") != (k.SASLUsername == "") || (k.SASLUsername == "") != (k.SASLPassword == "") {
		e.refuse("KAFKA_SASL_MECHANISM,", "KAFKA_SASL_USERNAME and KAFKA_SASL_PASSWORD must be set together")
	}
	return k
}

func loadRedis(e *environment) Redis {
	return Redis{
		URL:     e.text("REDIS_URL", ""),
		Mode:    e.choice("REDIS_MODE", "standalone", "standalone", "sentinel", "cluster"),
		RootCAs: read(e, "REDIS_CA_FILE", nil, readRoots),
	}
}

func parseBrokers(text string) ([]string, error) {
	brokers := strings.Fields(strings.ReplaceAll(text, ",", " "))
	for _, broker := range brokers {
		if _, _, err := net.SplitHostPort(broker); err != nil {
			return nil, errors.New("must be a list of host:port, separated by commas")
		}
	}
	return brokers, nil
}

// Kafka allows 249 characters; the rest is left for the dead-letter suffix.
var topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,200}$`)

func parseTopic(text string) (string, error) {
	if !topicName.MatchString(text) {
		return "", errors.New("must be up to 200 letters, digits, dots, dashes and underscores")
	}
	return text, nil
}

func readRoots(path string) (*x509.CertPool, error) {
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot be read: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, errors.New("holds no PEM certificate")
	}
	return roots, nil
}
