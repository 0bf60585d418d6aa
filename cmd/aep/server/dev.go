package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/embedded"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/retry"
)

// trimInterval is about how long a stored event stays on the disk twice.
const trimInterval = 2 * time.Second

const adminTokenName = "admin-token"

// RunDev runs every role in one process, with an embedded part for each that
// the settings do not name. Once it is ready it tells out how to use it.
func RunDev(ctx context.Context, cfg config.Config, log *slog.Logger, out io.Writer) (err error) {
	dir, err := embedded.OpenDir(cfg.DataDir)
	if err != nil {
		return err
	}
	defer dir.Close()
	listener, err := listen(ctx, cfg)
	if err != nil {
		return err
	}
	defer listener.Close()
	cfg.Webhooks.LinkBase = cmp.Or(cfg.PublicURL, baseURL(listener.Addr()))

	var relay *devRelay
	if cfg.Relay.Enabled {
		relay = &devRelay{stopped: ctx}
		relay.listener, err = listenForRelay(ctx, cfg)
		if err != nil {
			return err
		}
		defer relay.listener.Close()
		ctx = relay.outlive()
	}

	ownsKafka := len(cfg.Kafka.Brokers) == 0
	parts, err := startEmbedded(ctx, &cfg, dir, log)
	defer func() {
		for _, part := range slices.Backward(parts) {
			err = errors.Join(err, part.Close())
		}
	}()
	if err != nil {
		return err
	}

	p, err := newProcess(all, cfg, log)
	if err != nil {
		return err
	}
	defer p.close()
	p.needBoth = append(p.needBoth, func(ctx context.Context) error {
		key, err := p.welcome(ctx, dir, listener.Addr(), out)
		if err != nil || relay == nil {
			return err
		}
		return relay.run(ctx, p, baseURL(listener.Addr()), key, out)
	})
	p.needStore = append(p.needStore, p.pruneRegularly)
	if ownsKafka {
		p.needBoth = append(p.needBoth, p.trimLog)
	}
	return p.run(ctx, listener)
}

// startEmbedded fills in the settings that are missing. It returns the parts it
// started, also with an error.
func startEmbedded(ctx context.Context, cfg *config.Config, dir *embedded.Dir, log *slog.Logger) (parts []io.Closer, err error) {
	if cfg.AdminToken == "" {
		// The link has this in the token's place. What a log or a browser's history keeps of it is no use after a restart.
		cfg.OwnerCode = rand.Text()
	}
	for name, secret := range map[string]*string{"secrets-key": &cfg.SecretsKey, adminTokenName: &cfg.AdminToken, "audit-signing": &cfg.AuditSecret} {
		if *secret != "" {
			continue
		}
		if *secret, err = dir.Secret(name, func() string { return rand.Text() + rand.Text() }); err != nil {
			return parts, err
		}
	}
	if cfg.DatabaseURL == "" {
		postgres, err := embedded.StartPostgres(ctx, dir, log)
		if err != nil {
			return parts, err
		}
		parts, cfg.DatabaseURL = append(parts, postgres), postgres.URL
	}
	if len(cfg.Kafka.Brokers) == 0 {
		kafka, err := embedded.StartKafka(dir, log)
		if err != nil {
			return parts, err
		}
		parts = append(parts, kafka)
		cfg.Kafka.Brokers, cfg.Kafka.Dial, cfg.Kafka.Disk = kafka.Brokers, kafka.Dial, kafka.Disk
	}
	if cfg.Redis.URL == "" {
		redis, err := embedded.StartRedis(dir, log)
		if err != nil {
			return parts, err
		}
		parts, cfg.Redis = append(parts, redis), config.Redis{URL: redis.URL, Dial: redis.Dial}
	}
	return parts, nil
}

// trimLog deletes from the embedded log what Postgres has stored, so that
// events are not on the same disk twice.
func (p *process) trimLog(ctx context.Context) error {
	topic, err := p.eventLog.TopicID()
	if err != nil {
		return err
	}
	var trimmed record.Positions
	return retry.Every(ctx, trimInterval, func() error {
		stored, err := p.store.TopicPositions(ctx, topic)
		if err == nil && !maps.Equal(stored, trimmed) {
			err = p.eventLog.Trim(ctx, stored)
			if err == nil {
				trimmed = stored
			}
		}
		if err != nil && ctx.Err() == nil {
			p.log.Warn("cannot trim the embedded log", "error", err)
		}
		return nil
	})
}
