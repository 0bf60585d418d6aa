//go:build overload && linux

// Package overload sends oversized requests, plays slow clients and makes large reads against a server with the
// chart's memory limits. AEP_TEST_TARGET says whether that is `aep dev`, or one pod of each role on real Kafka, Redis
// and Postgres. A process that dies or passes its limit fails the test.
package overload

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

// backends serve each test's cluster in turn. They are nil for `aep dev`.
var backends *rig.Backends

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	limits, err = readLimits("../../deploy/helm/values.yaml")
	if err != nil {
		return err
	}
	cluster, err := rig.TargetIsCluster()
	if err != nil {
		return err
	}
	if cluster {
		backends, err = rig.StartBackends(context.Background())
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, backends.Stop()) }()
	}
	m.Run()
	printHighestPeaks()
	return nil
}

// pipeline is one test's server, with a tenant.
type pipeline struct {
	*testing.T
	processes []*rig.Process
	// In `aep dev` these are one process.
	ingest, query *rig.Process

	server *apitest.Server
	key    apitest.Key
}

// start has the kernel refuse each process more addresses for data than its limit.
func start(t *testing.T, env ...string) pipeline { return startCapped(t, 1, env...) }

// startCapped allows addresses for a multiple of the limit. What is resident must still stay below the limit.
func startCapped(t *testing.T, multiple uint64, env ...string) pipeline {
	deployment, err := deploy(t.Context(), append(env, "RATE_LIMIT_RPM=0"))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, deployment.Stop()) })

	p := pipeline{T: t, processes: deployment.Processes}
	for _, process := range p.processes {
		holdToLimit(t, process, multiple)
		if process.URL == deployment.Ingest[0] {
			p.ingest = process
		}
		if process.URL == deployment.Query[0] {
			p.query = process
		}
	}
	p.server, err = apitest.Connect(deployment.Target)
	require.NoError(t, err)
	p.key = p.server.NewTenant(t)
	return p
}

func deploy(ctx context.Context, env []string) (*rig.Deployment, error) {
	if backends == nil {
		return rig.StartDev(ctx, "", env...)
	}
	installation, _, err := backends.NewInstallation(ctx, 1)
	if err != nil {
		return nil, err
	}
	roleEnv := map[rig.Role][]string{}
	for role := range limits {
		roleEnv[role] = []string{softLimit(role)}
	}
	// With one pod of each role, no other shares its load.
	return rig.StartCluster(ctx, rig.ClusterOptions{
		Backends: backends, Env: append(installation, env...), RoleEnv: roleEnv, IngestPods: 1, ConsumerPods: 1, QueryPods: 1,
	})
}

// apis returns each process that takes clients' connections.
func (p pipeline) apis() []*rig.Process { return slices.Compact([]*rig.Process{p.ingest, p.query}) }
