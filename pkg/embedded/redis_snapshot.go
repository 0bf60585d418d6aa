package embedded

import (
	"bufio"
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"slices"
	"strconv"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"

	"github.com/aep-pipeline/aep-pipeline/pkg/work/retry"
)

// redisSnapshot keeps the strings, hashes, lists and sorted sets that have no
// TTL, as the commands that would make them again.
type redisSnapshot struct {
	path  string
	mini  *miniredis.Miniredis
	saved [][]string
}

func (s *redisSnapshot) load() error {
	data, err := os.ReadFile(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&s.saved); err != nil {
		return fmt.Errorf("read %s: %w", s.path, err)
	}
	peer := server.NewPeer(bufio.NewWriter(io.Discard))
	for _, command := range s.saved {
		s.mini.Server().Dispatch(peer, slices.Clone(command))
	}
	return nil
}

func (s *redisSnapshot) saveUntil(ctx context.Context, log *slog.Logger) {
	for retry.Sleep(ctx, redisSaveEvery) == nil {
		if err := s.save(); err != nil {
			log.Warn("embedded Redis could not save its keys", "error", err)
		}
	}
}

// save writes the snapshot if it has changed.
func (s *redisSnapshot) save() error {
	var commands [][]string
	for _, key := range s.mini.Keys() {
		if s.mini.TTL(key) != 0 {
			continue
		}
		if command := s.commandFor(key); len(command) > 2 {
			commands = append(commands, command)
		}
	}
	if slices.EqualFunc(commands, s.saved, slices.Equal) {
		return nil
	}
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(commands); err != nil {
		return err
	}
	if err := writeAtomically(s.path, data.Bytes()); err != nil {
		return err
	}
	s.saved = commands
	return nil
}

// commandFor ignores errors: each means that a client has just deleted the key,
// and leaves a command with no values.
func (s *redisSnapshot) commandFor(key string) []string {
	var command []string
	switch s.mini.Type(key) {
	case "string":
		if value, err := s.mini.Get(key); err == nil {
			command = []string{"SET", key, value}
		}
	case "hash":
		command = []string{"HSET", key}
		fields, _ := s.mini.HKeys(key)
		for _, field := range fields {
			command = append(command, field, s.mini.HGet(key, field))
		}
	case "list":
		items, _ := s.mini.List(key)
		command = append([]string{"RPUSH", key}, items...)
	case "zset":
		command = []string{"ZADD", key}
		members, _ := s.mini.ZMembers(key)
		for _, member := range members {
			score, _ := s.mini.ZScore(key, member)
			command = append(command, strconv.FormatFloat(score, 'g', -1, 64), member)
		}
	}
	return command
}
