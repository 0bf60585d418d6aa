package settings

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// sealedColumns are all that hold a secret under SECRETS_KEY. Each is sealed
// for its row's id. inUse leaves out rows whose secret is never read again.
var sealedColumns = []struct{ table, column, inUse string }{
	{"api_keys", "sealed_secret", "revoked_at IS NULL"},
	{"webhooks", "sealed_secret", "true"},
	{"sign_ins", "sealed_secret", "expires_at > now()"},
}

// Reseal replaces every stored secret with what reseal makes of it, or none if
// reseal fails. It returns how many there are.
func (s *Store) Reseal(ctx context.Context, reseal func(sealed []byte, owner string) ([]byte, error)) (int, error) {
	var updates pgx.Batch
	err := s.change(ctx, func(tx pgx.Tx) error {
		for _, c := range sealedColumns {
			var id string
			var sealed []byte
			rows, _ := tx.Query(ctx, fmt.Sprintf(`SELECT id::text, %s FROM %s WHERE %[1]s IS NOT NULL AND %[3]s FOR NO KEY UPDATE`, c.column, c.table, c.inUse))
			_, err := pgx.ForEachRow(rows, []any{&id, &sealed}, func() error {
				resealed, err := reseal(sealed, id)
				if err != nil {
					return fmt.Errorf("nothing was re-sealed, because of %s in %s: %w", id, c.table, err)
				}
				updates.Queue(fmt.Sprintf(`UPDATE %s SET %s = $2 WHERE id = $1`, c.table, c.column), id, resealed)
				return nil
			})
			if err != nil {
				return err
			}
		}
		return tx.SendBatch(ctx, &updates).Close()
	})
	return updates.Len(), err
}
