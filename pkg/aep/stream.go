package aep

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

// StreamFilter selects live events. Zero fields select everything.
type StreamFilter struct {
	SessionID, TraceID string
	Types              []Type
}

// matches repeats the server's work, since other servers of the protocol do not filter.
func (f StreamFilter) matches(e Event) bool {
	return (f.SessionID == "" || f.SessionID == e.SessionID) && (f.TraceID == "" || f.TraceID == e.TraceID) &&
		(len(f.Types) == 0 || slices.Contains(f.Types, e.Type))
}

// FrameKind says what a Frame reports.
type FrameKind string

// The kinds of frame.
const (
	// FrameConnected starts each connection. Every event stored after it follows.
	FrameConnected FrameKind = "connected"
	// FrameEvent is an event that was stored.
	FrameEvent FrameKind = "event.received"
	// FrameRejection says that an event was refused.
	FrameRejection FrameKind = "rejection.received"
	// FrameGap says that frames may have been missed: read again to catch up.
	// One with the reason "reconnect" follows each FrameConnected but the first.
	FrameGap FrameKind = "stream.gap"
	// FrameDisconnected says that the connection was lost, and is being made again.
	FrameDisconnected FrameKind = "disconnected"
)

// Frame is one message of the live stream.
type Frame struct {
	Kind FrameKind
	// Event is set in a FrameEvent. For a reader without an API key, the server
	// adds tenant_id to it.
	Event StoredEvent
	// Reason is set for a rejection, a gap and a lost connection.
	Reason string
}

// streamSilence is three of the server's heartbeats.
const streamSilence = 45 * time.Second

var errStreamLeft = errors.New("the reader left the loop")

// Stream follows events as they are stored. Once it has connected, it reconnects
// for as long as it takes. It ends with an error when ctx does, or when the
// server refuses it for good, as after the key is revoked.
func (c *Client) Stream(ctx context.Context, filter StreamFilter) iter.Seq2[Frame, error] {
	var types []string
	for _, t := range filter.Types {
		types = append(types, string(t))
	}
	r := get("/stream", queryOf("session_id", filter.SessionID, "trace_id", filter.TraceID, "type", strings.Join(types, ",")))
	r.minIdle = streamSilence

	return func(yield func(Frame, error) bool) {
		for connections, failures := 0, 0; ; {
			before := connections
			err := c.readStream(ctx, r, func(frame Frame) bool {
				switch frame.Kind {
				case FrameConnected:
					connections, failures = connections+1, 0
					return yield(frame, nil) && (connections == 1 || yield(Frame{Kind: FrameGap, Reason: "reconnect"}, nil))
				case FrameEvent:
					return !filter.matches(frame.Event.Event) || yield(frame, nil)
				default:
					return yield(frame, nil)
				}
			})
			if errors.Is(err, errStreamLeft) {
				return
			}
			failures++
			if !temporary(err) || connections == 0 && !c.retry.allows(failures, err) {
				yield(Frame{}, err)
				return
			}
			if connections > before && !yield(Frame{Kind: FrameDisconnected, Reason: err.Error()}, nil) {
				return
			}
			if waited := c.retry.pause(ctx, failures, err); !waited {
				yield(Frame{}, ctx.Err())
				return
			}
		}
	}
}

// readStream delivers the frames of one connection, and says why it ended.
func (c *Client) readStream(ctx context.Context, r request, deliver func(Frame) bool) error {
	body, err := c.open(ctx, r)
	if err != nil {
		return err
	}
	defer body.Close()
	if !strings.HasPrefix(body.header.Get("Content-Type"), "text/event-stream") {
		return strangeReply(errors.New("it is not an event stream"))
	}
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, 2*MaxEventBytes)
	var kind FrameKind
	var data []byte
	for lines.Scan() {
		name, value, _ := bytes.Cut(lines.Bytes(), []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch {
		case string(name) == "event":
			kind = FrameKind(value)
		case string(name) == "data":
			data = append(data, value...)
		case len(lines.Bytes()) == 0:
			if frame, known := decodeFrame(kind, data); known {
				if more := deliver(frame); !more {
					return errStreamLeft
				}
			}
			kind, data = "", data[:0]
		}
	}
	if err := lines.Err(); err != nil {
		return err
	}
	return fmt.Errorf("%w: it closed the stream", ErrUnreachable)
}

func decodeFrame(kind FrameKind, data []byte) (frame Frame, known bool) {
	frame.Kind = kind
	switch kind {
	case FrameEvent:
		if frame.Event.UnmarshalJSON(data) != nil {
			return Frame{Kind: FrameGap, Reason: "unreadable_event"}, true
		}
	case FrameConnected, FrameRejection, FrameGap:
		var body struct {
			Reason string `json:"reason"`
		}
		_ = json.Unmarshal(data, &body, readOptions) // a frame is of use even without its reason
		frame.Reason = body.Reason
	default:
		return frame, false
	}
	return frame, true
}
