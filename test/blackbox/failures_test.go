package blackbox

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

// booking is a run whose tool fails, after which it fails too unless it recovers.
type booking struct {
	trace, at, user, release, err string
	recovers                      bool
}

func (b booking) events() []apitest.Event {
	e := func(id, kind, cause string, payload object) apitest.Event {
		return event(b.trace+id).In(b.trace).With("trace_id", b.trace).With("source", "agent://booker").At(b.at).Of(kind).With("causation_id", b.trace+cause).With("payload", payload)
	}
	end := e("4", "task.failed", "1", object{"error": b.err})
	if b.recovers {
		end = e("4", "task.completed", "1", object{"result": "booked another"})
	}
	return []apitest.Event{
		e("1", "task.created", "", object{"task": "Book a flight", "user_id": b.user, "release": b.release}).Without("causation_id"),
		e("2", "tool.called", "1", object{"tool_name": "book"}),
		e("3", "tool.result", "2", object{"tool_name": "book", "error": b.err}),
		end,
	}
}

func sendBookings(c apitest.Key, bookings ...booking) {
	var events []apitest.Event
	for _, b := range bookings {
		events = append(events, b.events()...)
	}
	c.SendBatch(events)
}

var bookings = []booking{
	{"a", "2026-06-05T10:00:07Z", "ann", "1.4", "no seats on flight HAT030", true},
	{"b", "2026-06-05T12:30:00Z", "ann", "1.5", "no seats on flight HAT7", false},
	{"c", "2026-06-05T12:59:59Z", "bob", "1.5", "no seats on flight X1", true},
	{"d", "2026-06-05T12:10:00Z", "eve", "1.5", "HTTP 500 from https://pay.example/1", false},
	{"e", "2026-06-05T09:00:00Z", "", "1.4", "HTTP 404 from https://pay.example/2", false},
}

const noSeats = "no seats on flight <*>"

func TestLikeFailuresAreOneGroupThatLeadsToItsRuns(t *testing.T) {
	t.Parallel()
	c := server.NewTenant(t)
	sendBookings(c, bookings...)

	list := c.Read("/failures")
	assert.Equal(t, `[3,1,1]`, list.Raw("failures.#.count"))
	assert.Equal(t, noSeats, list.Text("failures.0.message"))
	assert.Equal(t, `["agent://booker","book",3,2,2,1,"2026-06-05T10:00:07Z","2026-06-05T12:59:59Z","1.4","open"]`,
		list.Raw("failures.0.[agent,step,runs,users,recovered,failed_runs,first_seen,last_seen,began_in,state]"))
	assert.JSONEq(t, `[{"release":"1.5","count":2},{"release":"1.4","count":1}]`, list.Raw("failures.0.releases"))
	assert.Equal(t, []string{"c", "b", "a"}, list.Texts("failures.0.examples.#.trace_id"))

	id := list.Text("failures.0.id")
	assert.Equal(t, []string{"c", "b", "a"}, c.Read("/workflows?failure="+id).Texts("workflows.#.trace_id"))
	one := c.Read("/failures/" + id + "?since=2026-06-05T11:00:00Z&until=2026-06-05T14:00:00Z")
	assert.Equal(t, `[2,"2026-06-05T10:00:07Z",[0,2,0],3600]`, one.Raw("[count,first_seen,trend.counts,trend.step_seconds]"))
	assert.Equal(t, []string{"no seats on flight X1", "no seats on flight HAT7"}, one.Texts("examples.#.error"))
	assert.Equal(t, "c3", one.Text("examples.0.event_id"))
	assert.Equal(t, `[0,[]]`, c.Read("/failures/"+id+"?since=2026-07-01").Raw("[count,examples]"))

	assert.Equal(t, []string{"HTTP 500 from <*>"}, c.Read("/failures?began_in=1.5").Texts("failures.#.message"))
	assert.Equal(t, `[[2,1],["1.4","1.5"]]`, c.Read("/failures?release=1.5").Raw("[failures.#.count,failures.#.began_in]"))
	assert.Equal(t, `[[2],[1],["b","a"]]`, c.Read("/failures?user_id=ann").Raw("[failures.#.count,failures.#.users,failures.0.examples.#.trace_id]"))
	assert.Equal(t, [][]string{{"HTTP 500 from <*>", noSeats}, {"HTTP 404 from <*>"}}, pages(c.Client, "/failures?sort=first_seen&limit=2", "failures.#.message"))
	assert.Len(t, slices.Concat(pages(c.Client, "/failures?limit=1", "failures.#.id")...), 3)

	for _, query := range []string{"kind=x", "state=x", "sort=x", "cursor=x", "since=2027&until=2026", "sort=users&cursor=" + c.Read("/failures?limit=1").Text("next_cursor")} {
		c.Get("/failures?" + query).Expect(http.StatusBadRequest)
	}
	for _, unknown := range []string{"x", "e00000000000000", "l" + id[1:]} {
		c.Get("/failures/" + unknown).Expect(http.StatusNotFound)
	}
}

