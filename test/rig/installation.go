package rig

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"
)

// NewInstallation returns the settings of an empty installation on backends without parts, and its database's URL.
// Installations with different numbers, from 1 to 15, may run side by side. One with the same number is replaced,
// and must have stopped.
func (b *Backends) NewInstallation(ctx context.Context, number int) (env []string, databaseURL string, err error) {
	database, redisURL := fmt.Sprint("aep", number), fmt.Sprint(b.Redis.Address, "/", number)
	if err := emptyRedis(ctx, redisURL); err != nil {
		return nil, "", err
	}
	if err := b.recreateDatabase(ctx, database); err != nil {
		return nil, "", err
	}
	// Kafka deletes a topic some time after it has answered, so each installation gets another.
	topic := "aep-" + rand.Text()
	databaseURL = strings.Replace(b.Postgres.Address, "/aep?", "/"+database+"?", 1)
	return append(b.Env(), "KAFKA_TOPIC="+topic, "KAFKA_GROUP="+topic, "REDIS_URL="+redisURL, "DATABASE_URL="+databaseURL), databaseURL, nil
}

func emptyRedis(ctx context.Context, url string) error {
	options, err := redis.ParseURL(url)
	if err != nil {
		return err
	}
	client := redis.NewClient(options)
	defer client.Close()
	return client.FlushDB(ctx).Err()
}

func (b *Backends) recreateDatabase(ctx context.Context, name string) error {
	conn, err := pgx.Connect(ctx, b.Postgres.Address)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, `DROP DATABASE IF EXISTS `+name+` WITH (FORCE)`); err != nil {
		return err
	}
	_, err = conn.Exec(ctx, `CREATE DATABASE `+name)
	return err
}
