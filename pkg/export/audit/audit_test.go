package audit_test

import (
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/export/audit"
)

// The protocol's known answer for a bundle.
const (
	secret   = "shared-secret-123"
	first    = `{"agent_role":"orchestrator","id":"evt_kat_1","payload":{"msg":"hello","n":1,"nested":{"a":1,"b":2}},"session_id":"ses_kat","source":"agent://kat","specversion":"0.2.0","time":"2026-01-01T00:00:00Z","trace_id":"trc_kat","type":"task.created"}`
	second   = `{"id":"evt_kat_2","payload":{"blocked":true,"items":["x","y"],"policy":"pii_guard"},"session_id":"ses_kat","source":"agent://kat","specversion":"0.2.0","time":"2026-01-01T00:01:00Z","trace_id":"trc_kat","type":"policy.blocked"}`
	manifest = `{"aep_audit_version":"0.1.0","content_digest":"3de94f67e3ff35fc9b3e31c2e5efc1932f9e950cc6be0813eed571271ad6f6d5","content_digest_alg":"sha256","event_count":2,"exported_at":"2026-01-01T00:00:00.000Z","per_event_signatures":{"present":0,"total":2},"scope":{"session_id":"ses_kat","trace_id":"trc_kat"},"tenant_id":"kat-tenant","time_range":{"first":"2026-01-01T00:00:00Z","last":"2026-01-01T00:01:00Z"}}`
	known    = `{"aep_audit_version":"0.1.0","manifest":` + manifest + `,"events":[` + first + `,` + second +
		`],"signature":{"alg":"hmac-sha256","value":"D6IW2aVORoxIZWy+LiWUrZ08QKLkzFo9uTEySZlcWVA="}}`
)

func write(t *testing.T, events ...string) string {
	var out strings.Builder
	require.NoError(t, audit.Bundle{
		Tenant: "kat-tenant", Scope: audit.Scope{SessionID: "ses_kat", TraceID: "trc_kat"}, At: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC),
		Events: func(visit func([]byte) error) error {
			for _, event := range events {
				require.NoError(t, visit([]byte(event)))
			}
			return nil
		},
	}.Write(&out, secret))
	return out.String()
}

func TestWriteGivesTheKnownAnswer(t *testing.T) {
	assert.JSONEq(t, known, write(t, first, second))
}

func TestVerifyAcceptsAnySpelling(t *testing.T) {
	var decoded any
	require.NoError(t, json.Unmarshal([]byte(known), &decoded))
	indented, err := json.Marshal(decoded, jsontext.WithIndent("\t"), json.Deterministic(true))
	require.NoError(t, err)
	for _, bundle := range []string{
		known, string(indented), strings.Replace(known, "hello", `h\u0065llo`, 1), write(t),
		write(t, `{"time":"x","signature":{},"payload":{"a":1,"a":"\ud83d\u0000","n":9007199254740993}}`),
	} {
		verdict, err := audit.Verify(strings.NewReader(bundle), secret)
		require.NoError(t, err)
		assert.True(t, verdict.Valid, "%s: %s", verdict.Problems, bundle)
	}
}

func TestVerifyFindsChanges(t *testing.T) {
	for _, c := range []struct{ old, changed, problem string }{
		{`"b":2`, `"b":3`, "Events were changed"},
		{first + "," + second, second + "," + first, "Events were changed"},
		{"," + second, "", "In the bundle: 1."},
		{"kat-tenant", "other", "The manifest was changed"},
		{"D6IW", "D6IX", "The manifest was changed"},
		{`"id":"evt_kat_2"`, `"id":"evt_kat_2","signature":{}`, "Signed events"},
	} {
		verdict, err := audit.Verify(strings.NewReader(strings.Replace(known, c.old, c.changed, 1)), secret)
		require.NoError(t, err)
		assert.False(t, verdict.Valid)
		assert.Contains(t, strings.Join(verdict.Problems, " "), c.problem)
	}
	verdict, err := audit.Verify(strings.NewReader(known), "another secret")
	require.NoError(t, err)
	assert.True(t, verdict.DigestMatches && !verdict.SignatureValid && !verdict.Valid)
}

func TestVerifyRefusesWhatIsNoBundle(t *testing.T) {
	for bundle, problem := range map[string]string{
		"[]":                            "must be a JSON object",
		`{"events":[1]}`:                "event 1",
		`{"events":[]}`:                 `no "aep_audit_version"`,
		known + known:                   "follows its end",
		`{"events":[],` + known[1:]:     `"events" twice`,
		`{"approved":true,` + known[1:]: "unknown member",
		strings.Replace(known, "0.1.0", "0.2.0", 1): `version "0.2.0"`,
	} {
		_, err := audit.Verify(strings.NewReader(bundle), secret)
		assert.ErrorContains(t, err, problem)
	}
	for n := range len(known) {
		_, err := audit.Verify(strings.NewReader(known[:n]), secret)
		require.ErrorContains(t, err, "cut short", known[:n])
	}
}
