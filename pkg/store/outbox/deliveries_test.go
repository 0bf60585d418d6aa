package outbox_test

import (
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/outbox"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/removal"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/storetest"
)

type hooked struct {
	*storetest.DB
	t    *testing.T
	hook settings.Webhook
}

func newHooked(t *testing.T, types ...string) hooked {
	db := storetest.New(t)
	return hooked{db, t, db.AddWebhook(types...)}
}

func (h hooked) claim(lease time.Duration) []outbox.Attempt {
	attempts, err := h.Outbox.ClaimDeliveries(h.t.Context(), h.hook, 100, lease)
	require.NoError(h.t, err)
	return attempts
}

// due takes the deliveries that are due, and returns the ids of their events.
func (h hooked) due() (ids []string) {
	for _, a := range h.claim(time.Hour) {
		ids = append(ids, a.EventID)
	}
	return ids
}

func (h hooked) log() []outbox.Delivery {
	log, err := h.Outbox.Deliveries(h.t.Context(), h.hook, store.AllTime, "", 100)
	require.NoError(h.t, err)
	return log
}

func TestSessionFailedIsQueuedOncePerFailure(t *testing.T) {
	h := newHooked(t, outbox.SessionFailed)
	at := storetest.Noon
	task := func(id string, kind aep.Type) storetest.Event {
		at = at.Add(time.Second)
		return storetest.Event{ID: id, Type: kind, Time: at}
	}
	due := func() []string {
		h.SettleBy(time.Now().Add(time.Hour))
		return h.due()
	}
	h.Add(task("", aep.TaskCreated), task("retried", aep.TaskFailed))
	h.Add(task("", aep.TaskCreated))
	assert.Empty(t, due(), "only the end of a batch parted it from its retry")
	h.Add(task("a", aep.TaskFailed))
	h.Add(storetest.Event{})
	assert.Equal(t, []string{"a"}, due())
	h.Add(task("a", aep.TaskFailed), storetest.Event{})
	assert.Empty(t, due(), "a replay, and a late event")
	h.Add(task("", aep.TaskCreated), task("b", aep.TaskFailed))
	assert.Equal(t, []string{"b"}, due(), "it ran and failed again")
}

func TestSessionStalledIsQueuedOncePerSilence(t *testing.T) {
	h := newHooked(t, outbox.SessionStalled)
	ago := func(minutes int) time.Time { return time.Now().Add(-time.Duration(minutes) * time.Minute) }
	sweep := func() []string {
		h.SettleBy(time.Now())
		return h.due()
	}
	h.Add(
		storetest.Event{ID: "a", Received: ago(40)},
		storetest.Event{Session: "done", Type: aep.TaskCompleted, Received: ago(40)},
		storetest.Event{Tenant: "other", Received: ago(40)},
		storetest.Event{Session: "recent", Received: ago(14)},
	)
	assert.Equal(t, []string{"a"}, sweep())
	assert.Empty(t, sweep())
	h.Add(storetest.Event{ID: "b", Received: ago(16)})
	assert.Equal(t, []string{"b"}, sweep())
}

func TestAnAbandonedClaimIsTakenOver(t *testing.T) {
	h := newHooked(t, outbox.EveryEvent)
	h.Add(storetest.Event{ID: "a"}, storetest.Event{ID: "a"})
	abandoned := h.claim(0)
	require.Len(t, abandoned, 1)
	taken := h.claim(time.Hour)
	require.Len(t, taken, 1)
	assert.Empty(t, h.due())

	require.NoError(t, h.Outbox.FinishAttempt(t.Context(), outbox.AttemptResult{Attempt: taken[0], Status: outbox.DeliverySuccess}))
	require.NoError(t, h.Outbox.FinishAttempt(t.Context(), outbox.AttemptResult{Attempt: abandoned[0], Status: outbox.DeliveryPending}))
	assert.Equal(t, outbox.DeliverySuccess, h.log()[0].Status)

	for i, age := range []time.Duration{time.Hour, 0} {
		trimmed, err := h.Outbox.TrimDeliveries(t.Context(), age, 10)
		require.NoError(t, err)
		assert.Equal(t, i, trimmed)
	}
}

func TestRemovedEventsAreNeitherDeliveredNorRemembered(t *testing.T) {
	h := newHooked(t, outbox.EveryEvent, outbox.SessionStalled)
	h.Add(storetest.Event{Session: "erased"}, storetest.Event{ID: "kept"})
	erasure := record.Erasure{ID: uuid.New(), Scope: record.ScopeSession, Tenant: storetest.Tenant, Subject: "erased", Cutoff: time.Now().Add(time.Second)}
	require.NoError(t, h.AddErasure(t.Context(), erasure))
	assert.Equal(t, []string{"kept"}, h.due(), "before the erasure has deleted anything")
	assert.Len(t, h.log(), 1)

	h.Finish(removal.Expired(h.Writer, events.Project{Tenant: storetest.Tenant, ID: settings.DefaultProject}, time.Now().Add(time.Hour)).Step)
	h.SettleBy(time.Now().Add(time.Hour))
	assert.Empty(t, h.log())

}

