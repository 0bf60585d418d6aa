package store

import (
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
)

// Positions returns how far each known partition is stored, for the
// topic that was seen last. An earlier topic was deleted or left behind, so
// nothing more will come from it.
func (s *Store) Positions(ctx context.Context) (record.Positions, error) {
	return s.positions(ctx, `(SELECT topic_id FROM positions GROUP BY 1 ORDER BY min(created_at) DESC LIMIT 1)`)
}

// TopicPositions is Positions for one given topic.
func (s *Store) TopicPositions(ctx context.Context, topic uuid.UUID) (record.Positions, error) {
	return s.positions(ctx, `$1`, topic)
}

func (s *Store) positions(ctx context.Context, topic string, args ...any) (record.Positions, error) {
	rows, _ := s.pool.Query(ctx, `SELECT topic_id, partition, next_offset, leader_epoch FROM positions WHERE topic_id = `+topic, args...)
	positions := record.Positions{}
	var p record.Partition
	var at record.Position
	_, err := pgx.ForEachRow(rows, []any{&p.Topic, &p.Number, &at.Offset, &at.Epoch}, func() error {
		positions[p] = at
		return nil
	})
	return positions, err
}

// OpenPosition returns how far a partition is stored, and makes a position for one that is new.
func (s *Store) OpenPosition(ctx context.Context, p record.Partition) (record.Position, error) {
	// Reading first keeps this from waiting on a writer that holds the row.
	known, err := s.TopicPositions(ctx, p.Topic)
	if at, ok := known[p]; ok || err != nil {
		return at, err
	}
	_, err = s.pool.Exec(ctx, `INSERT INTO positions (topic_id, partition) VALUES ($1, $2) ON CONFLICT DO NOTHING`, p.Topic, p.Number)
	return record.Position{Epoch: record.NoEpoch}, err
}

// MovePosition sets a partition's position without storing anything, and
// reports false if it was no longer at from.
func (s *Store) MovePosition(ctx context.Context, p record.Partition, from, to record.Position) (bool, error) {
	tag, err := s.pool.Exec(ctx, `
		UPDATE positions SET next_offset = $5, leader_epoch = $6
		WHERE topic_id = $1 AND partition = $2 AND next_offset = $3 AND leader_epoch = $4`,
		p.Topic, p.Number, from.Offset, from.Epoch, to.Offset, to.Epoch)
	return tag.RowsAffected() == 1, err
}

// Series is a run of batch numbers: those of one tenant in one partition.
type Series struct {
	Tenant    string
	Partition int32
}

// Appended is what one transaction added to a series.
type Appended struct {
	Series
	// Number counts the batches of the series, from 1.
	Number  int64
	Records []*record.Record
}

// BatchNumbers returns the number of the last stored batch of each series of
// a tenant, or of record.AllTenants.
func (s *Store) BatchNumbers(ctx context.Context, tenant string) (map[Series]int64, error) {
	query, args := `SELECT tenant, partition, number FROM batch_numbers`, []any{}
	if tenant != record.AllTenants {
		query, args = query+` WHERE tenant = $1`, append(args, tenant)
	}
	rows, _ := s.pool.Query(ctx, query, args...)
	numbers := map[Series]int64{}
	var series Series
	var number int64
	_, err := pgx.ForEachRow(rows, []any{&series.Tenant, &series.Partition, &number}, func() error {
		numbers[series] = number
		return nil
	})
	return numbers, err
}
