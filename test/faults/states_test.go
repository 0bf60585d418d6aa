//go:build docker

package faults

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/test/apitest"
	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

// The dashboard shows this as "behind".
func TestReadersAreToldThatNoConsumerRuns(t *testing.T) {
	c := startCluster(t, rig.ClusterOptions{})
	key := c.api.NewTenant(t)
	stream := key.Stream("/stream?lag=true")
	c.stopPods(rig.RoleConsumer)
	key.Send(apitest.NewEvent("waits"))
	assert.Equal(t, "1", key.Once().Get("/sessions").Expect(http.StatusOK).Header.Get(aep.LagHeader))
	c.await("the stream to report the lag", func() bool { return gjson.Get(stream.Expect("ingest.lag").Data, "seconds").Num >= 5 })

	c.startPods(rig.RoleConsumer)
	c.await("the stream to report no lag", func() bool {
		frame := stream.Next()
		return frame.Event == "ingest.lag" && gjson.Get(frame.Data, "seconds").Raw == "0.000"
	})
	assert.Equal(t, []string{"waits"}, key.Read("/sessions/ses/events").Texts("events.#.id"))
}

// The dashboard shows this as "Interrupted".
func TestReadersAreToldThatRedisIsDown(t *testing.T) {
	c := startCluster(t, rig.ClusterOptions{})
	key := c.api.NewTenant(t)
	key.Send(apitest.NewEvent("before"))
	key.Read("/sessions")
	stream := key.Stream("/stream?type=tool.called")
	c.kill(func() {
		assert.Equal(t, "feed_down", stream.Expect("stream.gap").Text("reason"))
		refused := key.Post("/events", apitest.NewEvent("bad").Without("time")).Expect(http.StatusBadRequest)
		assert.Contains(t, string(refused.Body), "time")
		assert.Equal(t, "true", key.Read("/rejections").Raw("partial"))
	}, &c.Backends.Redis)

	assert.NotEqual(t, "feed_down", stream.Expect("stream.gap").Text("reason"))
	apitest.Await(t, func() apitest.Reply { return key.Get("/rejections") }, func(r apitest.Reply) bool { return r.Has("total") && !r.Has("partial") })
}
