package rig

import (
	"context"
	"errors"
	"log/slog"
	"os"

	"github.com/alicebob/miniredis/v2"

	"github.com/aep-pipeline/aep-pipeline/pkg/embedded"
)

// StartRelayParts starts a Postgres and a Redis for relay pods: those that `aep dev`
// embeds, or the cluster's if AEP_TEST_TARGET says so.
func StartRelayParts(ctx context.Context) (databaseURL, redisURL string, stop func(), err error) {
	cluster, err := TargetIsCluster()
	if err != nil {
		return "", "", nil, err
	}
	if cluster {
		backends, err := StartBackends(ctx)
		if err != nil {
			return "", "", nil, err
		}
		return backends.Postgres.Address, backends.Redis.Address, func() { _ = backends.Stop() }, nil
	}
	path, err := os.MkdirTemp("", "aep-relay-")
	if err != nil {
		return "", "", nil, err
	}
	dir, err := embedded.OpenDir(path)
	if err != nil {
		return "", "", nil, err
	}
	postgres, err := embedded.StartPostgres(ctx, dir, slog.New(slog.DiscardHandler))
	if err != nil {
		return "", "", nil, err
	}
	redis, err := miniredis.Run()
	return postgres.URL, "redis://" + redis.Addr(), func() {
		redis.Close()
		_ = errors.Join(postgres.Close(), dir.Close(), os.RemoveAll(path))
	}, err
}

// StartRelays starts two relay pods with the same settings.
func StartRelays(ctx context.Context, env ...string) (*Deployment, error) {
	d := &Deployment{}
	if err := d.start(ctx, "", []Role{RoleRelay, RoleRelay}, env); err != nil {
		return nil, err
	}
	return d, nil
}
