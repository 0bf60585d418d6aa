package audit

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
)

// Verdict is what Verify found. The manifest can be trusted only if Valid is set.
type Verdict struct {
	Valid          bool     `json:"valid"`
	DigestMatches  bool     `json:"content_digest_match"`
	SignatureValid bool     `json:"manifest_signature_valid"`
	Problems       []string `json:"errors"`
	Manifest       Manifest `json:"manifest"`
}

// parts are the members of a bundle, with its events summed up.
type parts struct {
	contents
	version   string
	manifest  jsontext.Value
	signature signature
}

// Verify checks a bundle, whatever its spacing and the order of its keys. An
// error means that it is no bundle, or one of a kind that cannot be checked.
func Verify(bundle io.Reader, secret string) (v Verdict, err error) {
	p := parts{contents: contents{digest: sha256.New()}}
	err = p.read(jsontext.NewDecoder(bundle, eventjson.AsStored))
	if err == nil {
		err = json.Unmarshal(p.manifest, &v.Manifest, jsontext.AllowInvalidUTF8(true))
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("it is empty or was cut short")
	}
	if err != nil {
		return v, fmt.Errorf("not an audit bundle: %w", err)
	}
	m := v.Manifest
	if p.version != version || m.DigestAlgorithm != digestAlgorithm || p.signature.Algorithm != signatureAlgorithm {
		return v, fmt.Errorf("cannot check a bundle of version %.20q with %.20q and %.20q; this release knows %s with %s and %s",
			p.version, m.DigestAlgorithm, p.signature.Algorithm, version, digestAlgorithm, signatureAlgorithm)
	}
	expected, err := sign(p.manifest, secret)
	if err != nil {
		return v, fmt.Errorf("not an audit bundle: its manifest: %w", err)
	}
	check := func(ok bool, problem string, args ...any) bool {
		if !ok {
			v.Problems = append(v.Problems, fmt.Sprintf(problem, args...))
		}
		return ok
	}
	v.SignatureValid = check(hmac.Equal([]byte(expected), []byte(p.signature.Value)), "The manifest was changed, or signed with another secret.")
	v.DigestMatches = check(p.sum() == m.Digest, "Events were changed, added, removed or reordered.")
	check(p.events == m.EventCount, "Events in the manifest: %d. In the bundle: %d.", m.EventCount, p.events)
	check(p.signed == m.Signatures.Present, "Signed events in the manifest: %d. In the bundle: %d.", m.Signatures.Present, p.signed)
	v.Valid = len(v.Problems) == 0
	return v, nil
}

// read refuses all that no signature covers: other members, repeated ones, and text after the end.
func (p *parts) read(d *jsontext.Decoder) error {
	if err := enter(d, '{', "it must be a JSON object"); err != nil {
		return err
	}
	seen := map[string]bool{}
	for d.PeekKind() != '}' {
		token, err := d.ReadToken()
		if err != nil {
			return err
		}
		name := token.String()
		switch {
		case seen[name]:
			err = fmt.Errorf("it has %q twice", name)
		case name == "events":
			err = p.readEvents(d)
		case name == "aep_audit_version":
			err = json.UnmarshalDecode(d, &p.version)
		case name == "manifest":
			err = json.UnmarshalDecode(d, &p.manifest)
		case name == "signature":
			err = json.UnmarshalDecode(d, &p.signature)
		default:
			err = fmt.Errorf("it has the unknown member %.40q", name)
		}
		seen[name] = true
		if err != nil {
			return err
		}
	}
	for _, name := range []string{"aep_audit_version", "events", "manifest", "signature"} {
		if !seen[name] {
			return fmt.Errorf("it has no %q", name)
		}
	}
	_, _ = d.ReadToken() // the brace that was peeked at
	if _, err := d.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("something follows its end")
	}
	return nil
}

func (p *parts) readEvents(d *jsontext.Decoder) error {
	if err := enter(d, '[', `"events" must be an array`); err != nil {
		return err
	}
	for d.PeekKind() != ']' {
		event, err := d.ReadValue()
		if err == nil {
			err = p.add(event)
		}
		if err != nil {
			return fmt.Errorf("event %d: %w", p.events+1, err)
		}
	}
	_, err := d.ReadToken()
	return err
}

func enter(d *jsontext.Decoder, opening jsontext.Kind, problem string) error {
	token, err := d.ReadToken()
	if err == nil && token.Kind() != opening {
		return errors.New(problem)
	}
	return err
}
