//go:build docker

package faults

import (
	"net/http"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

// fault breaks something, checks what should still work, and mends it.
type fault struct {
	name  string
	cause func(*cluster)
}

var faults = []fault{
	{"kill-ingest", func(c *cluster) { c.killPod(rig.RoleIngest) }},
	{"kill-consumer", func(c *cluster) { c.killPod(rig.RoleConsumer) }},
	{"kill-query", func(c *cluster) { c.killPod(rig.RoleQuery) }},
	{"kill-consumer-in-compaction", killConsumersAt(replacingBlocks)},
	{"kill-consumer-in-commit", killConsumersAt(committingReplacement)},
	{"kill-postgres-in-compaction", killPostgresAt(replacingBlocks)},
	{"freeze-consumer", (*cluster).freezeConsumer},
	{"kill-leader", (*cluster).killLeader},
	{"freeze-kafka", func(c *cluster) { c.freeze(c.seeKafkaOutage, c.Backends.Brokers...) }},
	{"stop-kafka", func(c *cluster) { c.kill(c.seeKafkaOutage, c.Backends.Brokers...) }},
	{"crash-kafka-hosts", (*cluster).crashKafkaHosts},
	{"add-partitions", (*cluster).addPartitions},
	{"restart-redis", func(c *cluster) { c.kill(c.redisOutage(), &c.Backends.Redis) }},
	{"freeze-redis", func(c *cluster) { c.freeze(c.redisOutage(), &c.Backends.Redis) }},
	{"flush-redis", func(c *cluster) { c.tellRedis("FLUSHALL") }},
	{"restart-postgres", func(c *cluster) { c.kill(c.seePostgresOutage, &c.Backends.Postgres) }},
	{"freeze-postgres", func(c *cluster) { c.freeze(c.seePostgresOutage, &c.Backends.Postgres) }},
	{"rewind-postgres", (*cluster).rewindPostgres},
	{"lock-table", (*cluster).lockTable},
	{"restart-all", (*cluster).restartAll},
}

func (c *cluster) killPod(role rig.Role) {
	pod := c.pick(role)
	c.must(pod.Kill())
	c.must(pod.Start(c.ctx))
}

func (c *cluster) kill(meanwhile func(), backends ...*rig.Backend) {
	c.each((*rig.Backend).Kill, backends...)
	meanwhile()
	c.each((*rig.Backend).Start, backends...)
}

func (c *cluster) freeze(meanwhile func(), backends ...*rig.Backend) {
	c.each((*rig.Backend).Freeze, backends...)
	defer c.each((*rig.Backend).Thaw, backends...)
	meanwhile()
}

// freezeConsumer wakes its victim only when the other has taken over and gone past it.
func (c *cluster) freezeConsumer() {
	pod := c.pick(rig.RoleConsumer)
	c.must(pod.Freeze())
	defer func() { c.must(pod.Thaw()) }()
	time.Sleep(sessionTimeout + time.Second)
	c.awaitStored()
}

// killLeader brings the broker back only when the other two have acknowledged and served a burst.
func (c *cluster) killLeader() {
	partitions := c.awaitReplicas()
	leader := partitions[c.random.IntN(len(partitions))].Leader
	c.kill(func() {
		c.settle()
		c.traffic.startTrickle()
	}, c.Backends.Brokers[leader-1])
}

// addPartitions moves live sessions to other partitions, and waits until the new ones are in use.
func (c *cluster) addPartitions() {
	before := int32(c.partitions)
	c.partitions += 2
	created, err := c.kafka.CreatePartitions(c.ctx, 2, topic)
	c.must(err)
	c.must(created.Error())
	c.await("events in a new partition", func() (used bool) {
		time.Sleep(200 * time.Millisecond)
		c.logEnds().Each(func(end kadm.ListedOffset) { used = used || end.Partition >= before && end.Offset > 0 })
		return used
	})
}

// rewindPostgres restores a backup twice: under load, and then with no new event to show the consumers that anything is amiss.
func (c *cluster) rewindPostgres() {
	backUp := func() {
		// Only a database that nobody is connected to can be copied.
		c.execute("postgres", `ALTER DATABASE aep ALLOW_CONNECTIONS false`,
			`SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = 'aep'`,
			`CREATE DATABASE backup TEMPLATE aep STRATEGY file_copy`, `ALTER DATABASE aep ALLOW_CONNECTIONS true`)
	}
	restore := func() {
		c.execute("postgres", `DROP DATABASE aep WITH (FORCE)`, `ALTER DATABASE backup RENAME TO aep`)
	}
	backUp()
	c.awaitStored()
	restore()
	c.awaitStored()

	backUp()
	c.settle()
	restore()
}

func (c *cluster) lockTable() {
	table := []string{"blocks", "summaries", "totals"}[c.random.IntN(3)]
	conn := c.connect("aep")
	defer conn.Close(c.ctx)
	_, err := conn.Exec(c.ctx, `BEGIN; LOCK TABLE `+table)
	c.must(err)
	c.await("ingest to take the bursts while nothing can be stored", c.traffic.finish)
	c.seeWrites("a table is locked", http.StatusAccepted)
	time.Sleep(2 * time.Second)
}

// restartAll is a rolling restart, in which each process and server gets to shut down in good order.
func (c *cluster) restartAll() {
	for _, pod := range c.Processes {
		c.must(pod.Stop())
		c.must(pod.Start(c.ctx))
	}
	for _, backend := range append([]*rig.Backend{&c.Backends.Redis, &c.Backends.Postgres}, c.Backends.Brokers...) {
		c.awaitReplicas()
		c.must(backend.Stop(c.ctx))
		c.must(backend.Start(c.ctx))
	}
}
