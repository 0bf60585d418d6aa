// Package sdk_test runs the Go SDK against the real server.
package sdk_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"iter"
	"log"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

const patience = 2 * time.Minute

// server is killed and restarted by some tests, so none runs in parallel.
var server *rig.Deployment

func TestMain(m *testing.M) {
	var err error
	server, err = rig.StartDev(context.Background(), "")
	if err != nil {
		log.Fatal(err)
	}
	code := m.Run()
	if err := server.Stop(); err != nil {
		log.Fatal(err)
	}
	os.Exit(code)
}

func newClient(t testing.TB, credential string, opts ...aep.Option) *aep.Client {
	t.Helper()
	client, err := aep.NewClient(append([]aep.Option{aep.WithURL(server.Query[0]), aep.WithAPIKey(credential)}, opts...)...)
	require.NoError(t, err)
	return client
}

type key struct {
	ID     string `json:"id"`
	Key    string `json:"key"`
	Tenant string `json:"tenantId"`
}

// newKey makes a key of a new tenant, with any further fields as names and values in turn.
func newKey(t testing.TB, more ...any) (k key) {
	t.Helper()
	fields := map[string]any{"tenantId": rand.Text()}
	for i := 0; i < len(more); i += 2 {
		fields[more[i].(string)] = more[i+1]
	}
	require.NoError(t, newClient(t, server.AdminToken).Do(t.Context(), http.MethodPost, "/admin/keys", nil, fields, &k))
	return k
}

func eventJSON(id, session, payload string) []byte {
	return fmt.Appendf(nil, `{"specversion":"0.2.0","id":%q,"time":"2026-06-05T12:00:00Z","source":"agent://a","type":"task.created","session_id":%q,"trace_id":%[2]q,"payload":%s}`,
		id, session, payload)
}

func send(t *testing.T, client *aep.Client, events ...[]byte) {
	t.Helper()
	results, err := client.EmitJSON(t.Context(), events)
	require.NoError(t, err)
	require.Len(t, results, len(events))
	for _, result := range results {
		require.NoError(t, result.Err)
	}
}

func collect[T any](t *testing.T, items iter.Seq2[T, error]) (all []T) {
	t.Helper()
	for item, err := range items {
		require.NoError(t, err)
		all = append(all, item)
	}
	return all
}