func TestARunThatWentOnLongAfterItsFailureIsStillAnExample(t *testing.T) {
	t.Parallel()
	c := server.NewTenant(t)
	events := bookings[0].events()
	events[3] = events[3].At("2026-06-05T15:00:00Z")
	c.SendBatch(events)
	assert.Equal(t, []string{"a"}, c.Read("/failures").Texts("failures.0.examples.#.trace_id"))
}

func TestGroupsDoNotDependOnTheOrderOfArrivalAndTenantsShareNone(t *testing.T) {
	t.Parallel()
	c, other, stranger := server.NewTenant(t), server.NewTenant(t), server.NewTenant(t)
	sendBookings(c, bookings...)
	for _, b := range slices.Backward(bookings) {
		for n, e := range slices.Backward(b.events()) {
			at, err := time.Parse(time.RFC3339, b.at)
			require.NoError(t, err)
			other.Send(e.At(at.Add(time.Duration(n) * time.Millisecond).Format(time.RFC3339Nano)))
			other.Read("/failures") // so that each is stored by itself
		}
	}
	const figures = "failures.#.[id,count,runs,users,recovered,failed_runs,first_seen,last_seen,began_in]"
	assert.Equal(t, c.Read("/failures").Raw(figures), other.Read("/failures").Raw(figures))

	path := "/failures/" + c.Read("/failures").Text("failures.0.id")
	c.Do(http.MethodPatch, path, object{"state": "ignored"}).Expect(http.StatusOK)
	assert.Equal(t, "open", other.Read(path).Text("state"))
	server.Dashboard(t).Get(path).Expect(http.StatusConflict)
	assert.Equal(t, "ignored", server.Dashboard(t).Read(path+"?tenant="+c.Tenant).Text("state"))
	stranger.Get(path).Expect(http.StatusNotFound)
	stranger.Do(http.MethodPatch, path, object{"state": "resolved"}).Expect(http.StatusNotFound)
}

func TestAResolvedGroupSaysSoIfItComesBack(t *testing.T) {
	t.Parallel()
	c := server.NewTenant(t)
	in := func(d time.Duration) string { return time.Now().Add(d).UTC().Format(time.RFC3339Nano) }
	sendBookings(c, booking{"a", in(0), "ann", "1.4", "no seats on flight 1", true}, booking{"fast clock", in(time.Hour), "ann", "1.4", "no seats on flight 2", true})
	path := "/failures/" + c.Read("/failures").Text("failures.0.id")
	mark := func(state string) apitest.Reply { return c.Do(http.MethodPatch, path, object{"state": state}) }

	assert.Equal(t, "resolved", mark("resolved").Expect(http.StatusOK).Text("state"))
	sendBookings(c, booking{"late", in(-time.Minute), "bob", "1.4", "no seats on flight 3", true})
	assert.Equal(t, `[[],0,1]`, c.Read("/failures").Raw("[failures,states.open,states.resolved]"))
	assert.Equal(t, `[3]`, c.Read("/failures?state=resolved").Raw("failures.#.count"))

	sendBookings(c, booking{"again", in(time.Second), "bob", "1.6", "no seats on flight 4", true})
	assert.Equal(t, `["returned","1.6"]`, c.Read("/failures").Raw("failures.0.[state,returned_in]"))
	assert.False(t, mark("resolved").Has("returned_at"))
	assert.Equal(t, "resolved", c.Read(path).Text("state"))

	mark("ignored")
	sendBookings(c, booking{"ignored", in(time.Second), "bob", "1.6", "no seats on flight 5", true})
	assert.Equal(t, "ignored", c.Read(path).Text("state"))
	mark("open")
	assert.Equal(t, "open", c.Read(path).Text("state"))
	assert.False(t, c.Read(path).Has("marked_at"))

	mark("returned").Expect(http.StatusBadRequest)
	reader := server.NewKey(t, object{"tenantId": c.Tenant, "scopes": []string{"read"}})
	reader.Do(http.MethodPatch, path, object{"state": "resolved"}).Expect(http.StatusForbidden)
}

