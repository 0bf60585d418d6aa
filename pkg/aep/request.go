package aep

import (
	"bytes"
	"context"
	"crypto/tls"
	jsonv1 "encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

// Do calls any route, with the client's credential and errors. The path is
// already escaped. A body is sent, and the reply decoded into out, as
// encoding/json does it; either may be nil. Only GET and HEAD are retried.
func (c *Client) Do(ctx context.Context, method, path string, query url.Values, body, out any) error {
	r := request{method: method, path: path, query: query, once: method != http.MethodGet && method != http.MethodHead}
	if body != nil {
		var err error
		r.body, err = jsonv1.Marshal(body)
		if err != nil {
			return fmt.Errorf("encoding the request: %w", err)
		}
		r.contentType = "application/json"
	}
	reply, _, err := c.fetch(ctx, r)
	if err != nil || out == nil || len(reply) == 0 {
		return err
	}
	return strangeReply(jsonv1.Unmarshal(reply, out))
}

type request struct {
	method, path string
	query        url.Values

	body                  []byte
	contentType, encoding string

	// invalid is why the request cannot be made.
	invalid error
	// once forbids retries.
	once bool
	// minIdle raises the idle timeout, for a reply that is silent by design.
	minIdle time.Duration
}

func getJSON[T any](ctx context.Context, c *Client, r request) (out T, err error) {
	reply, _, err := c.fetch(ctx, r)
	if err != nil {
		return out, err
	}
	err = strangeReply(json.Unmarshal(reply, &out, readOptions))
	return out, err
}

func strangeReply(cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("the reply is not an AEP server's; check the URL: %w", cause)
}

// fetch returns a whole reply, so one that breaks off is retried too.
func (c *Client) fetch(ctx context.Context, r request) (reply []byte, status int, err error) {
	retry := c.retry
	if r.once {
		retry.Attempts = 1
	}
	err = retry.run(ctx, func() error {
		body, err := c.open(ctx, r)
		if err != nil {
			return err
		}
		defer body.Close()
		status = body.status
		reply, err = io.ReadAll(body)
		return err
	})
	return reply, status, err
}

// download retries only until the reply begins, and leaves reading it to the caller.
func (c *Client) download(ctx context.Context, r request) (io.ReadCloser, error) {
	var body *replyBody
	if err := c.retry.run(ctx, func() (err error) {
		body, err = c.open(ctx, r)
		return err
	}); err != nil {
		return nil, err
	}
	return body, nil
}

// attempt makes one request. Any status but 2xx is an *APIError. behind is set if the reply has the LagHeader.
func (c *Client) attempt(ctx context.Context, r request) (_ *replyBody, behind bool, _ error) {
	if r.invalid != nil {
		return nil, false, r.invalid
	}
	w := newWatchdog(ctx, c.idleTimeout, r.minIdle)
	req, err := c.newRequest(w, r)
	if err != nil {
		w.stop()
		return nil, false, err
	}
	response, err := c.http.Do(req) //nolint:bodyclose // replyBody closes it
	if err != nil {
		defer w.stop()
		return nil, false, w.explain(err)
	}
	body := &replyBody{body: response.Body, status: response.StatusCode, header: response.Header, watchdog: w}
	behind = response.Header.Get(LagHeader) != ""
	if response.StatusCode/100 != 2 {
		defer body.Close()
		return nil, behind, readRefusal(response)
	}
	w.timer.Stop()
	return body, behind, nil
}

func (c *Client) newRequest(w *watchdog, r request) (*http.Request, error) {
	query := url.Values{}
	if c.tenant != nil {
		query.Set("tenant", *c.tenant)
	}
	maps.Copy(query, r.query)
	target := c.url + "/" + strings.TrimPrefix(r.path, "/")
	if len(query) > 0 {
		target += "?" + query.Encode()
	}
	req, err := http.NewRequestWithContext(w.ctx, r.method, target, nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "aep-pipeline-go")
	if c.apiKey != "" {
		req.Header.Set("Authorization", "Bearer "+c.apiKey)
	}
	if c.imports {
		req.Header.Set(ImportHeader, "true")
	}
	if len(r.body) > 0 {
		req.Header.Set("Content-Type", r.contentType)
		req.ContentLength = int64(len(r.body))
		req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(upload{bytes.NewReader(r.body), w}), nil }
		req.Body, _ = req.GetBody()
	}
	if r.encoding != "" {
		req.Header.Set("Content-Encoding", r.encoding)
	}
	return req, nil
}

// watchdog cancels a request that has stopped making progress.
type watchdog struct {
	caller, ctx context.Context
	cancel      context.CancelCauseFunc
	timeout     time.Duration
	timer       *time.Timer
}

func newWatchdog(caller context.Context, timeout, atLeast time.Duration) *watchdog {
	w := &watchdog{caller: caller, timeout: max(timeout, atLeast)}
	if timeout <= 0 {
		w.timeout = math.MaxInt64
	}
	w.ctx, w.cancel = context.WithCancelCause(caller)
	w.timer = time.AfterFunc(w.timeout, func() { w.cancel(ErrIdleTimeout) })
	return w
}

func (w *watchdog) stop() {
	w.timer.Stop()
	w.cancel(nil)
}

// explain marks the transport's errors that a retry may get past.
func (w *watchdog) explain(err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case w.caller.Err() != nil:
		return w.caller.Err()
	case untrusted || errors.Is(err, http.ErrSchemeMismatch):
		return err
	case errors.Is(context.Cause(w.ctx), ErrIdleTimeout):
		return fmt.Errorf("%w: %w (%s)", ErrUnreachable, ErrIdleTimeout, w.timeout)
	}
	return fmt.Errorf("%w: %w", ErrUnreachable, err)
}

// upload counts sending as progress.
type upload struct {
	body     io.Reader
	watchdog *watchdog
}

func (u upload) Read(p []byte) (int, error) {
	u.watchdog.timer.Reset(u.watchdog.timeout)
	return u.body.Read(p)
}

// replyBody is timed only inside Read, so a slow reader is not taken for a silent server.
type replyBody struct {
	body     io.ReadCloser
	status   int
	header   http.Header
	watchdog *watchdog
}

func (b *replyBody) Read(p []byte) (int, error) {
	b.watchdog.timer.Reset(b.watchdog.timeout)
	n, err := b.body.Read(p)
	b.watchdog.timer.Stop()
	if err != nil && !errors.Is(err, io.EOF) {
		err = b.watchdog.explain(err)
	}
	return n, err
}

func (b *replyBody) Close() error {
	defer b.watchdog.stop()
	return b.body.Close()
}
