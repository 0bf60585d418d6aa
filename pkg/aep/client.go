package aep

import (
	"cmp"
	"errors"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"
	"unicode"
)

// DefaultURL is where a client looks for the server if nothing says otherwise.
const DefaultURL = "http://localhost:8787"

// Client talks to one server. It is safe for concurrent use.
type Client struct {
	url, apiKey, secret string
	// tenant is nil unless one was chosen.
	tenant *string

	http          *http.Client
	retry         Retry
	idleTimeout   time.Duration
	compress      *bool
	imports       bool
	completeReads bool

	// singlesUntil is set when the server turns out to have no batch route.
	singlesUntil *atomic.Pointer[time.Time]
}

// Option is a setting for NewClient.
type Option func(*Client)

// WithURL names the server, which may live under a path. The default is
// AEP_INGEST_URL, or else AEP_SERVER, or else DefaultURL.
func WithURL(url string) Option { return func(c *Client) { c.url = cmp.Or(url, c.url) } }

// WithAPIKey sets the credential: an API key, or a dashboard or admin token.
// The default is AEP_API_KEY.
func WithAPIKey(key string) Option { return func(c *Client) { c.apiKey = key } }

// WithSecret signs every event that is sent, in place of any signature it had.
func WithSecret(secret string) Option { return func(c *Client) { c.secret = secret } }

// WithTenant chooses the tenant that a dashboard token reads. Without it, the
// token reads all tenants. An empty name is an error.
func WithTenant(tenant string) Option { return func(c *Client) { c.tenant = &tenant } }

// WithHTTPClient sends requests through a copy of client, with this package's
// rule for redirects. Its Timeout, if any, also cuts streams and exports.
func WithHTTPClient(client *http.Client) Option { return func(c *Client) { c.http = client } }

// WithRetry changes how requests are repeated. Zero fields keep their defaults.
func WithRetry(retry Retry) Option { return func(c *Client) { c.retry = retry } }

// WithIdleTimeout fails a request that makes no progress for this long, however
// long it takes in all. The default is 30 s, and 0 waits for ever.
func WithIdleTimeout(timeout time.Duration) Option {
	return func(c *Client) { c.idleTimeout = timeout }
}

// WithCompression says whether batches are sent as zstd. By default they are,
// unless the server is on this machine, where it would only cost time.
func WithCompression(on bool) Option { return func(c *Client) { c.compress = &on } }

// NewClient returns a client. It checks the settings, and makes no request.
func NewClient(opts ...Option) (*Client, error) {
	c := &Client{
		url:          cmp.Or(os.Getenv("AEP_INGEST_URL"), os.Getenv("AEP_SERVER"), DefaultURL),
		apiKey:       os.Getenv("AEP_API_KEY"),
		idleTimeout:  30 * time.Second,
		singlesUntil: new(atomic.Pointer[time.Time]),
	}
	for _, opt := range opts {
		opt(c)
	}

	// Neither value is quoted in an error, since either may hold a secret.
	c.url = strings.TrimRight(strings.TrimSpace(c.url), "/")
	server, err := url.Parse(c.url)
	if err != nil || server.Scheme != "http" && server.Scheme != "https" || server.Hostname() == "" || strings.ContainsAny(c.url, "?#") {
		return nil, errors.New("the server's URL must look like http://host:port or https://host/path, with no query")
	}
	c.apiKey = strings.TrimSpace(c.apiKey)
	if strings.ContainsFunc(c.apiKey, unicode.IsControl) {
		return nil, errors.New("the API key or token has a line break or another control character in it")
	}

	if c.tenant != nil && *c.tenant == "" {
		return nil, errors.New("the tenant is empty; name one, or leave out WithTenant to read all")
	}

	if c.compress == nil {
		c.compress = new(server.Hostname() != "localhost" && !net.ParseIP(server.Hostname()).IsLoopback())
	}
	c.retry = c.retry.withDefaults()
	c.http = new(*cmp.Or(c.http, defaultHTTPClient))
	c.http.CheckRedirect = followWithinOrigin
	return c, nil
}

// URL returns the server's address, without a final slash.
func (c *Client) URL() string { return c.url }

// The standard transport keeps two idle connections a host, so concurrent
// callers would dial for most requests.
var defaultHTTPClient = &http.Client{Transport: &http.Transport{
	Proxy:               http.ProxyFromEnvironment,
	ForceAttemptHTTP2:   true,
	MaxIdleConnsPerHost: 64,
	IdleConnTimeout:     90 * time.Second,
	TLSHandshakeTimeout: 10 * time.Second,
}}

// followWithinOrigin is stricter than net/http, which gives credentials to
// subdomains and other ports, and turns a redirected POST into a GET.
func followWithinOrigin(next *http.Request, via []*http.Request) error {
	first := via[0]
	if len(via) >= 10 || next.Method != first.Method || next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host {
		return http.ErrUseLastResponse
	}
	return nil
}
