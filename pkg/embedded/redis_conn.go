package embedded

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/alicebob/miniredis/v2/server"
)

const (
	redisBufferBytes = 64 << 10

	// A client with this much unread is cut off, as Redis does by default with
	// a subscriber.
	redisUnreadBytes = 32 << 20

	// Redis's own limit on an argument.
	redisArgumentBytes = 512 << 20
)

var errRedisProtocol = errors.New("not a Redis command")

// serve stands in for miniredis's connection loop, which costs a goroutine
// switch and a write per command, and lets one stalled subscriber stop everyone.
func (r *Redis) serve(ctx context.Context, conn net.Conn) {
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	out := &replyQueue{conn: conn}
	peer := server.NewPeer(bufio.NewWriter(out))
	defer func() {
		_ = conn.Close()
		r.commands.Dispatch(peer, []string{"UNSUBSCRIBE"})
		r.commands.Dispatch(peer, []string{"PUNSUBSCRIBE"})
	}()

	in := commandReader{from: bufio.NewReaderSize(conn, redisBufferBytes)}
	var now int64
	var inTransaction bool
	for !peer.Closed() {
		// A pipeline shares one reading of the clock and one write.
		drained := in.from.Buffered() == 0
		if drained {
			peer.Flush()
		}
		args, err := in.next()
		if err != nil {
			return
		}
		if drained {
			now = time.Now().UnixMilli()
			r.advanceClock(now)
		}

		switch name := lower(args[0]); {
		case len(args) > 1 && isDedupeKey(args[1]) && string(name) != "keys":
			if inTransaction {
				peer.WriteError("ERR the embedded Redis cannot put dedupe marks in a transaction")
			} else {
				r.dedupe.answer(peer, args, now)
			}
			continue
		case string(name) == "multi":
			inTransaction = true
		case string(name) == "exec", string(name) == "discard":
			inTransaction = false
		case string(name) == "flushall", string(name) == "flushdb":
			r.dedupe.flush()
		}
		words := make([]string, len(args))
		for i, arg := range args {
			words[i] = string(arg)
		}
		r.commands.Dispatch(peer, words)
	}
}

// lower lowers an ASCII word in place.
func lower(word []byte) []byte {
	for i, c := range word {
		if 'A' <= c && c <= 'Z' {
			word[i] = c + 'a' - 'A'
		}
	}
	return word
}

// commandReader parses commands, which are arrays of bulk strings, without allocating.
type commandReader struct {
	from *bufio.Reader
	text []byte
	args [][]byte
}

// next returns a command that is valid until the next call.
func (c *commandReader) next() ([][]byte, error) {
	if cap(c.text) > redisBufferBytes {
		c.text, c.args = nil, nil // An idle connection must not pin a large message.
	}
	c.text, c.args = c.text[:0], c.args[:0]
	count, err := c.length('*')
	if err != nil {
		return nil, err
	}
	if count == 0 {
		return nil, errRedisProtocol
	}
	for range count {
		size, err := c.length('$')
		if err != nil {
			return nil, err
		}
		start, end := len(c.text), len(c.text)+size+len("\r\n")
		c.text = slices.Grow(c.text, end-start)[:end]
		if _, err := io.ReadFull(c.from, c.text[start:]); err != nil {
			return nil, err
		}
		c.args = append(c.args, c.text[start:start+size])
	}
	return c.args, nil
}

func (c *commandReader) length(kind byte) (int, error) {
	line, err := c.from.ReadSlice('\n')
	if err != nil {
		return 0, err
	}
	n, err := strconv.Atoi(string(bytes.TrimSuffix(line[1:], []byte("\r\n"))))
	if line[0] != kind || err != nil || n < 0 || n > redisArgumentBytes {
		return 0, errRedisProtocol
	}
	return n, nil
}

// replyQueue is a writer that never waits for the client, which may still be
// sending its pipeline or may have stalled.
type replyQueue struct {
	conn net.Conn

	mu      sync.Mutex
	queued  []byte
	sending bool
}

func (q *replyQueue) Write(reply []byte) (int, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.queued) > redisUnreadBytes {
		_ = q.conn.Close()
		return 0, net.ErrClosed
	}
	q.queued = append(q.queued, reply...)
	if !q.sending {
		q.sending = true
		go q.send()
	}
	return len(reply), nil
}

func (q *replyQueue) send() {
	for {
		q.mu.Lock()
		replies := q.queued
		q.queued, q.sending = nil, len(replies) > 0
		q.mu.Unlock()
		if len(replies) == 0 {
			return
		}
		_, _ = q.conn.Write(replies) // It fails only once closed, which ends serve too.
	}
}
