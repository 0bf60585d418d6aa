package rig

import (
	"cmp"
	"context"
	"slices"
)

// ClusterOptions shape a cluster. The zero value gives two processes of each role.
type ClusterOptions struct {
	// Env holds KEY=value settings for every process, which override the rig's own.
	Env []string
	// RoleEnv holds settings for the processes of one role, which override Env.
	RoleEnv map[Role][]string
	// Backends are used in place of new ones, and go on running after the cluster has stopped.
	Backends *Backends
	// Parts replace the plain backends.
	Parts []Part
	// Binary is run in place of today's build.
	Binary string

	IngestPods, ConsumerPods, QueryPods int
}

// StartCluster starts Kafka, Redis and Postgres in containers and the three roles as separate
// processes, and returns once all are ready; ctx bounds only that wait. It needs a Docker engine.
func StartCluster(ctx context.Context, opts ClusterOptions) (*Deployment, error) {
	// A compile error should not cost a start of Kafka.
	if _, err := Binary(); err != nil {
		return nil, err
	}
	d, backends := &Deployment{roleEnv: opts.RoleEnv}, opts.Backends
	if backends == nil {
		var err error
		backends, err = StartBackends(ctx, opts.Parts...)
		if err != nil {
			return nil, err
		}
		d.Backends = backends
	}

	roles := slices.Concat(
		slices.Repeat([]Role{RoleIngest}, cmp.Or(opts.IngestPods, 2)),
		slices.Repeat([]Role{RoleConsumer}, cmp.Or(opts.ConsumerPods, 2)),
		slices.Repeat([]Role{RoleQuery}, cmp.Or(opts.QueryPods, 2)),
	)
	env := slices.Concat(backends.Env(), []string{"SECRETS_KEY=" + newSecret()}, opts.Env)

	if err := d.start(ctx, opts.Binary, roles, env); err != nil {
		return nil, err
	}
	return d, nil
}
