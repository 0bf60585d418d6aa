//go:build docker

package faults

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
	"github.com/aep-pipeline/aep-pipeline/test/rig"
	"github.com/aep-pipeline/aep-pipeline/test/workload"
)

const (
	topic           = "aep.events"
	firstPartitions = 6
	sessionTimeout  = 6 * time.Second
	// patience is reached only when the run fails, so it allows for a busy machine.
	patience = 3 * time.Minute
)

// cluster is a deployment with its clients. Only the test's own goroutine calls its methods.
type cluster struct {
	*rig.Deployment
	t      *testing.T
	ctx    context.Context
	random *rand.Rand
	api    *apitest.Server
	kafka  *kadm.Client
	began  time.Time
	// objects is nil while all blocks stay in Postgres. objectDir has a file for each block that has moved.
	objects   *rig.ObjectStore
	objectDir string

	tenants    []*tenant
	ledger     *ledger
	traffic    *traffic
	watchers   []*watcher
	partitions int
	// expectedLosses counts the times that a fault has cut a partition.
	expectedLosses int
	// limitedKey may make one request a minute.
	limitedKey string
	// slowest has the longest wait for each answer that the outage table promises.
	slowest map[string]time.Duration
}

type tenant struct {
	name, key string
	events    *workload.Stream
}

func startCluster(t *testing.T, options rig.ClusterOptions) *cluster {
	t.Helper()
	options.Env = append(options.Env, fmt.Sprint("KAFKA_PARTITIONS=", firstPartitions), "KAFKA_SESSION_TIMEOUT="+sessionTimeout.String(), "RATE_LIMIT_RPM=100000000")
	deployment, err := rig.StartCluster(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(deployment.Logs())
		}
		assert.NoError(t, deployment.Stop())
	})
	c := &cluster{
		Deployment: deployment, t: t, ctx: t.Context(), random: rand.New(rand.NewPCG(*seed, 0)),
		began: time.Now(), ledger: newLedger(), partitions: firstPartitions, slowest: map[string]time.Duration{},
	}
	c.api, err = apitest.Connect(c.Target)
	require.NoError(t, err)
	c.kafka, err = kadm.NewOptClient(kgo.SeedBrokers(strings.Split(c.Backends.Setting("KAFKA_BROKERS"), ",")...),
		kgo.MetadataMinAge(100*time.Millisecond), kgo.RetryTimeout(2*time.Second))
	require.NoError(t, err)
	t.Cleanup(c.kafka.Close)

	c.limitedKey = c.api.NewKey(t, apitest.Object{"rateLimitRpm": 1}).Raw
	config := workload.Standard()
	config.Seed, config.Tenants, config.Duplicates = *seed, 3, 0.05
	streams, err := workload.New(config)
	require.NoError(t, err)
	for _, events := range streams {
		key := c.api.NewTenant(t)
		c.tenants = append(c.tenants, &tenant{name: key.Tenant, key: key.Raw, events: events})
	}
	c.traffic = newTraffic(c)
	t.Cleanup(c.traffic.senders.Wait)
	return c
}

// watch opens the streams. They expect the events that are sent from here on.
func (c *cluster) watch() {
	var watching sync.WaitGroup
	c.t.Cleanup(watching.Wait)
	for i, tenant := range append([]*tenant{nil}, c.tenants...) {
		w := newWatcher(c, c.Query[i%len(c.Query)], tenant)
		c.watchers, c.ledger.watchers = append(c.watchers, w), append(c.ledger.watchers, w)
		watching.Go(func() { w.follow(c.ctx) })
		watching.Go(func() { w.refetchOnGaps(c.ctx) })
		c.await("a stream to connect", w.connected.Load)
	}
}

func (c *cluster) must(err error) {
	c.t.Helper()
	require.NoError(c.t, err)
}

func (c *cluster) await(what string, done func() bool) {
	c.t.Helper()
	require.True(c.t, apitest.Within(patience, done), "gave up waiting for %s", what)
}

