package config

import (
	"crypto/tls"
	"errors"
	"math"
	"net"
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
	TLS     *tls.Config
	SASL    SASL
	// Dial and Disk are set only for a broker inside the process.
	Dial Dialer
	Disk Disk

	Topic          string
	Group          string
	Partitions     int
	Replicas       int
	Retention      time.Duration
	SingleNode     bool
	Compression    string
	SessionTimeout time.Duration
}

// Disk is where a broker inside the process keeps its records.
type Disk interface {
	// Sync returns nil once all that the broker has written is durable.
	Sync() error
	// Check says why the broker cannot write, if it cannot.
	Check() error
}

// The SASL mechanisms.
const (
	SASLPlain    = "plain"
	SASLScram256 = "scram-sha-256"
	SASLScram512 = "scram-sha-512"
	SASLOAuth    = "oauthbearer"
	SASLMSKIAM   = "aws-msk-iam"
)

// SASL says how to sign in to the brokers.
type SASL struct {
	Mechanism string
	// For OAuth, Username and Password are the client's id and secret.
	Username, Password string
	TokenURL           string
	Scopes             []string
	Extensions         map[string]string
}

func loadKafka(e *environment, dev bool) Kafka {
	k := Kafka{Brokers: read(e, "KAFKA_BROKERS", nil, parseBrokers)}

	// The embedded broker syncs each partition to disk in turn, and has no network to save. So it is
	// fastest with few partitions, and but for long prompts with plain bytes.
	embedded := dev && len(k.Brokers) == 0
	partitions, compression := 12, "snappy"
	if embedded {
		partitions, compression = 1, "none"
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

	k.SASL = loadSASL(e)
	k.TLS = loadKafkaTLS(e, k.SASL)
	return k
}

func loadKafkaTLS(e *environment, sasl SASL) *tls.Config {
	settings := &tls.Config{RootCAs: read(e, "KAFKA_CA_FILE", nil, readRoots), MinVersion: tls.VersionTLS12}
	if certFile, keyFile := e.text("KAFKA_CERT_FILE", ""), e.text("KAFKA_KEY_FILE", ""); certFile != "" || keyFile != "" {
		// The files are read for each connection, so a renewed certificate needs no restart.
		settings.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			certificate, err := tls.LoadX509KeyPair(certFile, keyFile)
			return &certificate, err
		}
		if _, err := settings.GetClientCertificate(nil); err != nil {
			e.refuse("KAFKA_CERT_FILE", "and KAFKA_KEY_FILE must name a PEM certificate and its unencrypted key: "+err.Error())
		}
	}
	sendsToken := sasl.Mechanism == SASLOAuth || sasl.Mechanism == SASLMSKIAM
	implied := settings.RootCAs != nil || settings.GetClientCertificate != nil || sendsToken
	if enabled := e.boolean("KAFKA_TLS", implied); !enabled {
		return nil
	}
	return settings
}

func loadSASL(e *environment) SASL {
	s := SASL{
		Mechanism:  e.choice("KAFKA_SASL_MECHANISM", "", SASLPlain, SASLScram256, SASLScram512, SASLOAuth, SASLMSKIAM),
		Username:   e.text("KAFKA_SASL_USERNAME", ""),
		Password:   e.text("KAFKA_SASL_PASSWORD", ""),
		TokenURL:   read(e, "KAFKA_OAUTH_TOKEN_URL", "", parseTokenURL),
		Scopes:     splitList(e.text("KAFKA_OAUTH_SCOPES", "")),
		Extensions: read(e, "KAFKA_OAUTH_EXTENSIONS", nil, parseExtensions),
	}
	if s.Mechanism == SASLMSKIAM {
		if s.Username != "" || s.Password != "" {
			e.refuse("KAFKA_SASL_USERNAME", "and KAFKA_SASL_PASSWORD must be unset for aws-msk-iam, which uses AWS's own credentials")
		}
	} else if (s.Mechanism == "") != (s.Username == "") || (s.Username == "") != (s.Password == "") {
		e.refuse("KAFKA_SASL_MECHANISM,", "KAFKA_SASL_USERNAME and KAFKA_SASL_PASSWORD must be set together")
	}
	if (s.Mechanism == SASLOAuth) != (s.TokenURL != "") {
		e.refuse("KAFKA_OAUTH_TOKEN_URL", "and KAFKA_SASL_MECHANISM=oauthbearer must be set together")
	}
	return s
}

func parseTokenURL(text string) (string, error) {
	if webURL(text) == nil {
		return "", errors.New("must be an https or http URL")
	}
	return text, nil
}

func parseExtensions(text string) (map[string]string, error) {
	extensions := map[string]string{}
	for _, pair := range splitList(text) {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return nil, errors.New("must be a list of name=value, separated by commas")
		}
		extensions[name] = value
	}
	return extensions, nil
}

func parseBrokers(text string) ([]string, error) {
	brokers := splitList(text)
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