func TestADeliveryDoesNotAgeWhileItIsRetried(t *testing.T) {
	h := newHooked(t, outbox.EveryEvent)
	h.Add(storetest.Event{ID: "retried"}, storetest.Event{ID: "just failed"}, storetest.Event{ID: "long failed"}, storetest.Event{ID: "never tried"})
	h.Exec(`
		UPDATE webhook_deliveries SET created_at = created_at - interval '3 days', updated_at = now() - interval '2 days';
		UPDATE webhook_deliveries SET due_at = now() + interval '1 minute' WHERE event_id = 'retried';
		UPDATE webhook_deliveries SET due_at = NULL, status = 'failed' WHERE event_id LIKE '% failed';
		UPDATE webhook_deliveries SET updated_at = now() WHERE event_id = 'just failed';
		UPDATE webhook_deliveries SET due_at = created_at WHERE event_id = 'never tried'`)
	_, err := h.Outbox.TrimDeliveries(t.Context(), 24*time.Hour, 10)
	require.NoError(t, err)
	var kept []string
	for _, d := range h.log() {
		kept = append(kept, *d.EventID)
	}
	assert.ElementsMatch(t, []string{"retried", "just failed"}, kept)
}

func TestRedeliveryTakesEveryFailedDeliveryInItsWindow(t *testing.T) {
	h := newHooked(t, outbox.EveryEvent)
	h.Add(make([]storetest.Event, 2100)...)
	// All but two are queued at one instant, so that every step ends among equals.
	h.Exec(`
		UPDATE webhook_deliveries SET status = 'failed', due_at = NULL, attempts = 7, created_at = '2026-06-05T12:00:00Z';
		UPDATE webhook_deliveries SET status = 'success' WHERE event_id = 'e1';
		UPDATE webhook_deliveries SET created_at = created_at - interval '1 second' WHERE event_id = 'e2'`)
	for _, want := range []int{2098, 0} {
		queued, err := h.Outbox.RedeliverFailed(t.Context(), h.hook, store.Window{Since: storetest.Noon, Until: store.AllTime.Until})
		require.NoError(t, err)
		assert.Equal(t, want, queued)
	}
	a := h.claim(time.Hour)[0]
	assert.Equal(t, []any{8, 0, time.Duration(0)}, []any{a.Number, a.Retries, a.Elapsed})
}

func TestARedeliveryOutlastsTheAttemptThatWasUnderWay(t *testing.T) {
	h := newHooked(t, outbox.EveryEvent)
	h.Add(storetest.Event{ID: "a"})
	underWay := h.claim(time.Hour)[0]
	_, err := h.Outbox.Redeliver(t.Context(), h.hook, underWay.DeliveryID)
	require.NoError(t, err)
	require.NoError(t, h.Outbox.FinishAttempt(t.Context(), outbox.AttemptResult{Attempt: underWay, Status: outbox.DeliveryFailed}))
	assert.Equal(t, []string{"a"}, h.due())

	_, err = h.Outbox.Redeliver(t.Context(), settings.Webhook{ID: "another"}, underWay.DeliveryID)
	require.ErrorIs(t, err, store.ErrNotFound)
}

func TestARevokedKeyChangesNoWebhookAndStopsNoneThatHasNoKey(t *testing.T) {
	h := newHooked(t, outbox.EveryEvent)
	key, err := h.Settings.CreateKey(t.Context(), settings.APIKey{ID: uuid.New(), Hash: []byte{1}, Tenant: storetest.Tenant, Project: settings.DefaultProject, Scopes: []string{}})
	require.NoError(t, err)
	revocation, err := h.Settings.RevokeKey(t.Context(), key.ID, false)
	require.NoError(t, err)
	assert.Empty(t, revocation.Webhooks)
	h.Add(storetest.Event{ID: "a"})
	assert.Equal(t, []string{"a"}, h.due())

	late := h.hook
	late.ID, late.KeyID = "late", &key.ID
	_, err = h.Settings.CreateWebhook(t.Context(), late)
	require.ErrorIs(t, err, settings.ErrKeyRevoked)
	_, err = h.Settings.UpdateWebhook(t.Context(), storetest.Tenant, h.hook.ID, settings.WebhookChange{TargetURL: new("https://elsewhere.test"), KeyID: &key.ID})
	require.ErrorIs(t, err, settings.ErrKeyRevoked)
}
