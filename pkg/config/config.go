// Package config owns the settings: their names, defaults and bounds.
package config

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"net"
	"net/netip"
	"strings"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// DefaultReadBytes suits a pod of 1 GiB, in which the collector needs about as much again.
const DefaultReadBytes = 448 << 20

// Config holds the settings of every role.
type Config struct {
	// Dev is set for the one-process server, which has defaults of its own.
	Dev     bool
	DataDir string

	Host       string
	Port       int
	DrainDelay time.Duration
	LogLevel   slog.Level
	LogPretty  bool
	CPUProfile string

	// PublicURL is where people reach the server, with no slash at its end. It may be empty.
	PublicURL string

	// GRPCPort is for OTLP. GRPCPortChosen is false while it is the default.
	GRPCPort       int
	GRPCPortChosen bool

	AdminToken     string
	DashboardToken string
	MetricsToken   string
	SecretsKey     string
	// PreviousSecretsKey still opens secrets while SecretsKey replaces it.
	PreviousSecretsKey string
	// OwnerCode is in the link that `aep dev` prints. No variable sets it.
	OwnerCode string
	OIDC      OIDC

	DatabaseURL string
	// DatabaseReadURL, if set, names a replica for query-api's reads of events.
	DatabaseReadURL string
	Blocks          Blocks
	Kafka           Kafka
	Redis           Redis
	Relay           Relay

	RateLimitRPM     int
	DedupeTTL        time.Duration
	MaxInflightBytes int
	MaxReadBytes     int
	MaxConnections   int
	PayloadSchemaDir string
	PricesFile       string

	Tiers         map[string]Tier
	EnforceQuotas bool
	// DevRetentionDays is for the events sent with the key that `aep dev` prints.
	DevRetentionDays int
	// DevPruneInterval is how often `aep dev` prunes.
	DevPruneInterval time.Duration

	Export      Export
	AuditSecret string

	MaxStreams          int
	MaxStreamsPerTenant int

	Webhooks Webhooks
}

// Dialer replaces the network for a part that runs inside the process.
type Dialer func(ctx context.Context, network, addr string) (net.Conn, error)

// Load reads the settings through getenv. An empty value counts as unset. The
// error names every variable that is wrong.
func Load(getenv func(string) string, dev bool) (Config, error) {
	e := &environment{getenv: getenv}
	host := "" // every interface
	if dev {
		host = "127.0.0.1"
	}
	c := Config{
		Dev:     dev,
		DataDir: e.text("AEP_DATA_DIR", ".aep"),

		Host:       read(e, "HOST", host, parseHost),
		Port:       e.integer("PORT", 8787, 0, math.MaxUint16),
		DrainDelay: e.duration("DRAIN_DELAY", 0, 0),
		LogLevel:   read(e, "LOG_LEVEL", slog.LevelInfo, parseLevel),
		LogPretty:  e.boolean("LOG_PRETTY", false),
		CPUProfile: e.text("AEP_CPU_PROFILE", ""),

		PublicURL: strings.TrimRight(read(e, "PUBLIC_URL", "", parseBaseURL), "/"),

		AdminToken:     e.text("ADMIN_TOKEN", ""),
		DashboardToken: e.text("DASHBOARD_TOKEN", ""),
		MetricsToken:   e.text("METRICS_TOKEN", ""),
		SecretsKey:     read(e, "SECRETS_KEY", "", parseSecretsKey),

		PreviousSecretsKey: read(e, "SECRETS_KEY_PREVIOUS", "", parseSecretsKey),

		DatabaseURL:     e.text("DATABASE_URL", ""),
		DatabaseReadURL: e.text("DATABASE_READ_URL", ""),
		Blocks:          loadBlocks(e),
		Kafka:           loadKafka(e, dev),
		Redis:           loadRedis(e),

		RateLimitRPM:     e.integer("RATE_LIMIT_RPM", 60_000, 0, math.MaxInt),
		DedupeTTL:        e.duration("DEDUPE_TTL", 5*time.Minute, time.Second),
		MaxInflightBytes: e.integer("MAX_INFLIGHT_BYTES", 64<<20, aep.MaxEventBytes, math.MaxInt),
		MaxReadBytes:     e.integer("MAX_READ_BYTES", DefaultReadBytes, 16<<20, math.MaxInt),
		MaxConnections:   e.integer("MAX_CONNECTIONS", 5000, 10, math.MaxInt),
		PayloadSchemaDir: e.text("PAYLOAD_SCHEMA_DIR", ""),
		PricesFile:       e.text("PRICES_FILE", ""),

		Tiers:            loadTiers(e),
		EnforceQuotas:    e.boolean("QUOTA_ENFORCEMENT", true),
		DevRetentionDays: e.integer("AEP_DEV_RETENTION_DAYS", 0, 0, MaxRetentionDays),
		DevPruneInterval: e.duration("AEP_DEV_PRUNE_INTERVAL", 10*time.Minute, time.Second),

		Export:      loadExport(e),
		AuditSecret: LoadAuditSecret(getenv),

		MaxStreams:          e.integer("MAX_SSE_CONNECTIONS", 1000, 1, math.MaxInt),
		MaxStreamsPerTenant: e.integer("MAX_SSE_PER_TENANT", 100, 1, math.MaxInt),

		Webhooks: loadWebhooks(e),
	}
	c.OIDC = loadOIDC(e, c.PublicURL)
	c.Webhooks.LinkBase = c.PublicURL
	c.Relay = loadRelay(e, dev, c.Port)
	grpcPort := 4317
	if c.Port == 0 {
		grpcPort = 0
	}
	c.GRPCPort, c.GRPCPortChosen = e.integer("OTLP_GRPC_PORT", grpcPort, 0, math.MaxUint16), e.text("OTLP_GRPC_PORT", "") != ""
	return c, errors.Join(e.problems...)
}

// Local reports whether this is the one-process server listening on loopback
// only, the one place where an unset token leaves reads open.
func (c Config) Local() bool {
	return c.Dev && IsLoopback(c.Host)
}

// IsLoopback reports whether a host name or address can only mean this machine.
func IsLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.IsLoopback()
}

func parseHost(text string) (string, error) {
	text = strings.Trim(text, "[]")
	if _, err := netip.ParseAddr(text); err != nil && strings.ContainsAny(text, ":/ ") {
		return "", errors.New("must be an address or a host name, without a port")
	}
	return text, nil
}

func parseBaseURL(text string) (string, error) {
	if u := webURL(text); u == nil || u.User != nil || strings.ContainsAny(text, "?#") {
		return "", errors.New("must be an http or https URL with no query, such as https://aep.example.com")
	}
	return text, nil
}

func parseLevel(text string) (slog.Level, error) {
	level, ok := map[string]slog.Level{
		"trace": slog.LevelDebug, "debug": slog.LevelDebug, "info": slog.LevelInfo,
		"warn": slog.LevelWarn, "error": slog.LevelError, "fatal": slog.LevelError,
		"silent": math.MaxInt32,
	}[strings.ToLower(text)]
	if !ok {
		return 0, errors.New("must be debug, info, warn, error or silent")
	}
	return level, nil
}

func parseSecretsKey(text string) (string, error) {
	if len(text) < 32 {
		return "", errors.New("must be at least 32 characters; make one with `openssl rand -hex 32`")
	}
	return text, nil
}
