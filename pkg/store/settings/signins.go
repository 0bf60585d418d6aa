package settings

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// MaxSignIns is in how many browsers one person can be signed in. One more ends the oldest.
const MaxSignIns = 20

// Account is what a provider says of a person.
type Account struct {
	Issuer, Subject string
	// Email is empty unless the provider vouches for it.
	Email  string
	Groups []string
}

// SignIn is one browser's session. The cookie itself is not kept.
type SignIn struct {
	ID   uuid.UUID
	Hash []byte
	Account
	ExpiresAt time.Time
}

// AddSignIn also deletes those that have expired. sealedRefreshToken may be nil.
func (s *Store) AddSignIn(ctx context.Context, in SignIn, sealedRefreshToken []byte) error {
	return s.change(ctx, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `
			DELETE FROM sign_ins WHERE expires_at < now() OR id IN (
				SELECT id FROM sign_ins WHERE issuer = $1 AND subject = $2 ORDER BY expires_at DESC OFFSET $3)`,
			in.Issuer, in.Subject, MaxSignIns-1)
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `
			INSERT INTO sign_ins (id, hash, issuer, subject, email, groups, expires_at, sealed_secret)
			VALUES ($1, $2, $3, $4, $5, coalesce($6::text[], '{}'), $7, $8)`,
			in.ID, in.Hash, in.Issuer, in.Subject, in.Email, in.Groups, in.ExpiresAt, sealedRefreshToken)
		return err
	})
}

// EndSignIn does nothing if it has ended already.
func (s *Store) EndSignIn(ctx context.Context, id uuid.UUID) error {
	_, err := s.pool.Exec(ctx, `DELETE FROM sign_ins WHERE id = $1`, id)
	return err
}

// SignIns lists those that have not expired.
func (s *Store) SignIns(ctx context.Context) ([]SignIn, error) {
	rows, _ := s.pool.Query(ctx, `SELECT id, hash, issuer, subject, email, groups, expires_at FROM sign_ins WHERE expires_at > now()`)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[SignIn])
}

// DueSignIn is one to ask the provider about.
type DueSignIn struct {
	ID uuid.UUID
	Account
	SealedRefreshToken []byte
}

// ClaimSignIn returns one of an issuer's that has a refresh token and was last claimed an interval ago, or ErrNotFound.
// Only one pod gets it, since a provider may take a refresh token that is used twice for stolen.
func (s *Store) ClaimSignIn(ctx context.Context, issuer string, interval time.Duration) (DueSignIn, error) {
	return store.OneRow[DueSignIn](s.pool.Query(ctx, `
		UPDATE sign_ins SET checked_at = now() WHERE id = (
			SELECT id FROM sign_ins
			WHERE issuer = $1 AND sealed_secret IS NOT NULL AND expires_at > now() AND checked_at < now() - $2::interval
			ORDER BY checked_at LIMIT 1 FOR UPDATE SKIP LOCKED)
		RETURNING id, issuer, subject, email, groups, sealed_secret`, issuer, interval))
}

// SetRefreshToken replaces that of a sign-in.
func (s *Store) SetRefreshToken(ctx context.Context, id uuid.UUID, sealed []byte) error {
	_, err := s.pool.Exec(ctx, `UPDATE sign_ins SET sealed_secret = $2 WHERE id = $1`, id, sealed)
	return err
}

// SetAccount replaces the address and groups of a sign-in.
func (s *Store) SetAccount(ctx context.Context, id uuid.UUID, a Account) error {
	_, err := s.pool.Exec(ctx, `UPDATE sign_ins SET email = $2, groups = coalesce($3::text[], '{}') WHERE id = $1`, id, a.Email, a.Groups)
	return err
}
