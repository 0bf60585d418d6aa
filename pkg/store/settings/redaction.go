package settings

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
)

// Sender is the keys that one tenant has in one project.
type Sender struct{ Project, Tenant string }

// RedactionRules returns the JSON of the rules of every sender that has some.
func (s *Store) RedactionRules(ctx context.Context) (map[Sender]string, error) {
	all := map[Sender]string{}
	var sender Sender
	var rules string
	rows, _ := s.pool.Query(ctx, `SELECT project, tenant, rules FROM redaction_rules`)
	_, err := pgx.ForEachRow(rows, []any{&sender.Project, &sender.Tenant, &rules}, func() error {
		all[sender] = rules
		return nil
	})
	return all, err
}

// ErrRulesChanged refuses to replace rules that the caller has not seen.
var ErrRulesChanged = errors.New("the redaction rules have changed")

// SetRedactionRules replaces a sender's rules if mayReplace accepts those that it
// has, and otherwise returns ErrRulesChanged. "" is no rules.
func (s *Store) SetRedactionRules(ctx context.Context, sender Sender, rules string, mayReplace func(current string) bool) error {
	return s.change(ctx, func(tx pgx.Tx) error {
		var current string
		err := tx.QueryRow(ctx, `
			SELECT coalesce((SELECT rules FROM redaction_rules WHERE project = $1 AND tenant = $2), '')`, sender.Project, sender.Tenant).Scan(&current)
		switch {
		case err != nil:
			return err
		case !mayReplace(current):
			return ErrRulesChanged
		case rules == "":
			_, err = tx.Exec(ctx, `DELETE FROM redaction_rules WHERE project = $1 AND tenant = $2`, sender.Project, sender.Tenant)
			return err
		}
		_, err = tx.Exec(ctx, `
			INSERT INTO redaction_rules VALUES ($1, $2, $3) ON CONFLICT (project, tenant) DO UPDATE SET rules = excluded.rules`,
			sender.Project, sender.Tenant, rules)
		return err
	})
}
