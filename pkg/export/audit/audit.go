// Package audit owns audit bundles: a run's events with a signed manifest, which
// show whether anything was changed afterwards. Writing and verifying both stream.
package audit

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
)

const (
	version            = "0.1.0"
	digestAlgorithm    = "sha256"
	signatureAlgorithm = "hmac-sha256"
)

// Scope says what a bundle is of.
type Scope struct {
	SessionID string `json:"session_id,omitzero"`
	TraceID   string `json:"trace_id,omitzero"`
}

// Manifest is the signed part of a bundle.
type Manifest struct {
	Version    string `json:"aep_audit_version"`
	Tenant     string `json:"tenant_id"`
	Scope      Scope  `json:"scope"`
	ExportedAt string `json:"exported_at"`
	EventCount int    `json:"event_count"`
	TimeRange  struct {
		First *string `json:"first"`
		Last  *string `json:"last"`
	} `json:"time_range"`
	Signatures struct {
		Present int `json:"present"`
		Total   int `json:"total"`
	} `json:"per_event_signatures"`
	Digest          string `json:"content_digest"`
	DigestAlgorithm string `json:"content_digest_alg"`
}

type signature struct {
	Algorithm string `json:"alg"`
	Value     string `json:"value"`
}

// contents sums up the events of a bundle.
type contents struct {
	digest         hash.Hash
	events, signed int
	first, last    *string
}

func (c *contents) add(event []byte) error {
	canonical, err := aep.Canonical(event)
	if err != nil {
		return err
	}
	var fields struct {
		Time      jsontext.Value `json:"time"`
		Signature jsontext.Value `json:"signature"`
	}
	if err := json.Unmarshal(event, &fields, eventjson.AsStored); err != nil {
		return err
	}
	c.last = new(eventjson.Text(fields.Time))
	if c.events == 0 {
		c.first = c.last
	} else {
		c.digest.Write([]byte{'\n'})
	}
	c.digest.Write(canonical)
	c.events++
	if fields.Signature.Kind() == '{' {
		c.signed++
	}
	return nil
}

func (c *contents) sum() string { return hex.EncodeToString(c.digest.Sum(nil)) }

func sign(manifest []byte, secret string) (string, error) {
	canonical, err := aep.Canonical(manifest)
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(canonical)
	return base64.StdEncoding.EncodeToString(mac.Sum(nil)), err
}

// Bundle is a bundle that is yet to be written.
type Bundle struct {
	Tenant string
	Scope  Scope
	At     time.Time
	// Events calls visit with the JSON of each event, in order of time.
	Events func(visit func(event []byte) error) error
}

// Write writes the bundle in small pieces, with each event as it was given. The
// manifest comes last, so a bundle that was cut short has none.
func (b Bundle) Write(w io.Writer, secret string) error {
	if _, err := io.WriteString(w, `{"aep_audit_version":"`+version+`","events":[`); err != nil {
		return err
	}
	c, separator := contents{digest: sha256.New()}, "\n"
	if err := b.Events(func(event []byte) error {
		if _, err := fmt.Fprintf(w, "%s%s", separator, event); err != nil {
			return err
		}
		separator = ",\n"
		return c.add(event)
	}); err != nil {
		return err
	}
	m := Manifest{
		Version: version, Tenant: b.Tenant, Scope: b.Scope, ExportedAt: eventjson.Timestamp(b.At),
		EventCount: c.events, Digest: c.sum(), DigestAlgorithm: digestAlgorithm,
	}
	m.TimeRange.First, m.TimeRange.Last = c.first, c.last
	m.Signatures.Present, m.Signatures.Total = c.signed, c.events
	manifest, err := json.Marshal(m, eventjson.AsStored)
	if err != nil {
		return err
	}
	value, err := sign(manifest, secret)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "\n],\n\"manifest\":%s,\n\"signature\":{\"alg\":%q,\"value\":%q}}\n", manifest, signatureAlgorithm, value)
	return err
}
