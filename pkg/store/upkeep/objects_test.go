//go:build s3

package upkeep_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/s3/s3test"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/removal"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/storetest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/writer"
)

type tiered struct {
	*storetest.DB
	t         *testing.T
	directory string
	// down makes the object store refuse every call, and mute makes it drop its replies to those that it carries out.
	down, mute atomic.Bool
}

func newTiered(t *testing.T) *tiered {
	endpoint, directory := s3test.Serve(t)
	target, err := url.Parse(endpoint)
	require.NoError(t, err)
	r, forward := &tiered{DB: storetest.New(t), t: t, directory: directory}, httputil.NewSingleHostReverseProxy(target)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if r.mute.Load() {
			forward.ServeHTTP(httptest.NewRecorder(), request)
		}
		if r.down.Load() || r.mute.Load() {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		forward.ServeHTTP(w, request)
	}))
	t.Cleanup(proxy.Close)
	require.NoError(t, r.UseObjects(config.Blocks{Bucket: s3test.Bucket, Region: s3test.Region, Endpoint: proxy.URL, Prefix: "blocks", After: time.Hour}))
	return r
}

func (r *tiered) move(ctx context.Context) (bool, error) {
	return events.New(r.Store).MoveToObjects(ctx, store.Everything)
}

func (r *tiered) deleteObjects(ctx context.Context) (bool, error) {
	return events.New(r.Store).DeleteObjects(ctx, store.Everything, 0)
}

func (r *tiered) objects() int {
	names, err := filepath.Glob(filepath.Join(r.directory, "blocks", "*"))
	require.NoError(r.t, err)
	return len(names)
}

func (r *tiered) addOld(trace string) []storetest.Event {
	sent := storetest.RandomRun(rand.New(rand.NewPCG(1, 2)), trace, 5)
	for i := range sent {
		sent[i].Received = storetest.Noon
	}
	r.Add(sent...)
	return sent
}

func TestOldBlocksMoveAreReadBackAndGoWithTheirEvents(t *testing.T) {
	r := newTiered(t)
	first := r.addOld("t0")
	for n := range 11 {
		r.addOld(fmt.Sprint("t", n+1))
	}
	r.Add(storetest.Event{ID: "recent"})
	before := r.All()
	r.Finish(r.move)
	require.Equal(t, []int{12, 1}, []int{r.objects(), r.Count(`SELECT count(data) FROM blocks`)})
	r.Add(first...)
	require.Equal(t, before, r.All())
	r.RequireRecount()

	r.Finish(removal.Erased(r.Writer, record.Erasure{ID: uuid.New(), Scope: record.ScopeWorkflow, Tenant: storetest.Tenant, Subject: "t3", Cutoff: time.Now()}).Step)
	r.Finish(r.deleteObjects)
	require.Equal(t, 11, r.objects())
	r.Finish(removal.Expired(r.Writer, events.Project{Tenant: storetest.Tenant, ID: settings.DefaultProject}, storetest.Noon.Add(time.Hour)).Step)
	r.down.Store(true)
	_, err := r.deleteObjects(t.Context())
	require.Error(t, err)
	r.down.Store(false)
	r.Finish(r.deleteObjects)
	require.Equal(t, []any{0, []string{"recent"}}, []any{r.objects(), r.IDs()})
}

func TestAnUploadThatSeemsToFailLosesNothingAndLeavesNoOrphan(t *testing.T) {
	r := newTiered(t)
	r.addOld("a")
	r.addOld("b")
	r.mute.Store(true)
	_, err := r.move(t.Context())
	require.Error(t, err)
	r.mute.Store(false)
	require.Equal(t, 2, r.Count(`SELECT count(data) FROM blocks`))
	require.NotZero(t, r.objects())

	r.Tidy()
	r.Finish(r.move)
	r.Finish(r.deleteObjects)
	require.Equal(t, []int{1, 0}, []int{r.objects(), r.Count(`SELECT count(data) FROM blocks`)})
	r.RequireRecount()
}

func TestALateEventIsStoredWhileTheObjectStoreIsDown(t *testing.T) {
	r := newTiered(t)
	r.addOld("t")
	r.Finish(r.move)
	r.down.Store(true)
	r.Writer = writer.New(r.Store)
	r.Add(storetest.Event{Session: "t", Trace: "t", Type: aep.ToolResult, Payload: `{"model":"m","usage":{"input_tokens":5}}`})
	require.True(t, r.Summary(summaries.Run, "t").Stale)
	_, err := events.New(r.Store).Reading(t.Context(), r.Summary(summaries.Run, "t"), nil)
	require.ErrorIs(t, err, events.ErrObjectStore)
	r.down.Store(false)
	r.Tidy()
	r.RequireRecount()
}
