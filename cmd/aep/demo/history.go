package demo

import (
	"math/rand/v2"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/groups"
)

// The history has a ticket an hour. The new release is on staging a day before it is in production.
const (
	historyHours            = 7 * 24
	onStaging, inProduction = historyHours - 3*24, historyHours - 2*24
)

// NewHistory writes the week before the rounds. What goes wrong follows from the hour, so that every history has all of it.
func NewHistory(random *rand.Rand) *Round {
	r := &Round{rand: random}
	for hour := range historyHours {
		in := setting{environment: "production", release: oldRelease}
		if hour%7 == 0 {
			in.environment = "staging"
		}
		if hour >= inProduction || hour >= onStaging && in.environment == "staging" {
			in.release = newRelease
		}
		at := func() time.Duration {
			return time.Duration(hour)*time.Hour + time.Duration(random.Int64N(int64(time.Hour)))
		}
		t := ticket{complaint: complaints[hour%len(complaints)], rateLimited: hour%23 < 2, staleIndex: hour%11 == 3 && in.release == oldRelease}
		t.slowCarrier = t.intent == neverCame.intent && hour%3 == 0
		support(r.newRun("support", aep.Standalone, in, at()), t)
		switch hour % 24 {
		case 2, 10, 18:
			shopping(r, in, at(), 20*time.Second)
		case 5:
			operations(r.newRun("it-ops", aep.Standalone, in, at()))
		case 14:
			research(r.newRun("research-lead", aep.Orchestrator, in, at()))
		}
	}
	return r.sorted()
}

// The ids of two groups of failures in the history. The new release has mended one, and every round has the other again.
var (
	MendedFailure    = failureID("support", "kb.search", errStaleIndex(1))
	RecurringFailure = failureID("data-analyst", "warehouse.query", errWarehouse)
)

func failureID(agent, tool string, err error) string {
	return groups.Group{Kind: aep.KindError, Agent: "agent://" + agent, Step: tool, Message: groups.Mask(err.Error())}.ID()
}
