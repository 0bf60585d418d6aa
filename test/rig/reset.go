package rig

import (
	"context"
	"crypto/rand"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"
)

// Reset makes backends without parts look new to the next cluster. No cluster may be running on them.
func (b *Backends) Reset(ctx context.Context) error {
	// Kafka deletes a topic some time after it has answered, so the next cluster gets another.
	name := "aep-" + rand.Text()
	b.set("KAFKA_TOPIC="+name, "KAFKA_GROUP="+name)
	if err := b.emptyRedis(ctx); err != nil {
		return err
	}
	return b.emptyPostgres(ctx)
}

func (b *Backends) emptyRedis(ctx context.Context) error {
	options, err := redis.ParseURL(b.Redis.Address)
	if err != nil {
		return err
	}
	client := redis.NewClient(options)
	defer client.Close()
	return client.FlushAll(ctx).Err()
}

func (b *Backends) emptyPostgres(ctx context.Context) error {
	conn, err := pgx.Connect(ctx, b.Postgres.Address+"&dbname=postgres")
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, `DROP DATABASE aep WITH (FORCE)`); err != nil {
		return err
	}
	_, err = conn.Exec(ctx, `CREATE DATABASE aep`)
	return err
}
