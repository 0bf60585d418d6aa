package redis

import (
	"context"
	"strconv"
	"time"

	goredis "github.com/redis/go-redis/v9"
)

// probeKeys spread over the slots. They leave out a given one of 32 equal masters 3 times in 10,000.
const probeKeys = 256

func newClusterClient(o *goredis.ClusterOptions) *goredis.ClusterClient {
	// A frozen master sends no MOVED and refuses no connection, so only this
	// reload finds its successor. The default is a minute.
	o.ClusterStateReloadInterval = time.Second
	// The reload asks one node after another, with no deadline but these.
	o.ReadTimeout, o.DialTimeout, o.DialerRetries = Timeout, Timeout, 1
	o.ShardPicker = firstMaster{}
	return goredis.NewClusterClient(o)
}

// firstMaster takes the commands that have no key. By default the masters take
// turns, and so one PUBLISH could overtake another.
type firstMaster struct{}

func (firstMaster) Next(int) int { return 0 }

// checkCluster goes where real commands go. PING would reach only one master, and is
// answered while the Cluster is down. ForEachMaster would wait for a master that
// was replaced, which Redis 7.0 goes on listing as a shard without slots.
func checkCluster(ctx context.Context, cluster *goredis.ClusterClient) error {
	_, err := cluster.Pipelined(ctx, func(pipe goredis.Pipeliner) error {
		for i := range probeKeys {
			pipe.Exists(ctx, "aep:probe:"+strconv.Itoa(i))
		}
		return nil
	})
	return err
}
