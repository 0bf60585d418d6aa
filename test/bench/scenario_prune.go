package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/aep-pipeline/aep-pipeline/pkg/store/block"
	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

// runPrune fills a project with -stored-events and makes them two days old. Then it times single
// events at -live-rate: for -live-time with nothing else going on, and for as long as `aep prune`
// takes to delete the old ones and vacuum. The new events are of the same project and sessions.
func runPrune(ctx context.Context, t *trial) error {
	o, c := t.options, t.client
	measure := fmt.Sprintf("POST at %s events a second", count(o.liveRate))
	var env []string
	var err error
	if t.server.deployment != nil {
		if o.workload.Duplicates > 0 {
			t.note("Skipped: with -duplicates, a repeat of a pruned event is stored anew, and the count cannot be checked.")
			return nil
		}
		if env, err = prepareExpired(ctx, t); err != nil {
			return err
		}
	}
	expired := c.expectedTotal()
	var expiredOf []int64
	for _, tenant := range c.tenants {
		expiredOf = append(expiredOf, tenant.expected.Load())
	}

	calm, err := timePosts(ctx, c, o.liveRate, func(ctx context.Context) error { return sleep(ctx, o.liveTime) })
	if err != nil {
		return err
	}
	t.addLatency(measure, calm, nil, nil)
	if t.server.deployment == nil {
		t.note("Nothing is pruned on a server given by -url.")
		return c.awaitCounts(ctx)
	}

	start := time.Now()
	pruning, err := timePosts(ctx, c, o.liveRate, func(ctx context.Context) error { return prune(ctx, env, expired) })
	if err != nil {
		return err
	}
	t.note("Pruned %s events in %.1f s, vacuum included; every event sent meanwhile was kept.", count(expired), time.Since(start).Seconds())
	calmP99 := t.Figures[len(t.Figures)-1].Value
	t.addLatency(measure+" while pruning", pruning, nil, under(2*calmP99, expired >= standardStoredEvents))

	for i, tenant := range c.tenants {
		tenant.expected.Add(-expiredOf[i])
	}
	return c.awaitCounts(ctx)
}

// prepareExpired returns the settings that `aep prune` needs. All that is stored then has expired.
func prepareExpired(ctx context.Context, t *trial) (env []string, err error) {
	o, c := t.options, t.client
	var databaseURL string
	if backends := t.server.deployment.Backends; backends != nil {
		env, databaseURL = backends.Env(), backends.Postgres.Address
	} else if _, databaseURL, err = t.server.embeddedPostgres(); err != nil {
		return nil, err
	} else {
		// Its Redis is out of reach, so aep dev deletes the marks, as it does for its own prunes.
		env = []string{"DATABASE_URL=" + databaseURL, "REDIS_URL=unix://" + filepath.Join(t.server.dataDir, "no-redis")}
	}
	if err := moveToProjects(ctx, c, o.workload.Secret); err != nil {
		return nil, err
	}
	if _, err := c.store(ctx, o.batches(o.storedEvents)); err != nil {
		return nil, err
	}
	// What the filling leaves to do would slow the calm run, and so flatter the other.
	if _, err := t.awaitUpkeep(ctx); err != nil {
		return nil, err
	}

	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	if err := makeOlder(ctx, conn, 48*time.Hour); err != nil {
		return nil, fmt.Errorf("make the events older: %w", err)
	}
	syscall.Sync()
	return env, nil
}

// makeOlder makes every event arrive earlier. A block has that time in it, so each is encoded again.
func makeOlder(ctx context.Context, conn *pgx.Conn, by time.Duration) error {
	rows, _ := conn.Query(ctx, `SELECT id FROM blocks`)
	ids, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	if err != nil {
		return err
	}
	encoder := block.NewEncoder()
	defer encoder.Close()
	for _, id := range ids {
		var data []byte
		if err := conn.QueryRow(ctx, `SELECT data FROM blocks WHERE id = $1`, id).Scan(&data); err != nil {
			return err
		}
		if err := block.Decode(data, func(events []block.Event) error {
			for _, e := range events {
				e.Received = e.Received.Add(-by)
				encoder.Add(&e)
			}
			return nil
		}); err != nil {
			return err
		}
		if _, err := conn.Exec(ctx, `
			UPDATE blocks SET data = $2, first_received = first_received - $3::interval, last_received = last_received - $3::interval
			WHERE id = $1`, id, encoder.Finish(), by); err != nil {
			return err
		}
	}
	if _, err := conn.Exec(ctx, `UPDATE summaries SET heard_at = heard_at - $1::interval`, by); err != nil {
		return err
	}
	// Otherwise the tables would be half dead rows.
	_, err = conn.Exec(ctx, `VACUUM FULL ANALYZE`)
	return err
}

// moveToProjects gives each tenant a new name, with a project that keeps events for a day.
func moveToProjects(ctx context.Context, c *client, secret string) error {
	if err := c.revokeKeys(ctx); err != nil {
		return err
	}
	create := func(path string, request map[string]any, reply any) error {
		body, err := json.Marshal(request)
		return cmp.Or(err, c.call(ctx, http.MethodPost, c.Query[0]+path, c.AdminToken, body, reply))
	}
	for i, t := range c.tenants {
		name := fmt.Sprint("pruned-", i)
		var created struct {
			Project struct{ ID string }
			Key, ID string
		}
		if err := create("/admin/projects", map[string]any{"tenantId": name, "retentionDays": 1}, &created); err != nil {
			return err
		}
		key := map[string]any{"tenantId": name, "projectId": created.Project.ID}
		if secret != "" {
			key["hmacSecret"] = secret
		}
		if err := create("/admin/keys", key, &created); err != nil {
			return err
		}
		t.key, t.keyID = created.Key, created.ID
	}
	return c.readCounts(ctx)
}

func prune(ctx context.Context, env []string, expired int) error {
	binary, err := rig.Binary()
	if err != nil {
		return err
	}
	var log bytes.Buffer
	cmd := exec.CommandContext(ctx, binary, "prune", "--json")
	cmd.Env, cmd.Stderr = slices.Concat(rig.BaseEnv(), env), &log
	out, err := cmd.Output()
	var summary struct {
		Deleted int `json:"events_deleted"`
	}
	if err = cmp.Or(err, json.Unmarshal(out, &summary)); err != nil || summary.Deleted != expired {
		return errors.Join(fmt.Errorf("aep prune deleted %d of %d events:\n%s%s", summary.Deleted, expired, out, &log), err)
	}
	return nil
}

// timePosts sends single events at a steady rate until meanwhile returns. The loop is open, and a
// time counts from when its event was due.
func timePosts(ctx context.Context, c *client, rate int, meanwhile func(context.Context) error) (times []time.Duration, err error) {
	posts, ctx := errgroup.WithContext(ctx)
	posts.SetLimit(maxInFlight)
	sending, stop := context.WithCancel(ctx)
	defer stop()
	posts.Go(func() error {
		defer stop()
		return meanwhile(ctx)
	})
	var mu sync.Mutex
	for i, start := 0, time.Now(); ; i++ {
		due := start.Add(time.Duration(i) * time.Second / time.Duration(rate))
		if sleep(sending, time.Until(due)) != nil && i > 0 {
			err = posts.Wait()
			return times, err
		}
		tenant := c.nextTenant()
		body, _ := c.appendEvent(nil, tenant)
		posts.Go(func() error {
			err := c.do(ctx, http.MethodPost, c.Ingest[i%len(c.Ingest)]+singlePath, tenant.key, body, io.Discard)
			mu.Lock()
			defer mu.Unlock()
			times = append(times, time.Since(due))
			return err
		})
	}
}
