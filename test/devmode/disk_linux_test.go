package devmode

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

// logOn puts a device where the log's first segment will be, and returns what takes it away again.
func (d dev) logOn(t *testing.T, device string) (mend func()) {
	segment := filepath.Join(d.dir, "kafka", "partitions", "aep.events-0", "0.dat")
	require.NoError(t, os.MkdirAll(filepath.Dir(segment), 0o700))
	require.NoError(t, os.Symlink(device, segment))
	return func() { require.NoError(t, os.Remove(segment)) }
}

func requireDiskFault(t *testing.T, key apitest.Key, event apitest.Event) {
	t.Helper()
	refusal := key.Once().Post("/events", event).Expect(http.StatusServiceUnavailable)
	require.Contains(t, refusal.Text("message"), "disk is full or has failed")
	require.Equal(t, "error", key.Once().Get("/health").Text("checks.kafka"))
	key.Get("/sessions").Expect(http.StatusOK)
}

func TestNothingIsAcknowledgedAfterAFailedSyncUntilARestart(t *testing.T) {
	d := start(t)
	key, event := d.api.NewTenant(t), apitest.NewEvent("e")
	mend := d.logOn(t, "/dev/null") // takes every write, and refuses to sync
	requireDiskFault(t, key, event)
	mend()
	requireDiskFault(t, key, event)

	require.NoError(t, d.Stop())
	require.NoError(t, d.Start(t.Context()))
	key.Send(event)
	require.Equal(t, 1, key.Read("/metrics").Int("accepted"))
}

func TestAFullDiskIsNamedAndPasses(t *testing.T) {
	d := start(t)
	key, event := d.api.NewTenant(t), apitest.NewEvent("e")
	mend := d.logOn(t, "/dev/full")
	requireDiskFault(t, key, event)

	mend()
	key.Post("/events", event).Expect(http.StatusOK) // the first try left a dedupe entry
	require.Equal(t, 1, key.Read("/metrics").Int("accepted"))
	key.Get("/health").Expect(http.StatusOK)
}
