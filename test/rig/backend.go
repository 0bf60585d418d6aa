package rig

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"net"
	"net/netip"
	"os"
	"strings"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/wait"
)

// Backend is one server in a container. After Stop or Kill, Start brings it back at the same
// Address with its data.
type Backend struct {
	Container *testcontainers.DockerContainer
	// Address reaches this server, written as KAFKA_BROKERS, REDIS_URL or DATABASE_URL would be.
	Address string
}

// Start returns once the server takes clients.
func (b *Backend) Start(ctx context.Context) error { return b.Container.Start(ctx) }

// Stop lets the server shut down in good order.
func (b *Backend) Stop(ctx context.Context) error { return b.Container.Stop(ctx, new(stopTimeout)) }

// Kill ends the server with SIGKILL.
func (b *Backend) Kill(ctx context.Context) error {
	return b.withEngine(ctx, func(engine client.APIClient) error {
		if _, err := engine.ContainerKill(ctx, b.Container.ID, client.ContainerKillOptions{}); err != nil {
			return err
		}
		return b.Container.Stop(ctx, new(time.Duration(0)))
	})
}

// Freeze halts all the server's processes. Its connections stay open, and nothing answers on them.
func (b *Backend) Freeze(ctx context.Context) error {
	return b.withEngine(ctx, func(engine client.APIClient) error {
		_, err := engine.ContainerPause(ctx, b.Container.ID, client.ContainerPauseOptions{})
		return err
	})
}

// Thaw undoes Freeze.
func (b *Backend) Thaw(ctx context.Context) error {
	return b.withEngine(ctx, func(engine client.APIClient) error {
		_, err := engine.ContainerUnpause(ctx, b.Container.ID, client.ContainerUnpauseOptions{})
		return err
	})
}

func (b *Backend) withEngine(ctx context.Context, do func(client.APIClient) error) error {
	engine, err := testcontainers.NewDockerClientWithOpts(ctx)
	if err != nil {
		return err
	}
	defer engine.Close()
	return do(engine)
}

// image is a default that AEP_TEST_<name>_IMAGE overrides.
type image struct{ name, fallback string }

var (
	kafkaImage     = image{"KAFKA", "apache/kafka:4.4.0"}
	redisImage     = image{"REDIS", "redis:8.2.2"}
	postgresImage  = image{"POSTGRES", "postgres:18.1"}
	pgBouncerImage = image{"PGBOUNCER", "edoburu/pgbouncer:v1.24.1-p1"}
)

func (b *Backend) run(ctx context.Context, image image, ready *wait.LogStrategy, opts ...testcontainers.ContainerCustomizer) error {
	// testcontainers logs its progress, and the output of a container that fails.
	var progress logBuffer
	// A container keeps its log when restarted, so each start waits for one more ready line.
	ready.Occurrence = 0
	countStart := func(context.Context, testcontainers.Container) error {
		ready.Occurrence++
		return nil
	}
	opts = append(opts,
		testcontainers.WithAdditionalLifecycleHooks(testcontainers.ContainerLifecycleHooks{
			PreStarts: []testcontainers.ContainerHook{countStart},
		}),
		testcontainers.WithLogger(log.New(&progress, "", 0)),
		testcontainers.WithWaitStrategyAndDeadline(startTimeout, ready.WithStartupTimeout(startTimeout)),
	)
	name := cmp.Or(os.Getenv("AEP_TEST_"+image.name+"_IMAGE"), image.fallback)
	// Run returns the container also when it fails to become ready, for Stop to remove.
	var err error
	b.Container, err = testcontainers.Run(ctx, name, opts...)
	if err != nil {
		return fmt.Errorf("start %s: %w\n%s", name, err, lastLines(progress.String()))
	}
	return nil
}

// published makes a container's port reachable at a loopback address.
func published(port, address string) testcontainers.CustomizeRequestOption {
	return func(request *testcontainers.GenericContainerRequest) error {
		request.ExposedPorts = []string{port}
		request.HostConfigModifier = func(host *container.HostConfig) {
			host.PortBindings = network.PortMap{
				network.MustParsePort(port): {{HostIP: netip.MustParseAddr(loopback), HostPort: portOf(address)}},
			}
		}
		return nil
	}
}

// onHostNetwork is for servers that tell clients the addresses at which they reach each other.
// They must listen on loopback only.
func onHostNetwork() testcontainers.ContainerCustomizer {
	return testcontainers.WithHostConfigModifier(func(host *container.HostConfig) { host.NetworkMode = "host" })
}

func withFile(path, content string) testcontainers.ContainerCustomizer {
	return testcontainers.WithFiles(testcontainers.ContainerFile{Reader: strings.NewReader(content), ContainerFilePath: path, FileMode: 0o644})
}

func freeAddresses(n int) ([]string, error) {
	addresses := make([]string, n)
	for i := range addresses {
		port, err := FreePort()
		if err != nil {
			return nil, err
		}
		addresses[i] = net.JoinHostPort(loopback, port)
	}
	return addresses, nil
}

func portOf(address string) string { return strings.TrimPrefix(address, loopback+":") }
