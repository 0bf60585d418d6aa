package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

// The limiter stays on, so that its cost is measured, but no run comes near it.
const rateLimit = "RATE_LIMIT_RPM=1000000000"

// server is what a scenario runs against. Of one given by -url, only Target is known.
type server struct {
	rig.Target
	deployment *rig.Deployment
	// dataDir and profile are paths, set only for aep dev.
	dataDir, profile string
}

func startServer(ctx context.Context, o *options, scenario string) (*server, error) {
	if o.url != "" {
		return &server{Target: rig.Target{Ingest: []string{o.url}, Query: []string{o.queryURL}, AdminToken: o.adminToken}}, nil
	}
	s := &server{}
	var err error
	if o.target == "cluster" {
		s.deployment, err = rig.StartCluster(ctx, rig.ClusterOptions{
			Binary: o.binary, Env: []string{rateLimit, allowReceiver}, IngestPods: o.pods, ConsumerPods: o.pods, QueryPods: o.pods,
		})
	} else {
		err = s.startDev(ctx, o, scenario)
	}
	if err != nil {
		return nil, errors.Join(err, s.stop())
	}
	s.Target = s.deployment.Target
	return s, nil
}

func (s *server) startDev(ctx context.Context, o *options, scenario string) (err error) {
	env := []string{rateLimit, allowReceiver}
	if o.profileDir != "" && o.binary == "" {
		if err := os.MkdirAll(o.profileDir, 0o750); err != nil {
			return err
		}
		s.profile = filepath.Join(o.profileDir, scenario+".pprof")
		env = append(env, "AEP_CPU_PROFILE="+s.profile)
	}
	if s.dataDir, err = os.MkdirTemp("", "aep-bench-"); err != nil {
		return err
	}
	s.deployment, err = rig.StartDevOf(ctx, o.binary, s.dataDir, env...)
	return err
}

func (s *server) stop() (err error) {
	if s.deployment != nil {
		err = s.deployment.Stop()
	}
	return errors.Join(err, os.RemoveAll(s.dataDir))
}

func (s *server) logs() string {
	if s.deployment == nil {
		return ""
	}
	return s.deployment.Logs()
}

// cutProfile sets the profile so far aside under name, so that a scenario's own leaves out its
// preparation. A server writes its profile when it exits, so this restarts it.
func (s *server) cutProfile(ctx context.Context, name string) error {
	if s.profile == "" {
		return nil
	}
	dev := s.deployment.Processes[0]
	if err := dev.Stop(); err != nil {
		return err
	}
	if err := os.Rename(s.profile, filepath.Join(filepath.Dir(s.profile), name+".pprof")); err != nil {
		return err
	}
	return dev.Start(ctx)
}

// embeddedPostgres finds the Postgres of aep dev by its postmaster.pid, whose first line is the
// process id, fourth the port and fifth the socket's directory.
func (s *server) embeddedPostgres() (pid int, databaseURL string, err error) {
	path := filepath.Join(s.dataDir, "postgres", "data", "postmaster.pid")
	content, err := os.ReadFile(path)
	if err != nil {
		return 0, "", err
	}
	lines := strings.Split(string(content), "\n")
	if len(lines) < 5 {
		return 0, "", fmt.Errorf("%s is cut short", path)
	}
	pid, err = strconv.Atoi(lines[0])
	query := url.Values{"host": {lines[4]}, "port": {lines[3]}, "sslmode": {"disable"}}
	return pid, "postgres://aep@/aep?" + query.Encode(), err
}
