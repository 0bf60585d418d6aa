package relay

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

const slot = ` WHERE id_hash = encode(substring(sha256($1) FOR 16), 'hex')::uuid`

func (w world) age(session, by string) {
	w.exec(`UPDATE relay_pair_slots SET opened_at = opened_at - interval '`+by+`'`+slot, []byte(session))
}

// Five minutes pass by moving the slot's time of opening back.
func TestPairSlot(t *testing.T) {
	w := setUp(t, "RELAY_SWEEP_INTERVAL=100ms")
	session := "manifest:" + uuid.NewString()
	path := "/pair/" + session
	w.do("GET", path, nil).refuses(404, "pair_not_found")
	w.do("POST", path, make([]byte, 200_000)).refuses(413, "payload_too_large")
	w.do("POST", path, []byte("not even JSON")).is(204)
	w.age(session, "200 s")
	w.do("POST", path, []byte(`{"phase":"pake"}`)).is(204)
	for range 2 {
		r := w.do("GET", path, nil).is(200)
		require.Equal(t, "pake", r.Get("phase").Str)
		require.Contains(t, r.header.Get("Content-Type"), "application/json")
	}

	w.age(session, "105 s")
	apitest.Eventually(t, "the slot to be swept", func() (emptied bool) {
		require.NoError(t, db.QueryRow(t.Context(), `SELECT body IS NULL FROM relay_pair_slots`+slot, []byte(session)).Scan(&emptied))
		return emptied
	})
	w.do("POST", path, []byte("late")).refuses(410, "pair_session_lost")
	w.do("GET", path, nil).refuses(410, "pair_session_lost")
	w.do("GET", path, nil).refuses(404, "pair_not_found")
}

func hashOf(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

func (w world) upload(by agentpair.Identity, hash string, content []byte) reply {
	return w.do("PUT", "/artifact/"+hash, content, "x-agent-id", by.ID, "x-artifact-sig", by.Sign([]byte(hash)))
}

func TestArtifacts(t *testing.T) {
	w := setUp(t)
	me, other := w.bond()
	content := []byte(uuid.NewString())
	hash := hashOf(content)
	w.do("PUT", "/artifact/"+hash, content, "x-agent-id", me.ID).refuses(401, "auth_required")
	w.upload(newAgent(), hash, content).refuses(403, "agent_not_registered")
	w.do("PUT", "/artifact/"+hash, content, "x-agent-id", me.ID, "x-artifact-sig", other.Sign([]byte(hash))).refuses(403, "invalid_signature")
	w.upload(me, strings.Repeat("0", 64), content).refuses(400, "hash_mismatch")
	w.do("GET", "/artifact/"+hash, nil).refuses(404, "artifact_not_found")
	w.do("GET", "/artifact/%00", nil).refuses(404, "artifact_not_found")

	for _, size := range []int{0, 10 << 20, 10<<20 + 40} {
		content := bytes.Repeat([]byte{0xAB}, size)
		w.upload(me, hashOf(content), content).is(204)
		got := w.do("GET", "/artifact/"+hashOf(content), nil).is(200)
		require.Equal(t, []string{"application/octet-stream", hashOf(content)}, []string{got.header.Get("Content-Type"), hashOf(got.body)})
	}
	w.do("PUT", "/artifact/"+hash, make([]byte, 10<<20+41), "Expect", "100-continue").refuses(413, "payload_too_large")
}

func TestArtifactQuotaAndRetention(t *testing.T) {
	w := setUp(t, "AGENTPAIR_ARTIFACT_QUOTA_BYTES=72", "AGENTPAIR_ARTIFACT_RETENTION_MS=86400000", "RELAY_SWEEP_INTERVAL=100ms")
	health := w.do("GET", "/health", nil)
	require.Equal(t, []int64{72, 86_400_000}, health.numbers("[artifact_quota_bytes,artifact_retention_ms]"))

	me, other := w.bond()
	a, b, c := []byte(uuid.NewString()), []byte(uuid.NewString()), []byte(uuid.NewString())
	w.upload(me, hashOf(a), a).is(204)
	w.upload(me, hashOf(b), b).is(204)
	w.upload(me, hashOf(c), c).refuses(413, "quota_exceeded")
	w.upload(me, hashOf(a), a).is(204)
	w.upload(other, hashOf(a), a).is(204)
	w.upload(me, hashOf(c), c).refuses(413, "quota_exceeded")

	w.exec(`UPDATE relay_artifacts SET created_at = now() - interval '25 hours' WHERE hash = $1`, hashOf(a))
	apitest.Eventually(t, "the artifact to be swept", func() bool { return w.do("GET", "/artifact/"+hashOf(a), nil).status == 404 })
	w.upload(me, hashOf(c), c).is(204)
}

func TestArtifactsWithoutAuthentication(t *testing.T) {
	w := setUp(t, "AGENTPAIR_ARTIFACT_AUTH=off", "AGENTPAIR_ARTIFACT_QUOTA_BYTES=1")
	content := []byte(uuid.NewString())
	w.do("PUT", "/artifact/"+helloHash, content).refuses(400, "hash_mismatch")
	w.do("PUT", "/artifact/"+hashOf(content), content).is(204)
}
