//go:build docker

package faults

import (
	"bufio"
	"net/http"
	"net/url"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// assertReadable holds what the API gives back to the ledger. All that was sent must be stored by now.
func (c *cluster) assertReadable() {
	c.t.Helper()
	copies := map[eventID]int{}
	var wrong []eventID
	for i, tenant := range c.tenants {
		pod, exported := c.Query[i%len(c.Query)], 0
		response, err := open(c.ctx, http.MethodGet, pod+"/export", tenant.key, nil)
		c.must(err)
		require.Equal(c.t, http.StatusOK, response.StatusCode)
		lines := bufio.NewScanner(response.Body)
		lines.Buffer(nil, 2*aep.MaxEventBytes)
		for ; lines.Scan(); exported++ {
			id := gjson.GetBytes(lines.Bytes(), "id").Str
			copies[id]++
			if copies[id] > 1 || !c.ledger.holds(tenant.name, id, lines.Bytes()) {
				wrong = append(wrong, id)
			}
		}
		c.must(lines.Err())
		c.must(response.Body.Close())

		// The ends of a window are counted from rollups, which are folded in the background.
		window := url.Values{"since": {c.began.UTC().Format(time.RFC3339)}, "until": {time.Now().Add(time.Second).UTC().Format(time.RFC3339)}}
		metrics := c.get("/metrics?"+window.Encode(), tenant.key)(pod)
		assert.EqualValues(c.t, exported, gjson.Get(metrics.body, "accepted").Int(), "events in a window that has them all: %s", metrics.body)
	}
	assert.Empty(c.t, wrong, "exported events that came twice, or not as they were sent")
	assert.Empty(c.t, c.ledger.missingFrom(copies), "acknowledged events that were not exported")
}
