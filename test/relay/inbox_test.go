package relay

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

func TestPullFiltersAndCursor(t *testing.T) {
	w := setUp(t)
	me, friend, former := newAgent(), newAgent(), newAgent()
	w.allow(me, friend.ID, former.ID)
	for i, from := range []agentpair.Identity{friend, friend, former} {
		w.post(from, envelope(me.ID, i+1)).is(204)
	}
	w.allow(me, friend.ID)
	rows := w.pull(me, "bonded_only=0").numbers("rowids")
	require.Len(t, rows, 3)
	require.IsIncreasing(t, rows)

	for query, want := range map[string]struct {
		rows   []int64
		hidden int64
	}{
		"":                                   {rows[:2], 1},
		"since=x&bonded_only=false":          {rows[:2], 1},
		"since=-1":                           {rows[:2], 1},
		"since=1000000000001":                {rows[:2], 1},
		fmt.Sprint("since=", rows[0]):        {rows[1:2], 1},
		fmt.Sprint("since=", rows[2]):        {nil, 0},
		"bonded_only=0&senders=" + former.ID: {rows[2:], 2},
		"senders=nobody":                     {nil, 3},
	} {
		r := w.pull(me, query)
		assert.Equal(t, []any{want.rows, want.hidden, rows[2]}, []any{r.numbers("rowids"), r.Get("filtered_count").Int(), r.Get("cursor").Int()}, query)
		assert.False(t, r.Get("gaps").Exists(), query)
	}
}

func TestGaps(t *testing.T) {
	w := setUp(t)
	from, me := w.bond()
	for _, seq := range []int{1, 2, 5} {
		w.post(from, envelope(me.ID, seq)).is(204)
	}
	const want = `[{"thread":"thread","last_good_seq":2,"expected_seq":3}]`
	all := w.pull(me, "")
	require.JSONEq(t, want, all.Get("gaps").Raw)
	require.JSONEq(t, want, w.pull(me, fmt.Sprint("since=", all.numbers("rowids")[1])).Get("gaps").Raw)
}

func TestPurge(t *testing.T) {
	w := setUp(t)
	me, peer := w.bond()
	path := "/inbox/" + me.ID + "/purge"
	w.do("DELETE", path, nil).refuses(400, "sender_required")
	w.do("DELETE", path+"?sender=x", nil).refuses(400, "invalid_sender")
	challenge := w.do("DELETE", path+"?sender="+peer.ID, nil).is(401).Get("challenge").Str
	w.do("DELETE", path+"?sender="+peer.ID+"&challenge="+challenge+"&sig="+peer.Sign([]byte(challenge)), nil).refuses(403, "challenge_invalid")

	w.post(peer, envelope(me.ID, 11)).is(204)
	w.post(me, envelope(peer.ID, 1)).is(204)
	last := w.pull(me, "").Get("cursor").Int()
	require.JSONEq(t, `{"deleted":1,"peer_purged":false}`, w.purge(me, peer.ID).Raw)
	require.Len(t, w.pull(peer, "").numbers("rowids"), 1)

	w.post(peer, envelope(me.ID, 12)).is(204)
	require.Greater(t, w.pull(me, "").Get("cursor").Int(), last, "row numbers are never used again")
	w.allow(peer)
	require.JSONEq(t, `{"deleted":2,"peer_purged":true}`, w.purge(me, peer.ID).Raw)
	require.Empty(t, w.pull(peer, "bonded_only=0").numbers("rowids"))
}

func TestFullInboxRefusesUntilPurgedOrSwept(t *testing.T) {
	w := setUp(t, "RELAY_INBOX_MESSAGES=2", "RELAY_SWEEP_INTERVAL=100ms")
	from, me := w.bond()
	first := envelope(me.ID, 1)
	w.post(from, first).is(204)
	w.post(from, envelope(me.ID, 2)).is(204)
	w.post(from, envelope(me.ID, 3)).refuses(429, "inbox_full")
	w.post(from, first).is(204)

	w.purge(me, from.ID)
	past := envelope(me.ID, 4)
	past.TTL = 1
	w.post(from, envelope(me.ID, 3)).is(204)
	w.post(from, past).is(204)
	apitest.Eventually(t, "the expired envelope to be swept", func() bool { return len(w.pull(me, "").numbers("rowids")) == 1 })
	w.post(from, envelope(me.ID, 5)).is(204)
}

