package embedded

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func startTestRedis(t testing.TB, dir *Dir) (*Redis, *redis.Client) {
	t.Helper()
	server, err := StartRedis(dir, quiet)
	require.NoError(t, err)
	options, err := redis.ParseURL(server.URL)
	require.NoError(t, err)
	options.Dialer, options.ReadTimeout, options.WriteTimeout = server.Dial, patience, patience
	client := redis.NewClient(options)
	t.Cleanup(func() {
		require.NoError(t, server.Close())
		_ = client.Close()
	})
	return server, client
}

func newTestRedis(t testing.TB) (*Redis, *redis.Client) {
	t.Helper()
	return startTestRedis(t, openTestDir(t, t.TempDir()))
}

func seenKey(n int) string {
	return string(binary.BigEndian.AppendUint64([]byte("aep:seen:\r\n\x00\xff    "), uint64(n))) + ":tenant"
}

// setEntries pipelines the dedupe command for a range of keys and returns how many were new.
func setEntries(t testing.TB, client *redis.Client, from, to int) (fresh int) {
	pipe := client.Pipeline()
	for n := from; n < to; n++ {
		pipe.Do(t.Context(), "SET", seenKey(n), "twelve bytes", "NX", "GET", "PX", 300_000)
	}
	replies, _ := pipe.Exec(t.Context())
	for _, reply := range replies {
		if err := reply.Err(); errors.Is(err, redis.Nil) {
			fresh++
		} else {
			assert.NoError(t, err)
		}
	}
	return fresh
}

func TestRedisDedupeKeysAnswerAsOtherKeysDo(t *testing.T) {
	_, client := newTestRedis(t)
	script := []string{
		"GET @", "PTTL @", "DEL @", "SET @ a NX GET PX 300000", "set @ b nx get px 300000", "SET @ c NX EX 300", "GET @",
		"SET @ d PX 300000", "SET @ e GET EX 300", "MGET @ @2", "EXISTS @ @2", "DEL @ @2", "GET @",
		"SET @ f NX EX 300", "GET @", "FLUSHALL", "GET @",
	}
	run := func(key string) (replies []string) {
		for _, line := range script {
			var args []any
			for word := range strings.FieldsSeq(line) {
				args = append(args, strings.ReplaceAll(word, "@", key))
			}
			reply, err := client.Do(t.Context(), args...).Result()
			replies = append(replies, fmt.Sprint(line, " -> ", reply, err))
		}
		return replies
	}
	require.Equal(t, run("plain"), run(seenKey(1)))
	require.Equal(t, run("plain"), run("aep:ack:1"))
}

func TestRedisRefusesWhatDedupeKeysCannotDo(t *testing.T) {
	_, client := newTestRedis(t)
	ctx, key := t.Context(), seenKey(1)
	require.ErrorContains(t, client.Set(ctx, key, "no TTL", 0).Err(), "dedupe mark")
	require.ErrorContains(t, client.Do(ctx, "SET", key).Err(), "dedupe mark")
	require.ErrorContains(t, client.Set(ctx, key, strings.Repeat("x", 1<<16), time.Minute).Err(), "dedupe mark")
	require.ErrorContains(t, client.Incr(ctx, key).Err(), "dedupe mark")
	_, err := client.TxPipelined(ctx, func(pipe redis.Pipeliner) error { return pipe.Set(ctx, key, "v", time.Minute).Err() })
	require.Error(t, err)
	require.ErrorIs(t, client.Get(ctx, key).Err(), redis.Nil)
}

func TestRedisKeysExpireByTheClock(t *testing.T) {
	_, client := newTestRedis(t)
	ctx := t.Context()
	for _, key := range []string{"aep:rate:", "aep:seen:"} {
		require.NoError(t, client.Set(ctx, key+"short", 1, 50*time.Millisecond).Err())
		require.NoError(t, client.Set(ctx, key+"long", 1, time.Hour).Err())
		require.Eventually(t, func() bool { return client.Exists(ctx, key+"short", key+"long").Val() == 1 }, patience, tick)
		left := client.PTTL(ctx, key+"long").Val()
		require.Less(t, left, time.Hour)
		require.Greater(t, left, time.Hour-patience)
	}
}

func TestRedisGivesEachDedupeKeyToOneClient(t *testing.T) {
	_, client := newTestRedis(t)
	var fresh atomic.Int64
	var clients sync.WaitGroup
	for range 4 {
		clients.Go(func() { fresh.Add(int64(setEntries(t, client, 0, 10_000))) })
	}
	clients.Wait()
	require.EqualValues(t, 10_000, fresh.Load())
}

