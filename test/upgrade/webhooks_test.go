//go:build upgrade

package upgrade

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

// receiver is a webhook and the server behind it, which checks each call's signature.
type receiver struct {
	// path shows the webhook, and log its deliveries.
	path, log string

	mu     sync.Mutex
	secret string
	status int
	// taken has the bodies of the calls that were answered 200.
	taken []gjson.Result
}

func newReceiver(t *testing.T, key apitest.Key, status int, types ...string) *receiver {
	r := &receiver{status: status}
	target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return // the caller was stopped
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		mac := hmac.New(sha256.New, []byte(r.secret))
		mac.Write(body)
		assert.Equal(t, "hmac-sha256="+base64.StdEncoding.EncodeToString(mac.Sum(nil)), request.Header.Get("X-AEP-Signature"))
		if r.status == http.StatusOK {
			r.taken = append(r.taken, gjson.ParseBytes(body))
		}
		w.WriteHeader(r.status)
	}))
	t.Cleanup(target.Close)

	r.mu.Lock()
	defer r.mu.Unlock()
	created := key.Post("/webhooks", apitest.Object{"target_url": target.URL, "event_types": types}).Expect(http.StatusCreated)
	r.path, r.secret = "/webhooks/"+created.Text("id"), created.Text("signing_secret")
	r.log = r.path + "/deliveries"
	return r
}

func (r *receiver) recover() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.status = http.StatusOK
}

// await waits for n calls to be taken, and returns a member of each body.
func (r *receiver) await(t *testing.T, n int, member string) (values []string) {
	t.Helper()
	var taken []gjson.Result
	apitest.Eventually(t, "calls to "+r.path, func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		taken = slices.Clone(r.taken)
		return len(taken) >= n
	})
	for _, body := range taken {
		values = append(values, body.Get(member).String())
	}
	return values
}

func testWebhooks(t *testing.T, u *upgrade) {
	key := u.release.NewTenant(t)
	up, down := newReceiver(t, key, http.StatusOK, "*"), newReceiver(t, key, http.StatusServiceUnavailable, "task.updated")
	gone, paused := newReceiver(t, key, http.StatusGone, "task.updated"), newReceiver(t, key, http.StatusServiceUnavailable, "task.updated")
	first := event("first", "ses").WithRaw("payload", `{"n":9007199254740993,"half":"\ud83d"}`).JSON()
	send(t, key, first)
	logOf := func(key apitest.Key, r *receiver, until string) apitest.Reply {
		return key.ReadUntil(r.log, func(log apitest.Reply) bool { return log.Has("deliveries.#(" + until + ")") })
	}
	logOf(key, up, `status=="success"`)
	logOf(key, gone, `status=="failed"`)
	pending := logOf(key, down, `last_status_code==503`).Text("deliveries.0.id")
	for _, r := range []*receiver{paused, gone} {
		key.Do(http.MethodPatch, r.path, apitest.Object{"enabled": false}).Expect(http.StatusOK)
	}
	before := record(t, key.Client, "/webhooks", gone.log)

	u.holdBack(t)
	backlog := event("backlog", "ses").JSON()
	send(t, key, backlog)

	key = u.replace(t).with(t, key)
	down.recover()
	paused.recover()
	before.assertSame(t, key.Client)
	assert.Equal(t, "failed", key.Read(gone.log).Text("deliveries.0.status"))
	assert.ElementsMatch(t, []string{first, backlog}, down.await(t, 2, "event"))
	assert.Contains(t, down.await(t, 2, "delivery_id"), pending)
	assert.Equal(t, []string{first, backlog}, up.await(t, 2, "event"), "what was delivered is not sent again")

	require.Empty(t, paused.await(t, 0, "event"))
	key.Do(http.MethodPatch, paused.path, apitest.Object{"enabled": true}).Expect(http.StatusOK)
	assert.Equal(t, []string{first}, paused.await(t, 1, "event"))

	gone.recover()
	key.Do(http.MethodPatch, gone.path, apitest.Object{"enabled": true}).Expect(http.StatusOK)
	key.Post(gone.path+"/redeliver", nil).Expect(http.StatusAccepted)
	assert.Equal(t, []string{first}, gone.await(t, 1, "event"), "what failed under the release is sent again")

	successor := u.today.NewKey(t, apitest.Object{"tenantId": key.Tenant})
	u.today.Admin(t).Delete("/admin/keys/" + key.ID).Expect(http.StatusOK)
	later := event("later", "ses").JSON()
	send(t, successor, later)
	assert.Contains(t, up.await(t, 3, "event"), later, "a webhook with no recorded key outlasts a revocation")
}

// A session that fell silent under the release raises its alarm under today's build.
func testStallWatch(t *testing.T, u *upgrade) {
	key := u.release.NewTenant(t)
	alarms := newReceiver(t, key, http.StatusOK, "session.stalled")
	send(t, key, event("begun", "silent").Of("task.created").JSON())
	awaitCount(t, key, 1)
	u.holdBack(t)
	u.backdate(t, key.Tenant, "16 minutes")

	u.replace(t)
	assert.Equal(t, []string{"silent"}, alarms.await(t, 1, "session_id"))
}
