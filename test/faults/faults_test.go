//go:build docker

// Package faults owns the suite that breaks a cluster under load, and then holds what it stored
// and streamed to the clients' own ledger. docs/faults.md describes the method.
package faults

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

var (
	seed       = flag.Uint64("seed", 1, "seed of the events, and of the order, victims and moments of the faults")
	eventCount = flag.Int("events", 20_000, "distinct events to send in bursts")
	faultCount = flag.Int("faults", 0, "faults to cause (default one of each kind)")
	only       = flag.String("only", "", "cause only the fault with this name")
)

func TestFaults(t *testing.T) {
	c := startCluster(t, rig.ClusterOptions{Parts: []rig.Part{rig.KafkaReplicated}})
	c.watch()
	c.playAll(faults)
	c.check()
	if !t.Failed() {
		c.sabotage()
	}
}

func (c *cluster) playAll(kinds []fault) {
	plan := drawPlan(c.random, kinds)
	require.NotEmpty(c.t, plan, "this test has no fault named %q; choose the test with -run", *only)
	for i, f := range plan {
		start := time.Now()
		c.play(f, (*eventCount+len(plan)-1)/len(plan))
		require.Zero(c.t, c.awaitStreams(patience), "events that a stream missed without a gap, after %q", f.name)
		c.t.Logf("%2d/%d %-28s %5.1f s, %d events so far", i+1, len(plan), f.name, time.Since(start).Seconds(), c.ledger.size())
	}
}

// check holds the store and the API to the ledger.
func (c *cluster) check() findings {
	found := c.audit()
	c.t.Logf("seed %d\n%s\n%s\n%s\n%s", *seed, c.ledger, found, c.streamReport(), c.outageReport())
	assert.Empty(c.t, found.lost, "acknowledged events that are not stored")
	assert.Empty(c.t, found.twice, "events that are stored twice")
	assert.Empty(c.t, found.foreign, "stored events that no client sent in that form")
	assert.Empty(c.t, found.miscounted, "summaries and totals that differ from the recount")
	assert.Empty(c.t, found.orphans, "objects that nothing will delete")
	c.assertReadable()
	c.assertNoNewLoss()
	assert.NotContains(c.t, c.logs(), "dead letter", "a passing fault was taken for a bad record")
	return found
}

// drawPlan goes through all kinds in a new order each time round.
func drawPlan(random *rand.Rand, kinds []fault) (plan []fault) {
	kinds = slices.DeleteFunc(slices.Clone(kinds), func(f fault) bool { return *only != "" && f.name != *only })
	for len(kinds) > 0 && len(plan) < max(*faultCount, 1) {
		random.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
		plan = append(plan, kinds...)
	}
	if *faultCount > 0 && len(plan) > 0 {
		plan = plan[:*faultCount]
	}
	return plan
}

// play causes a fault in the middle of a burst, and returns once the cluster has caught up.
func (c *cluster) play(f fault, events int) {
	c.t.Helper()
	defer func() {
		if c.t.Failed() {
			c.t.Logf("the fault was %q", f.name)
		}
	}()
	c.awaitReplicas()
	burst := events * 3 / 4
	moment := c.ledger.acknowledged() + burst/10 + c.random.IntN(burst/2+1)
	c.traffic.startTrickle()
	c.traffic.burst(burst)
	c.await("the burst to get under way", func() bool { return c.ledger.acknowledged() >= moment })
	c.traffic.hold(events - burst)

	f.cause(c)
	c.settle()
}
