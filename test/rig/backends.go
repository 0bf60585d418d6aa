package rig

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"slices"
	"sync"

	"github.com/testcontainers/testcontainers-go"
)

// Part replaces the plain Kafka, Redis or Postgres of a cluster. All of them need the Docker
// engine's host network.
type Part string

// The parts.
const (
	// KafkaReplicated is three brokers, each also a controller.
	KafkaReplicated Part = "kafka-replicated"
	// KafkaSCRAM is one broker that takes only TLS and SCRAM-SHA-512.
	KafkaSCRAM Part = "kafka-scram"
	// KafkaOAuth is one broker that wants a client certificate and an OAuth token, and grants only the ACLs that the manual lists.
	KafkaOAuth Part = "kafka-oauth"
	// RedisTLS is one server that takes only TLS and a password.
	RedisTLS Part = "redis-tls"
	// RedisCluster is three masters with a replica each.
	RedisCluster Part = "redis-cluster"
	// RedisSentinel is a master, a replica and three sentinels.
	RedisSentinel Part = "redis-sentinel"
	// PgBouncer pools by transaction, for a user who may create tables and no more.
	PgBouncer Part = "pgbouncer"
)

// Backends are the servers that the pipeline runs on.
type Backends struct {
	// Where a part has several servers, these are the first. Postgres.Address is a superuser's.
	Kafka, Redis, Postgres Backend
	// Brokers are in the order of their ids, from 1. RedisNodes leaves out sentinels.
	Brokers, RedisNodes []*Backend

	others      []*Backend
	certificate *certificate
	// tokens is the OAuth provider of KafkaOAuth.
	tokens *httptest.Server

	mu  sync.Mutex
	env []string
}

// StartBackends starts one Kafka broker, Redis and Postgres, or the given parts in their place,
// and returns once all take clients.
func StartBackends(ctx context.Context, parts ...Part) (*Backends, error) {
	b := &Backends{}
	b.Brokers, b.RedisNodes = []*Backend{&b.Kafka}, []*Backend{&b.Redis}
	kafka, redis, postgres := b.startKafka, b.startRedis, b.startPostgres
	for _, part := range parts {
		switch part {
		case KafkaReplicated:
			kafka = b.startKafkaReplicated
		case KafkaSCRAM:
			kafka = b.startKafkaSCRAM
		case KafkaOAuth:
			kafka = b.startKafkaOAuth
		case RedisTLS:
			redis = b.startRedisTLS
		case RedisCluster:
			redis = b.startRedisCluster
		case RedisSentinel:
			redis = b.startRedisSentinel
		case PgBouncer:
			postgres = b.startPgBouncer
		default:
			return nil, fmt.Errorf("there is no part %q; docs/faults.md lists them", part)
		}
	}
	var err error
	b.certificate, err = newCertificate()
	if err != nil {
		return nil, err
	}
	starts := []func(context.Context) error{kafka, redis, postgres}
	if err := inParallel(starts, func(start func(context.Context) error) error { return start(ctx) }); err != nil {
		return nil, errors.Join(err, b.Stop())
	}
	return b, nil
}

// Env returns the settings that point an aep process at the backends.
func (b *Backends) Env() []string { return slices.Clone(b.env) }

// Setting returns one value from Env.
func (b *Backends) Setting(key string) string { return setting(b.env, key) }

// Stop removes the containers and their data. Calling it again does no harm.
func (b *Backends) Stop() error {
	if b.tokens != nil {
		b.tokens.Close()
	}
	all := slices.Concat(b.Brokers, b.RedisNodes, b.others, []*Backend{&b.Postgres})
	return errors.Join(os.RemoveAll(b.certificate.file), inParallel(all, func(backend *Backend) error {
		c := backend.Container
		backend.Container = nil
		return testcontainers.TerminateContainer(c, testcontainers.StopTimeout(0))
	}))
}

func (b *Backends) set(settings ...string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.env = append(b.env, settings...)
}

// another returns a backend that callers do not see, and that Stop removes.
func (b *Backends) another() *Backend {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.others = append(b.others, &Backend{})
	return b.others[len(b.others)-1]
}
