package aep

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

// Kinds of failure, for errors.Is.
var (
	// ErrUnauthorized is a 401 or 403: a bad credential, scope or signature.
	ErrUnauthorized = errors.New("unauthorized")
	// ErrNotFound is a 404.
	ErrNotFound = errors.New("not found")
	// ErrRateLimited is a 429.
	ErrRateLimited = errors.New("rate limited")
	// ErrUnreachable is a connection that could not be made, broke or fell silent.
	ErrUnreachable = errors.New("cannot reach the server")
	// ErrIdleTimeout is the ErrUnreachable of a connection that fell silent.
	ErrIdleTimeout = errors.New("no answer in time")
)

// APIError is a refusal of a request, or of one event in it.
type APIError struct {
	Status  int
	Message string
	// Problems lists what is wrong with an invalid event.
	Problems []string
	// RetryAfter is how long the server asked the client to wait, or 0.
	RetryAfter time.Duration
	// Body is the start of the reply as it came. An item of a batch has none.
	Body []byte
}

func (e *APIError) Error() string {
	text := e.Message
	if len(e.Problems) > 0 {
		text += ": " + strings.Join(e.Problems, "; ")
	}
	return fmt.Sprintf("%s (HTTP %d)", text, e.Status)
}

// Is matches ErrUnauthorized, ErrNotFound and ErrRateLimited.
func (e *APIError) Is(target error) bool {
	switch e.Status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return target == ErrUnauthorized
	case http.StatusNotFound:
		return target == ErrNotFound
	case http.StatusTooManyRequests:
		return target == ErrRateLimited
	}
	return false
}

// Temporary reports whether the same request may succeed later.
func (e *APIError) Temporary() bool {
	return e.Status == http.StatusRequestTimeout || e.Status == http.StatusTooManyRequests ||
		e.Status >= 500 && e.Status != http.StatusNotImplemented
}

// verdict is every field that the server uses to answer an event or explain a refusal.
type verdict struct {
	Status    int      `json:"status"`
	Accepted  bool     `json:"accepted"`
	Duplicate bool     `json:"duplicate"`
	ID        string   `json:"id"`
	Error     string   `json:"error"`
	Message   string   `json:"message"`
	Detail    string   `json:"detail"`
	Hint      string   `json:"hint"`
	Errors    []string `json:"errors"`
}

func (v *verdict) refusal() *APIError {
	title := cmp.Or(v.Error, http.StatusText(v.Status), "Refused")
	if len(v.Errors) > 0 {
		title = "Invalid event"
	}
	if cause := cmp.Or(v.Message, v.Detail, v.Hint); cause != "" {
		title += ": " + cause
	}
	return &APIError{Status: v.Status, Message: title, Problems: v.Errors}
}

// maxErrorBytes holds any refusal of the server's, and bounds what a proxy's error page can cost.
const maxErrorBytes = 64 << 10

func readRefusal(response *http.Response) *APIError {
	// The status is enough where the body breaks off, or is a proxy's HTML.
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
	var v verdict
	_ = json.Unmarshal(body, &v, readOptions)
	v.Status = response.StatusCode
	if target, err := response.Location(); err == nil {
		v.Message = fmt.Sprintf("not following a redirect to %s://%s%s; set the server's URL to where it really is", target.Scheme, target.Host, target.EscapedPath())
	}
	refusal := v.refusal()
	refusal.Body = body
	wait := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(wait, 10, 32); err == nil {
		refusal.RetryAfter = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(wait); err == nil {
		refusal.RetryAfter = max(time.Until(at), 0)
	}
	return refusal
}
