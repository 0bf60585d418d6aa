//go:build docker

package faults

import (
	"fmt"

	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

// moment is a point in a transaction of the server's, as the trigger that fires there.
type moment string

const (
	// A kill while replacing blocks undoes the work. One while committing does not, and the server never learns that.
	replacingBlocks       moment = `TRIGGER gate AFTER DELETE ON blocks FOR EACH ROW`
	committingReplacement moment = `CONSTRAINT TRIGGER gate AFTER DELETE ON blocks INITIALLY DEFERRED FOR EACH ROW`
	// By these two the object store has done its part, and Postgres has yet to record that.
	recordingUpload   moment = `TRIGGER gate BEFORE UPDATE OF data ON blocks FOR EACH ROW`
	recordingDeletion moment = `TRIGGER gate BEFORE DELETE ON stale_objects FOR EACH ROW`
)

// closeGate holds up every transaction that comes to a moment, until openGate. The gate outlasts a restart of Postgres.
func (c *cluster) closeGate(at moment) {
	c.t.Helper()
	c.execute("aep", `CREATE TABLE gate AS SELECT true AS closed`, fmt.Sprintf(`
		CREATE FUNCTION wait_at_gate() RETURNS trigger LANGUAGE plpgsql AS $$
		BEGIN
			WHILE (SELECT closed FROM gate) LOOP PERFORM pg_sleep(0.05); END LOOP;
			RETURN coalesce(NEW, OLD);
		END $$;
		CREATE %s EXECUTE FUNCTION wait_at_gate()`, at))
}

func (c *cluster) awaitGate() {
	c.t.Helper()
	c.await("a transaction to come to the gate", func() bool { return c.exists(`SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'`) })
}

func (c *cluster) openGate() {
	c.t.Helper()
	c.execute("aep", `UPDATE gate SET closed = false`, `DROP FUNCTION wait_at_gate CASCADE`, `DROP TABLE gate`)
}

// killConsumersAtGate kills them all, since any may be the one that waits, and leaves them down.
func (c *cluster) killConsumersAtGate() {
	c.t.Helper()
	c.awaitGate()
	for _, pod := range c.Pods(rig.RoleConsumer) {
		c.must(pod.Kill())
	}
	c.openGate()
}

func (c *cluster) killPostgresAtGate() {
	c.t.Helper()
	c.awaitGate()
	c.kill(func() {}, &c.Backends.Postgres)
}

func (c *cluster) stopPods(role rig.Role) {
	c.t.Helper()
	for _, pod := range c.Pods(role) {
		c.must(pod.Stop())
	}
}

func (c *cluster) startPods(role rig.Role) {
	c.t.Helper()
	for _, pod := range c.Pods(role) {
		c.must(pod.Start(c.ctx))
	}
}

// killConsumersAt and killPostgresAt end the traffic first, since some upkeep waits for a quiet second.
func killConsumersAt(at moment) func(*cluster) {
	return func(c *cluster) {
		c.closeGate(at)
		c.await("every request to be acknowledged", c.traffic.finish)
		c.killConsumersAtGate()
		c.traffic.startTrickle()
		c.startPods(rig.RoleConsumer)
	}
}

func killPostgresAt(at moment) func(*cluster) {
	return func(c *cluster) {
		c.closeGate(at)
		c.await("every request to be acknowledged", c.traffic.finish)
		c.killPostgresAtGate()
		c.traffic.startTrickle()
		c.openGate()
	}
}
