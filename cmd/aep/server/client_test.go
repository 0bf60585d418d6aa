package server

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

type reply struct {
	status int
	header http.Header
	text   string
	body   map[string]any
}

var client = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

func (p *pod) open(method, path, credential string, body io.Reader) *http.Response {
	request, err := http.NewRequestWithContext(p.t.Context(), method, p.url+path, body)
	require.NoError(p.t, err)
	if credential != "" {
		request.Header.Set("Authorization", "Bearer "+credential)
	}
	response, err := client.Do(request)
	require.NoError(p.t, err)
	return response
}

func (p *pod) call(method, path, credential, body string) reply {
	return readReply(p.t, p.open(method, path, credential, strings.NewReader(body))) //nolint:bodyclose // by readReply
}

func readReply(t *testing.T, response *http.Response) reply {
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	r := reply{status: response.StatusCode, header: response.Header, text: string(text)}
	_ = json.Unmarshal(text, &r.body)
	return r
}

func (p *pod) get(path, credential string) reply { return p.call(http.MethodGet, path, credential, "") }

func (p *pod) post(path, credential, body string) reply {
	return p.call(http.MethodPost, path, credential, body)
}

// newKey takes further members of the request, each with a leading comma.
func (p *pod) newKey(extra string) string {
	r := p.post("/admin/keys", "admin-token", `{"tenantId":"acme"`+extra+`}`)
	require.Equal(p.t, 201, r.status, r.text)
	return fmt.Sprint(r.body["key"])
}

func event(id, session, text string) string {
	return fmt.Sprintf(`{"specversion":"0.2.0","id":%q,"time":"2026-01-01T00:00:00Z","source":"agent://test","type":"tool.called",`+
		`"session_id":%q,"trace_id":"trace","payload":{"text":%q}}`, id, session, text)
}

func (p *pod) send(key, id string) reply { return p.post("/events", key, event(id, "s", "")) }

// deliver sends events until they are acknowledged, as a client should.
func (p *pod) deliver(key string, events ...string) {
	p.t.Helper()
	eventually(p.t, "the events are acknowledged", func() bool {
		r := p.post("/v1/events/batch", key, strings.Join(events, "\n"))
		require.Contains(p.t, []int{202, 503}, r.status, r.text)
		return r.status == 202
	})
}

// events makes those numbered from first up to end, in 20 sessions.
func events(first, end int) (list []string) {
	for i := first; i < end; i++ {
		list = append(list, event(fmt.Sprint("e", i), fmt.Sprint("s", i%20), ""))
	}
	return list
}

// metric is -1 while the series is absent.
func (p *pod) metric(name string) float64 {
	match := regexp.MustCompile(`(?m)^` + name + ` (\S+)$`).FindStringSubmatch(p.get("/metrics/prometheus", "metrics-token").text)
	if match == nil {
		return -1
	}
	value, err := strconv.ParseFloat(match[1], 64)
	require.NoError(p.t, err)
	return value
}

// stream reads frames only as the test asks for them, so it can also stall.
type stream struct {
	t      *testing.T
	frames chan string
}

func (p *pod) stream(key string) stream {
	response := p.open(http.MethodGet, "/stream", key, nil) //nolint:bodyclose // by the goroutine
	require.Equal(p.t, 200, response.StatusCode)
	s := stream{p.t, make(chan string)}
	go func() {
		defer close(s.frames)
		defer response.Body.Close()
		lines := bufio.NewScanner(response.Body)
		lines.Buffer(nil, 2<<20)
		for frame := ""; lines.Scan(); {
			frame += lines.Text()
			if lines.Text() != "" {
				continue
			}
			select {
			case s.frames <- frame:
				frame = ""
			case <-p.t.Context().Done():
				return
			}
		}
	}()
	s.await("event: connected")
	return s
}

// await skips frames until one holds text, and returns those it skipped.
func (s stream) await(text string) (skipped []string) {
	s.t.Helper()
	for timeout := time.After(patience); ; {
		select {
		case frame, open := <-s.frames:
			require.True(s.t, open, "the stream ended before %s", text)
			if strings.Contains(frame, text) {
				return skipped
			}
			skipped = append(skipped, frame)
		case <-timeout:
			require.FailNow(s.t, "no frame with "+text)
		}
	}
}
