package aep_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// These tests put the client before proxies and other servers that misbehave.
// Those in test/sdk put it before the real one.

func clientOf(t testing.TB, handler http.HandlerFunc, opts ...aep.Option) *aep.Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	client, err := aep.NewClient(append([]aep.Option{
		aep.WithURL(server.URL), aep.WithAPIKey("key"), aep.WithRetry(aep.Retry{Attempts: 3, FirstWait: time.Millisecond}),
	}, opts...)...)
	require.NoError(t, err)
	return client
}

func answer(w http.ResponseWriter, status int, body string) {
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}

func someEvent(t testing.TB) aep.Event {
	t.Helper()
	event, err := aep.NewEvent(aep.TaskCreated, "agent://a", "ses", "trc", nil)
	require.NoError(t, err)
	return event
}

func TestClientSettings(t *testing.T) {
	for _, url := range []string{"localhost:8787", "ftp://host", "http://", "http://host?token=secret", "http://user:secret@host:port"} {
		_, err := aep.NewClient(aep.WithURL(url))
		require.ErrorContains(t, err, "URL must look like", url)
		assert.NotContains(t, err.Error(), "secret")
	}
	_, empty := aep.NewClient(aep.WithTenant(""))
	require.ErrorContains(t, empty, "the tenant is empty")
	_, err := aep.NewClient(aep.WithAPIKey("a\nb"))
	require.ErrorContains(t, err, "line break")

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/under/here/sessions/a%20b", r.URL.RequestURI())
		assert.Equal(t, "Bearer key", r.Header.Get("Authorization"))
		answer(w, http.StatusOK, `{"session_id":"a b"}`)
	}))
	defer server.Close()
	t.Setenv("AEP_INGEST_URL", server.URL+"/under/here/")
	t.Setenv("AEP_API_KEY", "key\r\n")
	client, err := aep.NewClient()
	require.NoError(t, err)
	session, err := client.Session(t.Context(), "a b")
	require.NoError(t, err)
	assert.Equal(t, "a b", session.ID)
}

func TestEitherVariableNamesTheServer(t *testing.T) {
	for _, c := range []struct{ server, ingest, want string }{
		{"", "", aep.DefaultURL}, {"http://server", "", "http://server"}, {"http://server", "http://ingest", "http://ingest"},
	} {
		t.Setenv("AEP_SERVER", c.server)
		t.Setenv("AEP_INGEST_URL", c.ingest)
		client, err := aep.NewClient()
		require.NoError(t, err)
		assert.Equal(t, c.want, client.URL())
	}
}

func TestClientRetriesOnlyWhatMaySucceed(t *testing.T) {
	for name, test := range map[string]struct {
		method, retryAfter string
		status, calls      int
	}{
		"unavailable":         {"GET", "", 503, 3},
		"rate limited":        {"GET", "0", 429, 3},
		"told to wait long":   {"GET", "3600", 429, 1},
		"told a far-off date": {"GET", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat), 503, 1},
		"refused":             {"GET", "", 400, 1},
		"unsafe method":       {"POST", "", 503, 1},
	} {
		t.Run(name, func(t *testing.T) {
			var calls atomic.Int64
			client := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
				calls.Add(1)
				w.Header().Set("Retry-After", test.retryAfter)
				answer(w, test.status, "<html>")
			})
			var refusal *aep.APIError
			require.ErrorAs(t, client.Do(t.Context(), test.method, "/x", nil, nil, nil), &refusal)
			assert.Equal(t, test.status, refusal.Status)
			assert.EqualValues(t, test.calls, calls.Load())
		})
	}
}

func TestClientWaitsOutRetryAfter(t *testing.T) {
	t.Parallel()
	var calls atomic.Int64
	client := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
		if calls.Add(1) == 1 {
			w.Header().Set("Retry-After", "1")
			answer(w, http.StatusTooManyRequests, `{}`)
			return
		}
		answer(w, http.StatusAccepted, `{"accepted":true}`)
	})
	start := time.Now()
	_, err := client.Emit(t.Context(), someEvent(t))
	require.NoError(t, err)
	assert.GreaterOrEqual(t, time.Since(start), time.Second)
}

func TestClientStopsWaitingWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	client := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
		defer cancel()
		answer(w, http.StatusServiceUnavailable, `{}`)
	}, aep.WithRetry(aep.Retry{FirstWait: time.Hour}))
	_, err := client.Session(ctx, "s")
	require.ErrorIs(t, err, context.Canceled)
}

func TestClientRedirects(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("followed") }))
	defer elsewhere.Close()
	client := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/away":
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		case "/events", "/moved":
			http.Redirect(w, r, "/here", http.StatusFound)
		default:
			answer(w, http.StatusOK, `{"accepted":true}`)
		}
	}, aep.WithHTTPClient(&http.Client{}))

	require.ErrorContains(t, client.Do(t.Context(), "GET", "/away", nil, nil, nil), "redirect to "+elsewhere.URL)
	require.NoError(t, client.Do(t.Context(), "GET", "/moved", nil, nil, nil))
	_, err := client.Emit(t.Context(), someEvent(t))
	require.ErrorContains(t, err, "redirect", "as a GET it would lose the event")
}

func TestClientTakesNoOtherSuccessForAnAcknowledgement(t *testing.T) {
	for _, body := range []string{"<html>Sign in</html>", "{}", `{"results":[]}`} {
		client := clientOf(t, func(w http.ResponseWriter, _ *http.Request) { answer(w, http.StatusOK, body) })
		for _, events := range [][]aep.Event{{someEvent(t)}, {someEvent(t), someEvent(t)}} {
			results, err := client.EmitBatch(t.Context(), events)
			require.ErrorContains(t, err, "check the URL")
			assert.Empty(t, results)
		}
	}
}

func TestClientGivesUpOnSilence(t *testing.T) {
	client := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/midway" {
			answer(w, http.StatusOK, `{"a":`)
			w.(http.Flusher).Flush()
		}
		<-r.Context().Done()
	}, aep.WithIdleTimeout(20*time.Millisecond))
	for _, path := range []string{"/", "/midway"} {
		err := client.Do(t.Context(), "GET", path, nil, nil, nil)
		require.ErrorIs(t, err, aep.ErrIdleTimeout)
		require.ErrorIs(t, err, aep.ErrUnreachable)
	}
}

func TestExportThatBreaksOffIsAnError(t *testing.T) {
	client := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusOK, "a,b\r\n")
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	})
	file, err := client.Export(t.Context(), "s", aep.FormatCSV, aep.EventFilter{})
	require.NoError(t, err)
	defer file.Close()
	_, err = io.ReadAll(file)
	require.ErrorIs(t, err, aep.ErrUnreachable)
}

func TestHealthOfAnUnwellServer(t *testing.T) {
	client := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusServiceUnavailable, `{"ok":false,"checks":{"db":"error"}}`)
	})
	health, err := client.Health(t.Context())
	require.NoError(t, err)
	assert.Equal(t, aep.Health{Checks: map[string]string{"db": "error"}}, health)
}

func TestEmitWithoutABatchRoute(t *testing.T) {
	var batches, singles atomic.Int64
	client := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/events" {
			batches.Add(1)
			http.NotFound(w, r)
			return
		}
		switch singles.Add(1) {
		case 2:
			answer(w, http.StatusBadRequest, `{"accepted":false,"errors":["bad"]}`)
		case 5:
			answer(w, http.StatusUnauthorized, `{"error":"API key has been revoked"}`)
		default:
			answer(w, http.StatusAccepted, `{"accepted":true,"duplicate":false,"id":"x"}`)
		}
	})
	events := []aep.Event{someEvent(t), someEvent(t), someEvent(t)}
	results, err := client.EmitBatch(t.Context(), events)
	require.NoError(t, err)
	require.EqualError(t, results[1].Err, "Invalid event: bad (HTTP 400)")
	assert.True(t, results[0].Accepted && results[2].Accepted)

	results, err = client.EmitBatch(t.Context(), events)
	require.ErrorIs(t, err, aep.ErrUnauthorized)
	assert.Len(t, results, 1, "those before the failure")
	assert.EqualValues(t, 1, batches.Load(), "the route is not tried each time")
}
