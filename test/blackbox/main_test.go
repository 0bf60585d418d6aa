// Package blackbox owns the suite that knows only endpoints. AEP_TEST_TARGET says whether it runs
// against `aep dev` or against two of each service on real Kafka, Redis and Postgres.
//
// All tests share one server, each in tenants of its own. Requests go to the pods in turn.
package blackbox

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/test/apitest"
	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

const (
	streamsPerTenant = 5
	publicURL        = "https://aep.example"
)

var server *apitest.Server

// signIns need a provider or the link of aep dev, and this server has neither. The dashboard's tests go through them in a browser.
var signIns = []string{"GET /auth/sign-in", "GET /auth/callback", "POST /auth/owner"}

type object = apitest.Object

func TestMain(m *testing.M) {
	// The tests mostly wait, so more can run at once than there are cores.
	_ = flag.Set("test.parallel", "6")
	flag.Parse()
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	schemas, err := filepath.Abs("testdata/schemas")
	if err != nil {
		return err
	}
	deployment, err := rig.Start(context.Background(), "AUDIT_SIGNING_SECRET="+auditSecret,
		"WEBHOOK_TARGET_ALLOWLIST=127.0.0.1", "WEBHOOK_BACKOFF_BASE_MS=10", "PUBLIC_URL="+publicURL, "ALERT_INTERVAL=1s",
		"LOG_LEVEL=warn", "PAYLOAD_SCHEMA_DIR="+schemas, "MAX_SSE_PER_TENANT="+strconv.Itoa(streamsPerTenant))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, deployment.Stop()) }()

	server, err = apitest.Connect(deployment.Target)
	if err != nil {
		return err
	}
	if m.Run() != 0 {
		err = errors.New(deployment.Logs())
	}
	err = errors.Join(err, checkNoDeadLetters(deployment.Target))
	missed := slices.DeleteFunc(server.Unexercised(), func(name string) bool { return slices.Contains(signIns, name) })
	if len(missed) > 0 && !narrowed() {
		err = errors.Join(err, fmt.Errorf("no test succeeded on these documented operations: %s", strings.Join(missed, ", ")))
	}
	return err
}

// checkNoDeadLetters comes after all tests: whatever ingest takes can be stored, so nothing that they sent may be there.
func checkNoDeadLetters(target rig.Target) error {
	admin, err := aep.NewClient(aep.WithURL(target.Query[0]), aep.WithAPIKey(target.AdminToken))
	if err != nil {
		return err
	}
	var list struct {
		Letters []object `json:"dead_letters"`
	}
	err = admin.Do(context.Background(), http.MethodGet, "/admin/dead-letters", nil, nil, &list)
	if err == nil && len(list.Letters) > 0 {
		err = fmt.Errorf("the tests have left dead letters: %v", list.Letters)
	}
	return err
}

func narrowed() bool {
	return slices.ContainsFunc([]string{"test.run", "test.skip", "test.list"}, func(name string) bool {
		return flag.Lookup(name).Value.String() != ""
	})
}

func event(id string) apitest.Event { return apitest.NewEvent(id) }

// numbered returns n events that share a session and a time, and their ids. The ids sort against
// the order of the events, so that neither order passes for the other.
func numbered(n int) (events []apitest.Event, ids []string) {
	for i := range n {
		ids = append(ids, fmt.Sprintf("e%05d", n-i))
		events = append(events, event(ids[i]))
	}
	return events, ids
}

// minute returns a time that many minutes after that of a plain event.
func minute(n int) string {
	return time.Date(2026, 6, 5, 12, n, 0, 0, time.UTC).Format(time.RFC3339)
}

// timeline returns the ids on the first page of a plain event's session.
func timeline(c apitest.Client, query string) []string {
	return c.Read("/sessions/ses/events" + query).Texts("events.#.id")
}

// pages follows next_cursor from path, which has a query, and returns what each page has at field.
func pages(c apitest.Client, path, field string) (all [][]string) {
	for next := path; ; {
		page := c.Read(next)
		all = append(all, page.Texts(field))
		if page.Raw("next_cursor") == "null" {
			return all
		}
		next = path + "&cursor=" + page.Text("next_cursor")
	}
}

// awaitCount reads path until a count that is made on a best-effort basis reaches n.
func awaitCount(t *testing.T, c apitest.Client, path, field string, n int) apitest.Reply {
	t.Helper()
	reply := c.ReadUntil(path, func(r apitest.Reply) bool { return r.Int(field) >= n })
	require.Equal(t, n, reply.Int(field), "%s", reply)
	return reply
}

// postAtOnce posts each body from a goroutine of its own, and counts the replies by status.
func postAtOnce(t *testing.T, c apitest.Client, bodies []apitest.Event) map[int]int {
	t.Helper()
	statuses := map[int]int{}
	start := make(chan struct{})
	var mu sync.Mutex
	var wg sync.WaitGroup
	for _, body := range bodies {
		wg.Go(func() {
			<-start
			reply, err := c.Try(http.MethodPost, "/events", body)
			assert.NoError(t, err)
			mu.Lock()
			defer mu.Unlock()
			statuses[reply.Status]++
		})
	}
	close(start)
	wg.Wait()
	return statuses
}

// upToDate reads a route that says whether it is.
func upToDate(t *testing.T, c apitest.Client, path string) apitest.Reply {
	t.Helper()
	return apitest.Await(t, func() apitest.Reply { return c.Get(path) }, func(r apitest.Reply) bool { return r.Value("up_to_date").Bool() })
}
