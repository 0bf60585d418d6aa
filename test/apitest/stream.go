package apitest

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// Frame is one server-sent event, or one comment.
type Frame struct {
	Event, Data, ID string
	Comment         string
}

// Text returns the string at a gjson path in the frame's data.
func (f Frame) Text(path string) string { return gjson.Get(f.Data, path).String() }

// Stream is an open /stream. It reads only when asked, so a test can also play a slow client.
type Stream struct {
	// Opened has the status and headers, and Connected is the first frame.
	Opened    Reply
	Connected Frame

	client Client
	lines  *bufio.Reader
	hangUp context.CancelFunc
}

// Stream opens a stream and returns once it has said "connected". It closes with the test.
func (c Client) Stream(path string) *Stream {
	c.t.Helper()
	stream, reply := c.TryStream(path)
	reply.Expect(http.StatusOK)
	return stream
}

// TryStream is Stream for a request that may be refused. The stream is then nil.
func (c Client) TryStream(path string) (*Stream, Reply) {
	c.t.Helper()
	ctx, hangUp := context.WithCancel(context.Background())
	c.t.Cleanup(hangUp)
	defer time.AfterFunc(Patience, hangUp).Stop()

	response, err := c.exchange(ctx, http.MethodGet, path, nil)
	require.NoError(c.t, err)
	lines := bufio.NewReader(response.Body)
	if response.StatusCode == http.StatusOK {
		response.Body = http.NoBody // hangUp closes the real one
	}
	reply, err := c.finish(response)
	require.NoError(c.t, err)
	if reply.Status != http.StatusOK {
		return nil, reply
	}
	s := &Stream{Opened: reply, client: c, lines: lines, hangUp: hangUp}
	s.Connected = s.Expect("connected")
	return s, reply
}

// Close hangs up.
func (s *Stream) Close() { s.hangUp() }

// Next returns the next frame that is not a comment.
func (s *Stream) Next() Frame {
	s.client.t.Helper()
	frame, err := s.TryNext()
	require.NoError(s.client.t, err, "waiting for a frame")
	return frame
}

// TryNext is Next for a stream that may break off.
func (s *Stream) TryNext() (Frame, error) {
	return s.readUntil(func(f Frame) bool { return f.Event != "" })
}

// Expect is Next for a frame that must have this name.
func (s *Stream) Expect(event string) Frame {
	s.client.t.Helper()
	frame := s.Next()
	require.Equal(s.client.t, event, frame.Event, "the frame's data is %.*s", maxBodyShown, frame.Data)
	return frame
}

// EventIDs returns the ids in the next n frames, which must all be events.
func (s *Stream) EventIDs(n int) []string {
	s.client.t.Helper()
	ids := make([]string, n)
	for i := range ids {
		ids[i] = s.Expect("event.received").Text("id")
	}
	return ids
}

// NextComment skips to the next comment and returns its text.
func (s *Stream) NextComment() string {
	s.client.t.Helper()
	frame, err := s.readUntil(func(f Frame) bool { return f.Comment != "" })
	require.NoError(s.client.t, err, "waiting for a comment")
	return frame.Comment
}

// Rest waits for the server to end the stream, and returns the frames that came first.
func (s *Stream) Rest() (frames []Frame) {
	s.client.t.Helper()
	_, err := s.readUntil(func(f Frame) bool {
		if f.Event != "" {
			frames = append(frames, f)
		}
		return false
	})
	require.ErrorIs(s.client.t, err, io.EOF, "waiting for the end of the stream")
	return frames
}

func (s *Stream) readUntil(wanted func(Frame) bool) (Frame, error) {
	defer time.AfterFunc(Patience, s.hangUp).Stop()
	for {
		frame, err := s.read()
		if err == nil && frame.Event != "" {
			err = s.client.server.contract.checkFrame(s.Opened.request, frame)
		}
		if err != nil || wanted(frame) {
			return frame, err
		}
	}
}

func (s *Stream) read() (frame Frame, _ error) {
	for {
		line, err := s.lines.ReadString('\n')
		if err != nil || line == "\n" {
			return frame, err
		}
		field, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ":")
		value = strings.TrimPrefix(value, " ")
		switch field {
		case "":
			frame.Comment = value
		case "event":
			frame.Event = value
		case "data":
			frame.Data += value
		case "id":
			frame.ID = value
		}
	}
}
