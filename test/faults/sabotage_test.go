//go:build docker

package faults

import (
	"time"

	"github.com/stretchr/testify/assert"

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

	// Records that Kafka drops before they are stored are lost.
	c.stopPods(rig.RoleConsumer)
	dropped := c.traffic.newSingle()
	c.traffic.deliver(dropped)
	deleted, err := c.kafka.DeleteRecords(c.ctx, c.logEnds().Offsets())
	c.must(err)
	c.must(deleted.Error())
	c.must(c.Pods(rig.RoleConsumer)[0].Start(c.ctx))
	c.awaitStored()
	c.await("the consumer to report the loss", func() bool { return c.reportedLosses() > c.expectedLosses })

	// Upkeep would mend some of the rest.
	c.awaitRereads()
	c.must(c.Pods(rig.RoleConsumer)[0].Stop())
	damage := []string{
		`UPDATE summaries SET error_count = error_count + 1 WHERE ctid = (SELECT min(ctid) FROM summaries WHERE kind = 1)`,
		`UPDATE summaries SET pointers = substr(pointers, 53) WHERE ctid = (SELECT min(ctid) FROM summaries WHERE kind = 2 AND length(pointers) > 0)`,
		`UPDATE totals SET n = n + 1 WHERE ctid = (SELECT min(ctid) FROM totals)`,
		`UPDATE hourly_counts SET n = n + 1 WHERE ctid = (SELECT min(ctid) FROM hourly_counts)`,
		`DELETE FROM members WHERE ctid = (SELECT min(ctid) FROM members)`,
	}
	c.execute("aep", damage...)
	found := c.audit()
	assert.Equal(c.t, dropped.ids, found.lost)
	assert.Len(c.t, found.miscounted, len(damage))
	assert.Empty(c.t, found.twice)

	// A compaction that kept what it had merged would leave a copy of a block.
	c.execute("aep", `
		CREATE TEMPORARY TABLE copy AS SELECT * FROM blocks ORDER BY event_count LIMIT 1;
		UPDATE copy SET id = 1;
		INSERT INTO blocks SELECT * FROM copy`)
	var copied int
	c.must(query(c.ctx, c.Backends.Postgres.Address, `SELECT event_count FROM blocks WHERE id = 1`, nil, []any{&copied}, func() {}))
	found = c.audit()
	assert.Len(c.t, found.twice, copied)
	c.t.Logf("after sabotage, %s; %d events missed in silence", found, missed)
}

func (c *cluster) send(r request) {
	c.traffic.deliver(r)
	c.awaitStored()
}
