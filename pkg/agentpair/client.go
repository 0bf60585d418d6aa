package agentpair

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/internal/jsonobject"
)

// Client makes an agent's requests to a relay. It keeps no state, and repeats nothing.
type Client struct {
	Identity
	RelayURL string
	// HTTP defaults to http.DefaultClient.
	HTTP *http.Client
}

// Failures of a request that are not the relay's own refusal.
var (
	ErrUnreachable     = errors.New("the relay cannot be reached")
	ErrUnreadableReply = errors.New("the relay's reply cannot be read")
)

// RelayError is a reply with another status than was expected.
type RelayError struct {
	Status int
	// Code is empty unless the reply named one.
	Code       WireError
	RetryAfter time.Duration
}

func (e *RelayError) Error() string {
	return fmt.Sprintf("the relay answered %d: %s", e.Status, cmp.Or(string(e.Code), http.StatusText(e.Status)))
}

func (e *RelayError) Unwrap() error { return e.Code }

// StatusOf returns the status of the RelayError in err, or 0.
func StatusOf(err error) int {
	if refusal, ok := errors.AsType[*RelayError](err); ok {
		return refusal.Status
	}
	return 0
}

// Temporary reports whether the same request may succeed later.
func Temporary(err error) bool {
	status := StatusOf(err)
	return errors.Is(err, ErrUnreachable) || status >= http.StatusInternalServerError ||
		status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
}

// Allow replaces the list of those who may write to the agent.
func (c Client) Allow(ctx context.Context, senders ...string) error {
	_, err := c.do(ctx, request{method: http.MethodPut, path: "/allowlist/" + c.ID, body: c.Allowlist(senders...), want: http.StatusNoContent})
	return err
}

// Send encrypts plaintext as the payload of e, and posts it. It must fit in the envelope; see Prepare.
func (c Client) Send(ctx context.Context, e Envelope, plaintext []byte) error {
	request, err := c.enclose(e, plaintext)
	if err != nil {
		return err
	}
	return c.Post(ctx, e.To, request)
}

// Post sends what Wrap or Prepare returned. It is safe to repeat.
func (c Client) Post(ctx context.Context, recipient string, envelope []byte) error {
	_, err := c.do(ctx, request{method: http.MethodPost, path: "/inbox/" + url.PathEscape(recipient), body: envelope, want: http.StatusNoContent})
	return err
}

// WriteSlot replaces the content of a pairing slot.
func (c Client) WriteSlot(ctx context.Context, slot string, content []byte) error {
	_, err := c.do(ctx, request{method: http.MethodPost, path: "/pair/" + url.PathEscape(slot), body: content, want: http.StatusNoContent})
	return err
}

// ReadSlot returns the content of a pairing slot.
func (c Client) ReadSlot(ctx context.Context, slot string) ([]byte, error) {
	return c.do(ctx, request{method: http.MethodGet, path: "/pair/" + url.PathEscape(slot), want: http.StatusOK})
}

type request struct {
	method, path string
	body         []byte
	header       http.Header
	want         int
	// limit bounds the reply. The default is the size of a pairing slot.
	limit int
}

const maxSlotBytes = 128 << 10

// plainCode keeps a relay's prose out of errors, which people and models read.
var plainCode = regexp.MustCompile(`^[a-z_]{1,40}$`)

func (c Client) do(ctx context.Context, r request) ([]byte, error) {
	outgoing, err := http.NewRequestWithContext(ctx, r.method, c.RelayURL+r.path, bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	if r.body != nil {
		outgoing.Header.Set("Content-Type", "application/json")
	}
	maps.Copy(outgoing.Header, r.header)
	response, err := cmp.Or(c.HTTP, http.DefaultClient).Do(outgoing)
	if err != nil {
		// The outer error quotes the URL, which may hold a pairing code or a signature.
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, errors.Unwrap(err))
	}
	defer response.Body.Close()
	limit := cmp.Or(r.limit, maxSlotBytes)
	reply, err := io.ReadAll(io.LimitReader(response.Body, int64(limit)+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	case response.StatusCode != r.want:
		return nil, newRelayError(response, reply)
	case len(reply) > limit:
		return nil, fmt.Errorf("%w: it is over %d bytes", ErrUnreadableReply, limit)
	}
	return reply, nil
}

func newRelayError(response *http.Response, reply []byte) *RelayError {
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
	return &RelayError{
		Status: response.StatusCode, RetryAfter: time.Duration(seconds) * time.Second,
		Code: WireError(plainCode.FindString(jsonobject.Read(reply).Text("error"))),
	}
}