// settle ends the traffic, and waits until all of it is acknowledged and the whole log is stored.
func (c *cluster) settle() {
	c.t.Helper()
	c.await("every request to be acknowledged", c.traffic.finish)
	c.awaitStored()
}

// awaitStored waits until the store has what the log holds now.
func (c *cluster) awaitStored() {
	c.t.Helper()
	ends := c.logEnds()
	c.await("the consumers to catch up", func() bool {
		stored := map[int32]int64{}
		var partition int32
		var next int64
		caughtUp := query(c.ctx, c.Backends.Postgres.Address, `SELECT partition, next_offset FROM positions`, nil,
			[]any{&partition, &next}, func() { stored[partition] = next }) == nil
		ends.Each(func(end kadm.ListedOffset) { caughtUp = caughtUp && stored[end.Partition] >= end.Offset })
		time.Sleep(50 * time.Millisecond)
		return caughtUp
	})
}

func (c *cluster) logEnds() (ends kadm.ListedOffsets) {
	c.t.Helper()
	c.await("Kafka to list its offsets", func() bool {
		var err error
		ends, err = c.kafka.ListEndOffsets(c.ctx, topic)
		return err == nil && ends.Error() == nil
	})
	return ends
}

// awaitReplicas waits until every broker has every partition, and returns them.
func (c *cluster) awaitReplicas() (partitions []kadm.PartitionDetail) {
	c.t.Helper()
	c.await("all replicas to be in sync", func() bool {
		metadata, err := c.kafka.Metadata(c.ctx, topic)
		partitions = metadata.Topics[topic].Partitions.Sorted()
		inSync := err == nil && len(partitions) > 0
		for _, p := range partitions {
			inSync = inSync && p.Leader > 0 && len(p.ISR) == len(c.Backends.Brokers)
		}
		return inSync
	})
	return partitions
}

// each does one thing to all the backends at once.
func (c *cluster) each(do func(*rig.Backend, context.Context) error, backends ...*rig.Backend) {
	c.t.Helper()
	var group errgroup.Group
	for _, backend := range backends {
		group.Go(func() error { return do(backend, context.WithoutCancel(c.ctx)) })
	}
	c.must(group.Wait())
}

func (c *cluster) pick(role rig.Role) *rig.Process {
	pods := c.Pods(role)
	return pods[c.random.IntN(len(pods))]
}

func (c *cluster) logs() string {
	var logs strings.Builder
	for _, p := range c.Processes {
		logs.WriteString(p.Log())
	}
	return logs.String()
}

// connect opens a connection as the superuser, which the caller closes.
func (c *cluster) connect(database string) *pgx.Conn {
	c.t.Helper()
	config, err := pgx.ParseConfig(c.Backends.Postgres.Address)
	c.must(err)
	config.Database = database
	conn, err := pgx.ConnectConfig(c.ctx, config)
	c.must(err)
	return conn
}

func (c *cluster) execute(database string, statements ...string) {
	c.t.Helper()
	conn := c.connect(database)
	defer conn.Close(c.ctx)
	for _, statement := range statements {
		_, err := conn.Exec(c.ctx, statement)
		c.must(err)
	}
}

// exists reports whether a query has any rows.
func (c *cluster) exists(sql string) (found bool) {
	c.t.Helper()
	c.must(query(c.ctx, c.Backends.Postgres.Address, `SELECT EXISTS (`+sql+`)`, nil, []any{&found}, func() {}))
	return found
}

// query scans each row into the targets and calls row. It takes a new connection, as faults break old ones.
func query(ctx context.Context, url, sql string, args, targets []any, row func()) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	rows, _ := conn.Query(ctx, sql, args...)
	_, err = pgx.ForEachRow(rows, targets, func() error {
		row()
		return nil
	})
	return err
}

func (c *cluster) tellRedis(command ...any) {
	c.t.Helper()
	options, err := redis.ParseURL(c.Backends.Redis.Address)
	c.must(err)
	client := redis.NewClient(options)
	defer client.Close()
	c.must(client.Do(c.ctx, command...).Err())
}
