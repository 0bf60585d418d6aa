package relay

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

func TestAChallengeExpiresAfterAMinute(t *testing.T) {
	w := setUp(t)
	options, err := redis.ParseURL(redisURL)
	require.NoError(t, err)
	client := redis.NewClient(options)
	defer client.Close()

	agent, asked := newAgent(), time.Now().Truncate(time.Millisecond)
	issued := w.do("GET", "/inbox/"+agent.ID, nil).is(401)
	challenge := issued.Get("challenge").Str
	assert.WithinRange(t, time.UnixMilli(issued.Get("expires_at").Int()), asked.Add(time.Minute), time.Now().Add(time.Minute))

	key := "aep:relay:challenge:" + agent.ID + ":" + challenge
	left := client.PTTL(t.Context(), key).Val()
	assert.WithinRange(t, asked.Add(time.Minute-left), asked, time.Now().Add(time.Second))

	require.True(t, client.PExpireAt(t.Context(), key, time.Unix(1, 0)).Val())
	w.do("GET", "/inbox/"+agent.ID+"?challenge="+challenge+"&sig="+agent.Sign([]byte(challenge)), nil).refuses(403, "challenge_invalid")
}

func TestStalledUploadsGiveWay(t *testing.T) {
	w := setUp(t, "AGENTPAIR_ARTIFACT_AUTH=off")
	pod := w.Processes[0]
	content := bytes.Repeat([]byte{'x'}, 10<<20)
	var stalled []net.Conn
	for range 8 { // as many as the pod has room for
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(pod.URL, "http://"))
		require.NoError(t, err)
		defer conn.Close()
		require.NoError(t, conn.SetDeadline(time.Now().Add(apitest.Patience)))
		_, err = fmt.Fprintf(conn, "PUT /artifact/%s HTTP/1.1\r\nHost: relay\r\nContent-Length: %d\r\n\r\n%s", helloHash, len(content)+1, content)
		require.NoError(t, err)
		stalled = append(stalled, conn)
	}
	apitest.Eventually(t, "room for an upload", func() bool {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPut, pod.URL+"/artifact/"+hashOf(content), bytes.NewReader(content))
		require.NoError(t, err)
		reply, err := http.DefaultClient.Do(request) // a refusal may break the connection
		return err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusNoContent
	})
	reply, err := http.ReadResponse(bufio.NewReader(stalled[0]), nil)
	require.NoError(t, err)
	defer reply.Body.Close()
	assert.Equal(t, http.StatusServiceUnavailable, reply.StatusCode)
}
