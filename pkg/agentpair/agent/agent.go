// Package agent is a whole AgentPair agent: it pairs, exchanges messages and
// negotiates through a relay, and stops at each gate until its person answers.
//
// Every step is one transaction on disk, together with the envelopes that it
// sends. A process may be killed at any moment and opened again.
//
// Errors that the contract names hold an agentpair.WireError; see agentpair.CodeOf.
// Strings that come from a peer are returned as they came, and are not to be trusted.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/approval"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/internal/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/keyfile"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/runner"
)

// DefaultRelayURL is where `aep dev --relay` listens.
const DefaultRelayURL = "http://127.0.0.1:3001"

// ErrInUse means that the agent is open in another process.
var ErrInUse = store.ErrInUse

// Preflight says how a relay is checked before its first use.
type Preflight string

// The kinds of Preflight.
const (
	// PreflightWarn, the default, forgives only a relay that makes no claim of conformance.
	PreflightWarn   Preflight = "warn"
	PreflightStrict Preflight = "strict"
	PreflightOff    Preflight = "off"
)

// Config is what Open needs. Only Dir is required.
type Config struct {
	// Dir is a directory that keyfile.Create has filled.
	Dir        string
	Passphrase string
	// RelayURL is remembered. The default is the last one given, or else DefaultRelayURL.
	RelayURL  string
	Preflight Preflight
	// HTTP defaults to a client that follows no redirects.
	HTTP *http.Client
	// Runners defaults to runner.Builtin.
	Runners runner.Set
	// Observe is told of each step once it is on disk. It must not block, or call the agent.
	Observe func(Event)
	// Now defaults to time.Now.
	Now func() time.Time
}

// Agent is safe for concurrent use, and must be closed.
type Agent struct {
	config Config
	relay  agentpair.Client
	gate   approval.Gate
	db     *store.DB

	// alive ends with Close, and the background work with it.
	alive      context.Context
	stop       context.CancelFunc
	background sync.WaitGroup

	// mu is held for each step, its requests to the relay included, so that
	// envelopes leave and are applied in order. It guards what follows.
	mu   sync.Mutex
	link link
	// misses counts wrong codes. It is stored too, but another program could put back an older file.
	misses int
	// proved has the requests whose proofs have set misses back to 0.
	proved map[string]bool
	// answered has the id of the last envelope for which each kind of call has returned success.
	answered map[string]string
	// pairing has the codes whose handshakes are running.
	pairing map[string]bool
	trimmed time.Time
}

// requestTimeout lets an artifact of 10 MiB pass at 1 Mbit/s.
const requestTimeout = 90 * time.Second

func newHTTPClient() *http.Client {
	return &http.Client{
		Timeout:       requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute,
			DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
			TLSHandshakeTimeout: 10 * time.Second, ResponseHeaderTimeout: 15 * time.Second,
		},
	}
}

// Open unlocks an agent, and carries on with what it was doing: pairings, and envelopes not yet posted.
func Open(config Config) (*Agent, error) {
	if err := cmp.Or(config.Check(), config.complete()); err != nil {
		return nil, err
	}
	key, err := keyfile.Read(config.Dir)
	if err != nil {
		return nil, err
	}
	secrets, err := key.Unlock(config.Passphrase)
	if err != nil {
		return nil, err
	}
	config.Passphrase = ""
	if err := os.Chmod(config.Dir, 0o700); err != nil {
		return nil, err
	}
	db, err := store.Open(filepath.Join(config.Dir, "state.db"), secrets.State)
	if err != nil {
		return nil, err
	}
	a := &Agent{
		config: config, db: db, gate: approval.NewGate(config.Dir, secrets, key.Protected()),
		relay:  agentpair.Client{Identity: secrets.Identity, HTTP: config.HTTP},
		link:   link{refusals: map[string]refusal{}},
		proved: map[string]bool{}, answered: map[string]string{}, pairing: map[string]bool{},
	}
	a.alive, a.stop = context.WithCancel(context.Background())
	if err := a.resume(); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

// Check returns the error that Open would for a malformed setting.
func (c Config) Check() error {
	relay, err := url.Parse(cmp.Or(c.RelayURL, DefaultRelayURL))
	if err != nil || relay.Scheme != "http" && relay.Scheme != "https" || relay.Hostname() == "" || strings.ContainsAny(c.RelayURL, "?#") {
		return errors.New("the relay's URL must look like http://host:port or https://host/path")
	}
	if !slices.Contains([]Preflight{"", PreflightWarn, PreflightStrict, PreflightOff}, c.Preflight) {
		return fmt.Errorf("the preflight is %q; it must be warn, strict or off", c.Preflight)
	}
	return nil
}

func (c *Config) complete() (err error) {
	c.RelayURL, c.Preflight = strings.TrimRight(c.RelayURL, "/"), cmp.Or(c.Preflight, PreflightWarn)
	if c.HTTP == nil {
		c.HTTP = newHTTPClient()
	}
	if c.Runners == nil {
		c.Runners = runner.Builtin()
	}
	if c.Observe == nil {
		c.Observe = func(Event) {}
	}
	if c.Now == nil {
		c.Now = time.Now
	}
	c.Dir, err = filepath.Abs(c.Dir)
	return err
}

func (a *Agent) resume() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.change(a.alive, func(c *change) error {
		p := c.progress()
		if url := cmp.Or(a.config.RelayURL, p.RelayURL, DefaultRelayURL); url != p.RelayURL {
			p.RelayURL, p.Preflight = url, ""
			c.setProgress(p)
		}
		a.relay.RelayURL, a.misses = p.RelayURL, p.Misses
		a.gate.Sweep(func(id string) bool {
			_, waiting := tickets.Get(c.Tx, id)
			return waiting
		})
		for p := range pairings.All(c.Tx) {
			if p.Handshake != nil && !p.Handshake.Done() {
				c.afterwards(func() { a.runHandshake(p.Handshake) })
			}
		}
		c.afterwards(func() { a.background.Go(a.keepFlushing) })
		return nil
	})
}

// ID returns the agent's id, which is its public key.
func (a *Agent) ID() string { return a.relay.ID }

// RelayURL returns the relay that is in use.
func (a *Agent) RelayURL() string { return a.relay.RelayURL }

// Close stops the agent. What it has not finished waits on disk.
func (a *Agent) Close() error {
	a.stop()
	a.mu.Lock() // after this, no step that is under way can start background work
	err := a.forgetAnsweredCalls()
	a.mu.Unlock()
	a.background.Wait()
	return errors.Join(err, a.db.Close())
}

// pause waits, and returns early with the context's error.
func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}
