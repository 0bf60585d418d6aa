package dedupe_test

import (
	"context"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/redis/dedupe"
)

// sendTwice does what the Cluster client does when a connection breaks before the replies arrive.
type sendTwice struct{}

func (sendTwice) DialHook(next redis.DialHook) redis.DialHook          { return next }
func (sendTwice) ProcessHook(next redis.ProcessHook) redis.ProcessHook { return next }
func (sendTwice) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, commands []redis.Cmder) error {
		_ = next(ctx, commands)
		return next(ctx, commands)
	}
}

func TestAClaimThatRedisRunsTwiceDropsNoEvent(t *testing.T) {
	r := newRig(t, time.Minute)
	r.conn.AddHook(sendTwice{})
	require.Equal(t, []dedupe.Verdict{fresh("a"), fresh("b"), dropped("a")}, r.published(event("a", ""), event("b", ""), event("a", "")))
	require.Equal(t, []dedupe.Verdict{dropped("b")}, r.published(event("b", "")))
}
