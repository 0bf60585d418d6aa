package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/jackc/pgx/v5"
)

// addDisk reports the space that the events take, as a multiple of their JSON.
func (t *trial) addDisk(ctx context.Context) error {
	if t.server.deployment == nil {
		t.note("Disk is not measured on a server given by -url.")
		return nil
	}
	jsonBytes := float64(t.client.jsonBytes.Load())
	add := func(what string, size int64, goal *target) {
		t.add(figure{Measure: "Disk: " + what, Value: float64(size) / jsonBytes, Unit: timesJSON, Target: goal})
	}

	tables, err := t.server.tableBytes(ctx)
	if err != nil {
		return fmt.Errorf("measure the tables: %w", err)
	}
	add("Postgres tables and indexes", tables, under(0.4, true))
	events := float64(t.client.expectedTotal())
	t.note("An event is %.0f bytes of JSON on average, and takes %.0f in Postgres.", jsonBytes/events, float64(tables)/events)

	dir := t.server.dataDir
	if dir == "" {
		return nil
	}
	whole, wholeErr := directoryBytes(dir)
	wal, walErr := directoryBytes(filepath.Join(dir, "postgres", "data", "pg_wal"))
	eventLog, logErr := directoryBytes(filepath.Join(dir, "kafka"))
	add("data directory without WAL and Kafka log", whole-wal-eventLog, nil)
	add("Postgres WAL", wal, nil)
	add("Kafka log", eventLog, nil)
	return errors.Join(wholeErr, walErr, logErr)
}

func (s *server) databaseURL() (string, error) {
	if backends := s.deployment.Backends; backends != nil {
		return backends.Postgres.Address, nil
	}
	_, url, err := s.embeddedPostgres()
	return url, err
}

// tableBytes is the size of all the server's tables, with their indexes and TOAST, after some statements.
func (s *server) tableBytes(ctx context.Context, first ...string) (size int64, err error) {
	databaseURL, err := s.databaseURL()
	if err != nil {
		return 0, err
	}
	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		return 0, err
	}
	defer conn.Close(ctx)
	for _, statement := range first {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return 0, fmt.Errorf("%s: %w", statement, err)
		}
	}
	err = conn.QueryRow(ctx, "SELECT sum(pg_total_relation_size(relid))::bigint FROM pg_stat_user_tables").Scan(&size)
	return size, err
}

func directoryBytes(dir string) (size int64, err error) {
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		if err == nil {
			size += info.Size()
		} else if path != dir && errors.Is(err, fs.ErrNotExist) {
			return nil // The server is running, and removes files.
		}
		return err
	})
	return size, err
}