func TestLoopsAndBlocksAreGroupedLikeFailures(t *testing.T) {
	t.Parallel()
	c := server.NewTenant(t)
	for i, trace := range []string{"t1", "t2"} {
		e := func(id, kind string, payload object) apitest.Event {
			return event(trace+id).In(trace).With("trace_id", trace).At(minute(i)).Of(kind).With("payload", payload)
		}
		for n := range 4 {
			c.Send(e(fmt.Sprint("same", n), "tool.called", object{"tool_name": "search", "arguments": object{"q": trace}}),
				e(fmt.Sprint("other", n), "tool.called", object{"tool_name": "fetch", "arguments": object{"page": n}}))
		}
		c.Send(e("block", "policy.blocked", object{"policy": "refund-limit", "action_blocked": "refund", "reason": "order " + trace + " is over the limit"}))
	}
	assert.Equal(t, `[]`, c.Read("/failures").Raw("failures"))
	assert.Equal(t, `[["search",2,2]]`, c.Read("/failures?kind=loop").Raw("failures.#.[step,count,runs]"))
	blocks := c.Read("/failures?kind=block")
	assert.Equal(t, `[["refund","refund-limit",2]]`, blocks.Raw("failures.#.[step,type,count]"))
	assert.Equal(t, []string{"order t2 is over the limit", "order t1 is over the limit"}, c.Read("/failures/"+blocks.Text("failures.0.id")).Texts("examples.#.error"))
}

func TestErasureTakesRunsOutOfTheirGroups(t *testing.T) {
	t.Parallel()
	c := server.NewTenant(t)
	sendBookings(c, bookings...)
	gone := c.Read("/failures?began_in=1.5").Text("failures.0.id")
	server.Erase(t, object{"tenantId": c.Tenant, "traceId": "a"})
	server.Erase(t, object{"tenantId": c.Tenant, "traceId": "d"})
	assert.Equal(t, `[[2,"2026-06-05T12:30:00Z","1.5"],[1,"2026-06-05T09:00:00Z","1.4"]]`, c.Read("/failures").Raw("failures.#.[count,first_seen,began_in]"))
	c.Get("/failures/" + gone).Expect(http.StatusNotFound)
}

func TestFiguresOfWholeHoursSayWhatTheyCover(t *testing.T) {
	t.Parallel()
	c := server.NewTenant(t)
	sendBookings(c, bookings...)
	const window, covered = "?since=2026-06-05T12:30:00Z&until=2026-06-05T13:10:00Z", `{"since":"2026-06-05T12:00:00Z","until":"2026-06-05T14:00:00Z"}`

	list := c.Read("/failures" + window)
	assert.JSONEq(t, covered, list.Raw("failures.0.covered"))
	assert.JSONEq(t, covered, c.Read("/failures/"+list.Text("failures.0.id")+window).Raw("covered"))
	assert.JSONEq(t, covered, c.Read("/workloads"+window).Raw("covered"))
	assert.Equal(t, "2026-06-05T12:00:00Z/..", c.Read("/analytics/usage?format=csv&since=2026-06-05T12:30:00Z").Header.Get("X-AEP-Covered"))
}
