package dedupe_test

import (
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/embedded/embeddedtest"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/dedupe"
)

type rig struct {
	*testing.T
	conn   *redis.Conn
	filter *dedupe.Filter
}

func newRig(t *testing.T, ttl time.Duration) rig {
	server := embeddedtest.Redis(t)
	conn, err := redis.Open(config.Redis{URL: server.URL, Dial: server.Dial}, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return rig{t, conn, dedupe.New(conn, ttl)}
}

// published claims records and confirms them, as ingest does when Kafka answers.
func (r rig) published(records ...*record.Record) []dedupe.Verdict {
	claim := r.filter.Claim(records)
	require.NoError(r, r.conn.Exchange(claim.Confirm))
	return claim.Verdicts
}

func event(id, idempotencyKey string) *record.Record {
	return &record.Record{Tenant: "t", Header: aep.Header{ID: id, SessionID: "s", Type: aep.ToolCalled, IdempotencyKey: idempotencyKey}}
}

func fresh(id string) dedupe.Verdict   { return dedupe.Verdict{Publish: true, SurvivorID: id} }
func dropped(id string) dedupe.Verdict { return dedupe.Verdict{Duplicate: true, SurvivorID: id} }
func resent(id string) dedupe.Verdict {
	return dedupe.Verdict{Duplicate: true, Publish: true, SurvivorID: id}
}

func TestOnlyAConfirmedEntryDropsAnEvent(t *testing.T) {
	r := newRig(t, time.Minute)
	require.Equal(t, fresh("a"), r.filter.Claim([]*record.Record{event("a", "")}).Verdicts[0]) // and Kafka fails
	require.Equal(t, resent("a"), r.published(event("a", ""))[0])
	require.Equal(t, dropped("a"), r.published(event("a", ""))[0])
}

func TestRepeatsWithinAClaim(t *testing.T) {
	r, records := newRig(t, time.Minute), []*record.Record{event("a", ""), event("a", ""), event("b", "k"), event("c", "k")}
	want := []dedupe.Verdict{fresh("a"), dropped("a"), fresh("b"), resent("b")}
	require.Equal(t, want, r.published(records...))
	require.NoError(t, r.conn.Close())
	require.Equal(t, want, r.filter.Claim(records).Verdicts, "without Redis")
}

func TestTenantsDoNotShareEntries(t *testing.T) {
	other := event("a", "")
	other.Tenant = "u"
	require.Equal(t, []dedupe.Verdict{fresh("a"), fresh("a")}, newRig(t, time.Minute).published(event("a", ""), other))
}

func TestACopyClaimsNeitherItsOtherIDNorItsOtherKey(t *testing.T) {
	events := []*record.Record{event("a", "k"), event("b", "k"), event("b", ""), event("a", "k2"), event("c", "k2"), event("d", "k2")}
	want := []dedupe.Verdict{fresh("a"), resent("a"), fresh("b"), resent("a"), fresh("c"), resent("c")}
	require.Equal(t, want, newRig(t, time.Minute).published(events...), "together")
	r := newRig(t, time.Minute)
	for i, e := range events {
		require.Equal(t, want[i], r.published(e)[0], "alone, number %d", i)
	}
}

func TestKeyWhoseFirstEventFailedNamesTheNext(t *testing.T) {
	r := newRig(t, time.Minute)
	r.filter.Claim([]*record.Record{event("a", "k")})
	require.Equal(t, resent("b"), r.published(event("b", "k"))[0])
	require.Equal(t, resent("b"), r.published(event("c", "k"))[0])
}

func TestRetryOfAKeyedEventMakesItsKeyGood(t *testing.T) {
	r := newRig(t, time.Minute)
	r.filter.Claim([]*record.Record{event("a", "k")})
	r.published(event("a", "k"))
	require.Equal(t, resent("a"), r.published(event("b", "k"))[0])
}

func TestEntriesExpire(t *testing.T) {
	r := newRig(t, 50*time.Millisecond)
	r.published(event("a", ""))
	require.Eventually(t, func() bool {
		return !r.filter.Claim([]*record.Record{event("a", "")}).Verdicts[0].Duplicate
	}, 10*time.Second, 20*time.Millisecond)
}
