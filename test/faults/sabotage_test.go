//go:build docker

package faults

import (
	"fmt"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

// sabotage shows that each check can fail. It takes from the server, one by one, what its
// guarantees rest on, and so leaves the cluster of no further use.
func (c *cluster) sabotage() {
	// Batches that are neither numbered nor published are missed in silence.
	c.execute("aep", `
		CREATE FUNCTION keep_number() RETURNS trigger LANGUAGE plpgsql AS $$
		BEGIN NEW.number = coalesce(OLD.number, 0); RETURN NEW; END $$;
		CREATE TRIGGER keep_number BEFORE INSERT OR UPDATE ON batch_numbers FOR EACH ROW EXECUTE FUNCTION keep_number()`)
	c.tellRedis("ACL", "SETUSER", "default", "-publish")
	// A gap that is still on its way from the last fault would cover for a first try.
	var missed int
	c.await("the check to find a silent gap", func() bool {
		c.send(c.traffic.newRequest(10))
		missed = c.awaitStreams(3 * time.Second)
		return missed > 0
	})

	// With its key changed and its mark gone, nothing knows an event when it comes again.
	resent := c.traffic.newSingle()
	c.send(resent)
	c.execute("aep", fmt.Sprintf(`UPDATE events SET key = gen_random_uuid() WHERE key = '%x'`, record.EventKey(resent.tenant.name, resent.ids[0])))
	c.tellRedis("FLUSHALL")
	c.send(resent)

	// Records that Kafka drops before they are stored are lost.
	for _, pod := range c.Pods(rig.RoleConsumer) {
		c.must(pod.Stop())
	}
	dropped := c.traffic.newSingle()
	c.traffic.deliver(dropped)
	deleted, err := c.kafka.DeleteRecords(c.ctx, c.logEnds().Offsets())
	c.must(err)
	c.must(deleted.Error())
	c.must(c.Pods(rig.RoleConsumer)[0].Start(c.ctx))
	c.awaitStored()
	c.await("the consumer to report the loss", func() bool { return c.reportedLosses() > c.expectedLosses })

	c.execute("aep",
		`UPDATE sessions SET error_count = error_count + 1 WHERE ctid = (SELECT min(ctid) FROM sessions)`,
		`UPDATE totals SET n = n + 1 WHERE ctid = (SELECT min(ctid) FROM totals)`,
		`DELETE FROM workflows WHERE ctid = (SELECT min(ctid) FROM workflows)`)

	found := c.audit()
	c.t.Logf("after sabotage, %s; %d events missed in silence", found, missed)
	assert.Equal(c.t, dropped.ids, found.lost)
	assert.Equal(c.t, resent.ids, found.twice)
	assert.Len(c.t, found.miscounted, 3)
}

func (c *cluster) send(r request) {
	c.traffic.deliver(r)
	c.awaitStored()
}