func TestRedisEvictsTheOldestDedupeEntriesAndNothingElse(t *testing.T) {
	server, client := newTestRedis(t)
	require.NoError(t, client.Set(t.Context(), "aep:rate:key", 1, time.Hour).Err())
	require.Equal(t, 100, setEntries(t, client, 0, 100))

	const count = 1_200_000
	before, expiry := liveHeap(), time.Now().Add(time.Hour).UnixMilli()
	server.dedupe.mu.Lock()
	for n := 100; n < count; n++ {
		server.dedupe.put([]byte(seenKey(n)), []byte("twelve bytes"), expiry)
	}
	server.dedupe.mu.Unlock()

	require.Less(t, liveHeap()-before, int64(64<<20))
	require.Zero(t, setEntries(t, client, count-250_000, count-249_900))
	require.Equal(t, 100, setEntries(t, client, 0, 100))
	require.Equal(t, "1", client.Get(t.Context(), "aep:rate:key").Val())
}

func TestRedisKeepsKeysWithoutATTL(t *testing.T) {
	ctx, dir := t.Context(), openTestDir(t, t.TempDir())
	server, client := startTestRedis(t, dir)
	_, err := client.TxPipelined(ctx, func(pipe redis.Pipeliner) error {
		pipe.HIncrBy(ctx, "aep:door:\xff", "received", 7)
		pipe.LPush(ctx, "aep:rejections:t", "first", "second")
		pipe.ZAddGT(ctx, "offsets", redis.Z{Member: "0", Score: 1<<53 - 1})
		pipe.Set(ctx, "expiring", 1, time.Hour)
		return nil
	})
	require.NoError(t, err)
	requireKept := func(client *redis.Client, received string) {
		require.Equal(t, received, client.HGet(ctx, "aep:door:\xff", "received").Val())
		require.Equal(t, []string{"second", "first"}, client.LRange(ctx, "aep:rejections:t", 0, -1).Val())
		require.EqualValues(t, 1<<53-1, client.ZScore(ctx, "offsets", "0").Val())
		require.Zero(t, client.Exists(ctx, "expiring").Val())
	}

	// What a kill -9 would leave a few seconds on.
	var saved []byte
	require.Eventually(t, func() bool { saved, err = os.ReadFile(server.snapshot.path); return err == nil }, patience, tick)
	crashed := openTestDir(t, t.TempDir())
	require.NoError(t, os.WriteFile(crashed.join("redis.gob"), saved, 0o600))
	_, afterCrash := startTestRedis(t, crashed)
	requireKept(afterCrash, "7")

	require.NoError(t, client.HIncrBy(ctx, "aep:door:\xff", "received", 1).Err())
	require.NoError(t, server.Close())
	_, afterClose := startTestRedis(t, dir)
	requireKept(afterClose, "8")
}

func TestRedisStartsEmptyFromADamagedFile(t *testing.T) {
	dir := openTestDir(t, t.TempDir())
	require.NoError(t, os.WriteFile(dir.join("redis.gob"), []byte("damaged"), 0o600))
	_, client := startTestRedis(t, dir)
	keys, err := client.Keys(t.Context(), "*").Result()
	require.NoError(t, err)
	require.Empty(t, keys)
}

func TestRedisDropsAStalledSubscriberAndServesTheRest(t *testing.T) {
	server, client := newTestRedis(t)
	ctx := t.Context()
	stalled, err := server.Dial(ctx, "tcp", "")
	require.NoError(t, err)
	_, err = io.WriteString(stalled, "*2\r\n$9\r\nSUBSCRIBE\r\n$6\r\nlive:t\r\n")
	require.NoError(t, err)
	subscribers := func() int64 { return client.PubSubNumSub(ctx, "live:t").Val()["live:t"] }
	require.Eventually(t, func() bool { return subscribers() == 1 }, patience, tick)
	reader := client.PSubscribe(ctx, "live:*")
	_, err = reader.Receive(ctx)
	require.NoError(t, err)

	message := strings.Repeat("x", 4<<20)
	for range redisUnreadBytes/len(message) + 2 {
		require.NoError(t, client.Publish(ctx, "live:t", message).Err())
		got, err := reader.ReceiveMessage(ctx)
		require.NoError(t, err)
		require.Len(t, got.Payload, len(message))
	}
	require.Eventually(t, func() bool { return subscribers() == 0 }, patience, tick)

	require.NoError(t, reader.Close())
	require.Eventually(t, func() bool { return client.PubSubNumPat(ctx).Val() == 0 }, patience, tick)
}

func BenchmarkRedisDedupe(b *testing.B) {
	for _, size := range []int{1, 10, 100, 1000} {
		b.Run(fmt.Sprint("pipeline=", size), func(b *testing.B) {
			_, client := newTestRedis(b)
			defer reportCPU(b, "set", size)()
			for n := 0; b.Loop(); n += size {
				setEntries(b, client, n, n+size)
			}
		})
	}
}

func BenchmarkRedisPublish(b *testing.B) {
	_, client := newTestRedis(b)
	reader := client.Subscribe(b.Context(), "live")
	_, err := reader.Receive(b.Context())
	require.NoError(b, err)
	message := make([]byte, 1<<20)
	defer reportCPU(b, "KB", len(message)>>10)()
	for b.Loop() {
		require.NoError(b, client.Publish(b.Context(), "live", message).Err())
		_, err := reader.Receive(b.Context())
		require.NoError(b, err)
	}
}
