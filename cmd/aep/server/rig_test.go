package server

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/embedded"
	"github.com/aep-pipeline/aep-pipeline/pkg/embedded/embeddedtest"
)

func TestMain(m *testing.M) { embeddedtest.Main(m) }

const patience = 40 * time.Second

// rig is a deployment in one process: real parts, and pods that each reach them
// through valves of their own.
type rig struct {
	t           *testing.T
	env         map[string]string
	kafkaServer *embedded.Kafka
	redisServer *embedded.Redis
	db          *pgxpool.Pool
	logs        lockedBuffer
}

type pod struct {
	t                      *testing.T
	url                    string
	process                *process
	kafka, redis, postgres *valve
	stop                   func() error
}

// newRig takes settings as NAME=value.
func newRig(t *testing.T, settings ...string) *rig {
	t.Parallel()
	r := &rig{t: t, kafkaServer: embeddedtest.Kafka(t), redisServer: embeddedtest.Redis(t), env: map[string]string{
		"HOST": "127.0.0.1", "PORT": "0", "KAFKA_SINGLE_NODE": "true", "KAFKA_PARTITIONS": "1", "KAFKA_SESSION_TIMEOUT": "6s",
		"SECRETS_KEY": strings.Repeat("k", 32), "ADMIN_TOKEN": "admin-token", "METRICS_TOKEN": "metrics-token", "LOG_LEVEL": "debug",
	}}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		r.env[name] = value
	}
	var err error
	r.db, err = pgxpool.New(t.Context(), embeddedtest.Postgres(t))
	require.NoError(t, err)
	t.Cleanup(func() {
		r.db.Close()
		if t.Failed() {
			t.Log(r.logs.String())
		}
	})
	return r
}

// start returns a pod that is ready.
func (r *rig) start(role Role) *pod {
	p := r.launch(role, func(*pod) {})
	p.awaitReady()
	return p
}

func (r *rig) launch(role Role, before func(*pod)) *pod {
	t, db := r.t, r.db.Config().ConnConfig
	p := &pod{t: t}
	p.kafka = newValve(t, func() (net.Conn, error) {
		return r.kafkaServer.Dial(context.Background(), "tcp", r.kafkaServer.Brokers[0])
	})
	p.redis = newValve(t, func() (net.Conn, error) { return r.redisServer.Dial(context.Background(), "tcp", "") })
	p.postgres = newValve(t, func() (net.Conn, error) {
		return db.DialFunc(context.Background(), "unix", fmt.Sprintf("%s/.s.PGSQL.%d", db.Host, db.Port))
	})
	before(p)

	cfg, err := config.Load(func(name string) string { return r.env[name] }, false)
	require.NoError(t, err)
	cfg.Kafka.Brokers, cfg.Kafka.Dial, cfg.Kafka.Disk = r.kafkaServer.Brokers, p.kafka.dial, r.kafkaServer.Disk
	cfg.Redis.URL = "redis://" + p.redis.addr
	cfg.DatabaseURL = fmt.Sprintf("postgres://%s:%s@%s/%s?sslmode=disable", db.User, db.Password, p.postgres.addr, db.Database)
	p.process, err = newProcess(role, cfg, slog.New(slog.NewTextHandler(&r.logs, &slog.HandlerOptions{Level: cfg.LogLevel})))
	require.NoError(t, err)
	listener, err := listen(t.Context(), cfg)
	require.NoError(t, err)
	p.url = "http://" + listener.Addr().String()

	ctx, cancel := context.WithCancel(context.Background())
	result := make(chan error, 1)
	go func() { result <- p.process.run(ctx, listener) }()
	p.stop = sync.OnceValue(func() error {
		defer p.process.close()
		cancel()
		return <-result
	})
	t.Cleanup(func() {
		for _, v := range []*valve{p.kafka, p.redis, p.postgres} {
			v.restore()
		}
		assert.NoError(t, p.stop())
	})
	return p
}

func (p *pod) awaitReady() {
	eventually(p.t, "the pod is ready", func() bool { return p.get("/ready", "").status == 200 })
}

func (r *rig) exec(sql string) {
	_, err := r.db.Exec(r.t.Context(), sql)
	require.NoError(r.t, err)
}

func (r *rig) count(query string) (n int) {
	require.NoError(r.t, r.db.QueryRow(r.t.Context(), query).Scan(&n))
	return n
}

func (r *rig) stored() int { return r.count(`SELECT coalesce(sum(event_count), 0) FROM blocks`) }

// backUp copies what storing events changes, and returns the SQL that puts it back.
func (r *rig) backUp() (restore string) {
	const tables = "positions, blocks, summaries, older_pointers, long_hours, members, rollup_changes, rollups, hourly_counts, totals, batch_numbers, erasures, scores, erased_scores"
	save, load := []string{"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"}, []string{}
	for table := range strings.SplitSeq(tables, ", ") {
		save = append(save, fmt.Sprintf("CREATE TABLE old_%[1]s AS TABLE %[1]s", table))
		load = append(load, fmt.Sprintf("DELETE FROM %[1]s; INSERT INTO %[1]s OVERRIDING SYSTEM VALUE TABLE old_%[1]s", table))
	}
	r.exec(strings.Join(save, ";"))
	// Work in the background takes these in other orders, so the locks are tried for until all are free.
	return `DO $$ BEGIN LOOP BEGIN LOCK ` + tables + ` NOWAIT; EXIT; EXCEPTION WHEN lock_not_available THEN PERFORM pg_sleep(0.01); END; END LOOP; END $$;` + strings.Join(load, ";")
}

// awaitStored also checks that the summaries agree with the events.
func (r *rig) awaitStored(events int) {
	r.t.Helper()
	eventually(r.t, fmt.Sprint(events, " events are stored"), func() bool { return r.stored() == events })
	require.Equal(r.t, events, r.count(`SELECT coalesce(sum(event_count), 0) FROM summaries WHERE session_key IS NOT NULL`))
	require.Equal(r.t, events, r.count(`SELECT coalesce(sum(n), 0) FROM totals WHERE project <> ''`))
}

func (r *rig) kafkaClient() *kgo.Client {
	client, err := kgo.NewClient(kgo.SeedBrokers(r.kafkaServer.Brokers...), kgo.Dialer(r.kafkaServer.Dial), kgo.DefaultProduceTopic("aep.events"))
	require.NoError(r.t, err)
	r.t.Cleanup(client.Close)
	return client
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(25 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "still waiting until %s", what)
	}
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(data)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
