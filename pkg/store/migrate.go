package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

// A migration is a directory named for its version, with a file for each topic.
//
//go:embed migrations
var migrationFiles embed.FS

// ErrSchemaTooNew means that a later release has migrated the database.
var ErrSchemaTooNew = errors.New("the database was migrated by a later release; run that release")

const migrationLockPause = 50 * time.Millisecond

// Migrate brings the schema up to date. Any number of processes may call it at once.
func (s *Store) Migrate(ctx context.Context) error {
	db := stdlib.OpenDB(*s.pool.Config().ConnConfig)
	defer db.Close()
	provider, err := goose.NewProvider(goose.DialectPostgres, db, nil,
		goose.WithTableName("aep_schema_versions"), goose.WithGoMigrations(migrations()...))
	if err != nil {
		return err
	}
	// The lock is polled for. Behind PgBouncer, those who waited for it could take
	// every pooled connection, and leave its holder none to work on.
	for ; ; time.Sleep(migrationLockPause) {
		ran, err := s.Exclusively(ctx, migrationLock, func(ctx context.Context) error { return migrateUp(ctx, provider) })
		if ran || err != nil {
			return err
		}
	}
}

func migrateUp(ctx context.Context, provider *goose.Provider) error {
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if stored > known {
		return fmt.Errorf("schema version %d is past %d: %w", stored, known, ErrSchemaTooNew)
	}
	_, err = provider.Up(ctx)
	return err
}

func migrations() (list []*goose.Migration) {
	for version := int64(1); ; version++ {
		names, _ := fs.Glob(migrationFiles, fmt.Sprintf("migrations/%d/*.sql", version)) // the pattern is valid
		if len(names) == 0 {
			return list
		}
		list = append(list, goose.NewGoMigration(version, &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
			for _, name := range names {
				script, _ := migrationFiles.ReadFile(name) // it is embedded
				if _, err := tx.ExecContext(ctx, string(script)); err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
			}
			return nil
		}}, nil))
	}
}
