//go:build docker

package faults

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

// cutBytes is what the first broker loses of each partition: some twenty events. The others lose multiples.
const cutBytes = 8 << 10

func TestCrashOfTheOnlyBrokersHost(t *testing.T) {
	c := startCluster(t, rig.ClusterOptions{})
	c.watch()
	settings, err := c.kafka.DescribeTopicConfigs(c.ctx, topic, topic+".dead")
	require.NoError(t, err)
	for _, described := range settings {
		i := slices.IndexFunc(described.Configs, func(s kadm.Config) bool { return s.Key == "flush.messages" })
		require.Equal(t, "1", described.Configs[i].MaybeValue())
	}

	c.play(fault{"crash-kafka-hosts", (*cluster).crashKafkaHosts}, 2000)

	// This time the pods live through it, and nothing is sent that would show them the cut.
	c.kill(c.cutLogs, c.Backends.Brokers...)
	c.awaitRewinds()
	for _, tenant := range c.tenants {
		c.await("reads to stop waiting for lost records", func() bool {
			reply := c.get("/sessions", tenant.key)(c.Query[0])
			return reply.status == http.StatusOK && reply.header.Get(aep.LagHeader) == ""
		})
	}
	c.traffic.burst(500)
	c.settle()
	c.check()
}

// crashKafkaHosts takes from every broker the end of its log, as the loss of a page cache does. Those
// records are stored already. The consumers are away until other records have taken their offsets.
func (c *cluster) crashKafkaHosts() {
	c.settle()
	before := c.logEnds()
	c.stopPods(rig.RoleConsumer)
	c.kill(c.cutLogs, c.Backends.Brokers...)
	first := c.traffic.newSingle()
	c.traffic.deliver(first)
	assert.NotEmpty(c.t, c.get("/sessions", first.tenant.key)(c.Query[0]).header.Get(aep.LagHeader), "a read took a reused offset for a stored one")
	c.await("the log to outgrow what it lost", func() bool {
		c.traffic.deliver(c.traffic.newRequest(100))
		outgrown := true
		c.logEnds().Each(func(end kadm.ListedOffset) { outgrown = outgrown && end.Offset > before[topic][end.Partition].Offset })
		return outgrown
	})
	c.startPods(rig.RoleConsumer)
	c.awaitRewinds()
}

// cutLogs needs the brokers to be down.
func (c *cluster) cutLogs() {
	c.assertNoNewLoss()
	for partition := range int32(c.partitions) {
		path := fmt.Sprintf("/tmp/kafka-logs/%s-%d/%020d.log", topic, partition, 0)
		for i, broker := range c.Backends.Brokers {
			file, err := broker.Container.CopyFileFromContainer(c.ctx, path)
			c.must(err)
			segment, err := io.ReadAll(file)
			c.must(errors.Join(err, file.Close()))
			c.must(broker.Container.CopyToContainer(c.ctx, segment[:max(0, len(segment)-(i+1)*cutBytes)], path, 0o666))
			if i == 0 && len(segment) > 0 {
				c.expectedLosses++
			}
		}
	}
}

// awaitRewinds waits until the consumers have reported each partition that was cut.
func (c *cluster) awaitRewinds() {
	c.await("the consumers to report the cut", func() bool { return c.reportedLosses() >= c.expectedLosses })
}

func (c *cluster) reportedLosses() int { return strings.Count(c.logs(), "data loss") }

func (c *cluster) assertNoNewLoss() {
	assert.Equal(c.t, c.expectedLosses, c.reportedLosses(), "reports of data loss")
}
