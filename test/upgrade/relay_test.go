//go:build upgrade

package upgrade

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
)

func testRelay(t *testing.T, u *upgrade) {
	ctx := t.Context()
	newAgent := func() *agentpair.Client {
		return &agentpair.Client{Identity: agentpair.NewIdentity(nil), RelayURL: u.release.relayURL}
	}
	sender, recipient, stranger := newAgent(), newAgent(), newAgent()
	require.NoError(t, recipient.Allow(ctx, sender.ID))
	message := func(seq float64) agentpair.Envelope {
		return agentpair.Envelope{ID: uuid.NewString(), To: recipient.ID, Type: "core.msg", Thread: "thread", Seq: seq, TTL: float64(time.Now().Add(time.Hour).Unix())}
	}
	pull := func(since int64) (texts []string, cursor int64) {
		envelopes, cursor, err := recipient.Pull(ctx, since)
		require.NoError(t, err)
		for _, envelope := range envelopes {
			text, err := recipient.Decrypt(sender.ID, envelope.Payload)
			require.NoError(t, err)
			texts = append(texts, string(text))
		}
		return texts, cursor
	}
	call := func(method, path, body string, status int, header http.Header) string {
		request, err := http.NewRequestWithContext(ctx, method, recipient.RelayURL+path, strings.NewReader(body))
		require.NoError(t, err)
		request.Header = header
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		reply, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		require.Equal(t, status, response.StatusCode, "%s %s: %s", method, path, reply)
		return string(reply)
	}

	require.NoError(t, sender.Send(ctx, message(1), []byte("read")))
	_, cursor := pull(0)
	require.NoError(t, sender.Send(ctx, message(2), []byte("unread")))
	const artifact, slot = "\x00\xff not text", `{"phase":"pake"}`
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte(artifact)))
	call(http.MethodPut, "/artifact/"+hash, artifact, http.StatusNoContent, http.Header{"X-Agent-Id": {recipient.ID}, "X-Artifact-Sig": {recipient.Sign([]byte(hash))}})
	call(http.MethodPost, "/pair/slot", slot, http.StatusNoContent, http.Header{})

	today := u.replace(t)
	sender.RelayURL, recipient.RelayURL, stranger.RelayURL = today.relayURL, today.relayURL, today.relayURL
	assert.Equal(t, artifact, call(http.MethodGet, "/artifact/"+hash, "", http.StatusOK, http.Header{}))
	assert.Equal(t, slot, call(http.MethodGet, "/pair/slot", "", http.StatusOK, http.Header{}))
	assert.ErrorContains(t, stranger.Send(ctx, message(1), []byte("unasked")), "403")
	require.NoError(t, sender.Send(ctx, message(3), []byte("new")))
	all, _ := pull(0)
	assert.Equal(t, []string{"read", "unread", "new"}, all)
	rest, _ := pull(cursor)
	assert.Equal(t, []string{"unread", "new"}, rest)
}