func TestFullInboxDropsOnlyWhatItsAgentHasRead(t *testing.T) {
	w := setUp(t, "RELAY_INBOX_MESSAGES=3")
	from, me := w.bond()
	for seq := range 3 {
		w.post(from, envelope(me.ID, seq)).is(204)
	}
	first := w.pull(me, "")
	since := "since=" + first.Get("cursor").Raw
	w.pull(me, "since=999999999")
	w.pull(me, since+"&senders="+me.ID)
	w.post(from, envelope(me.ID, 3)).refuses(429, "inbox_full")

	w.pull(me, since)
	require.Len(t, w.pull(me, "").numbers("rowids"), 3, "pulling deletes nothing")
	w.post(from, envelope(me.ID, 3)).is(204)
	w.post(from, envelope(me.ID, 4)).is(204)
	w.post(from, envelope(me.ID, 5)).refuses(429, "inbox_full")
	left := w.pull(me, "").numbers("rowids")
	require.Len(t, left, 3)
	require.Equal(t, first.numbers("rowids")[2], left[0])
}

func TestLargePullComesInPartsWithNothingSkipped(t *testing.T) {
	w := setUp(t)
	from, me := w.bond()
	for seq := range 50 {
		e := envelope(me.ID, seq)
		e.Payload = strings.Repeat("A", 45_000)
		w.post(from, e).is(204)
	}
	first := w.pull(me, "")
	rest := w.pull(me, "since="+first.Get("cursor").Raw)
	require.NotEmpty(t, rest.numbers("rowids"))
	require.Len(t, append(first.numbers("rowids"), rest.numbers("rowids")...), 50)
}

// A reader follows its cursor while senders post through both pods, and each
// pod is killed in turn. It must see every acknowledged envelope, once.
func TestCursorSkipsNothingUnderLoadAndKills(t *testing.T) {
	w := setUp(t, "RELAY_INBOX_MESSAGES=1000000", "RELAY_INBOX_BYTES=2000000000")
	from, me := w.bond()
	var acknowledged sync.Map
	var count atomic.Int64
	var done atomic.Bool
	var senders sync.WaitGroup
	for range 8 {
		senders.Go(func() {
			for !done.Load() {
				e := envelope(me.ID, 1)
				request := w.wrap(from, e)
				for (agentpair.Client{RelayURL: w.next()}).Post(t.Context(), me.ID, request) != nil && t.Context().Err() == nil {
					time.Sleep(5 * time.Millisecond)
				}
				acknowledged.Store(e.ID, true)
				count.Add(1)
			}
		})
	}
	t.Cleanup(func() { done.Store(true) })

	seen, cursor := map[string]int{}, int64(0)
	read := func() (moved bool) {
		envelopes, next, err := agentpair.Client{Identity: me, RelayURL: w.next()}.Pull(t.Context(), cursor)
		for _, e := range envelopes {
			seen[e.ID]++
		}
		moved, cursor = next != cursor || err != nil, next
		return moved
	}
	for round := range 3 {
		for target := count.Load() + 300; count.Load() < target; {
			read()
		}
		if round < 2 {
			require.NoError(t, w.Processes[round].Kill())
			require.NoError(t, w.Processes[round].Start(t.Context()))
		}
	}
	done.Store(true)
	senders.Wait()
	apitest.Eventually(t, "the reader to catch up", func() bool { return !read() })

	acknowledged.Range(func(id, _ any) bool { return assert.Equal(t, 1, seen[id.(string)]) })
	require.Len(t, seen, int(count.Load()))
}

func TestAnEnvelopeThatNoReplyCouldHoldIsRefused(t *testing.T) {
	w := setUp(t)
	alice, bob := w.bond()
	nested := func(seq, levels int) []byte {
		return fmt.Appendf(nil, `{"extra":%s%s,%s`, strings.Repeat("[", levels), strings.Repeat("]", levels), w.wrap(alice, envelope(bob.ID, seq))[1:])
	}
	// The parser takes 10,000 levels, and a pull puts three around these.
	w.do("POST", "/inbox/"+bob.ID, nested(1, 9_998)).refuses(400, "invalid_json")
	w.do("POST", "/inbox/"+bob.ID, nested(2, 9_997)).is(204)
	envelopes, _, err := agentpair.Client{Identity: bob, RelayURL: w.next()}.Pull(t.Context(), 0)
	require.NoError(t, err)
	require.Len(t, envelopes, 1)
}
