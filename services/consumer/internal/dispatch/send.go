package dispatch

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/outbox"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/pkg/webhook"
)

const (
	maxRedirects = 3
	// maxReplyBytes bounds a reply's headers, and how much of its body is read to keep the connection.
	maxReplyBytes = 64 << 10
	// maxErrorRunes bounds the text that the delivery log keeps for each attempt.
	maxErrorRunes = 300
)

// sender makes single attempts.
type sender struct {
	cfg    config.Webhooks
	client *http.Client
}

func newSender(cfg config.Webhooks, guard webhook.Guard) sender {
	return sender{cfg, &http.Client{
		Timeout: cfg.Timeout,
		// It has no proxy, which would do the connecting out of the guard's sight.
		Transport: &http.Transport{
			DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
				return guard.Connect(ctx, network, address, cfg.Timeout)
			},
			TLSHandshakeTimeout: cfg.Timeout, IdleConnTimeout: time.Minute, MaxIdleConns: maxCalls, MaxIdleConnsPerHost: cfg.MaxConcurrent,
			MaxResponseHeaderBytes: maxReplyBytes, DisableCompression: true,
		},
		// A redirect that drops the body or TLS is a failure, not a delivery.
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if len(via) > maxRedirects || next.Method != http.MethodPost || via[len(via)-1].URL.Scheme == "https" && next.URL.Scheme != "https" {
				return http.ErrUseLastResponse
			}
			next.Header.Del("Referer") // the first URL may hold a token
			return nil
		},
	}}
}

func (s sender) send(ctx context.Context, w settings.Webhook, secret string, a outbox.Attempt) result {
	data := body(w, a, s.cfg.LinkBase)
	a.Event = nil
	code, header, err := s.post(ctx, w, secret, a, data)
	r := outbox.AttemptResult{Attempt: a, Status: outbox.DeliveryFailed, StatusCode: code}
	switch {
	case err != nil:
		r.Error = s.describe(err)
	case code/100 == 2:
		r.Status = outbox.DeliverySuccess
	default:
		r.Error = fmt.Sprintf("The target answered %d.", code)
	}
	passing := err != nil && !errors.Is(err, webhook.ErrNotPublic) || code == http.StatusRequestTimeout || code == http.StatusTooManyRequests || code/100 == 5
	if passing && (a.Retries < s.cfg.Retries || a.Elapsed < s.cfg.RetryFor) {
		r.Status, r.RetryIn = outbox.DeliveryPending, s.backoff(a.Retries, header.Get("Retry-After"))
	}
	// A 500 is how a target that is up fails on one event, which must not slow its other deliveries.
	return result{webhook: w.ID, AttemptResult: r, unavailable: passing && code != http.StatusInternalServerError}
}

func (s sender) post(ctx context.Context, w settings.Webhook, secret string, a outbox.Attempt, data []byte) (int, http.Header, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.TargetURL, bytes.NewReader(data))
	if err != nil {
		return 0, nil, err
	}
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(data)
	request.Header = http.Header{
		"Content-Type":      {"application/json"},
		"User-Agent":        {"aep-pipeline"},
		"X-AEP-Signature":   {"hmac-sha256=" + base64.StdEncoding.EncodeToString(mac.Sum(nil))},
		"X-AEP-Webhook-Id":  {w.ID},
		"X-AEP-Delivery-Id": {outbox.DeliveryID(a.DeliveryID)},
		"X-AEP-Event-Type":  {a.EventType},
	}
	response, err := s.client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxReplyBytes) // so that the connection can be used again
	return response.StatusCode, response.Header, nil
}

// backoff doubles with each retry, and heeds a Retry-After in seconds as far as the longest wait.
func (s sender) backoff(retries int, retryAfter string) time.Duration {
	wait := s.cfg.BackoffBase
	for ; retries > 0 && wait < s.cfg.BackoffMax; retries-- { // a shift would overflow within hours
		wait *= 2
	}
	seconds, _ := strconv.ParseUint(retryAfter, 10, 31)
	return min(max(wait+rand.N(wait/4+1), time.Duration(seconds)*time.Second), s.cfg.BackoffMax) //nolint:gosec // jitter
}

// describe leaves out the URL, and the addresses of the server's own network.
func (s sender) describe(err error) string {
	if errors.Is(err, webhook.ErrNotPublic) {
		return "The target " + webhook.ErrNotPublic.Error() + "."
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "The target's name could not be resolved."
	}
	if cause, ok := errors.AsType[*url.Error](err); ok {
		err = cause.Err
		if cause.Timeout() {
			return fmt.Sprintf("The target did not answer within %s.", s.cfg.Timeout)
		}
	}
	if cause, ok := errors.AsType[*net.OpError](err); ok {
		err = cause.Err
	}
	// Quoted, since it can hold bytes of the target's that Postgres would refuse.
	return fmt.Sprintf("The call failed: %.*q.", maxErrorRunes, err.Error())
}
