package relay

import (
	"cmp"
	"context"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/work/retry"
)

const (
	defaultArtifactRetention = 30 * 24 * time.Hour
	// A step is small enough that the inboxes it locks hardly notice.
	sweepRows, sweepArtifacts = 1000, 10
)

// Sweep deletes what has expired, until ctx ends. Every pod may run it.
func (s *Service) Sweep(ctx context.Context) error {
	retention := cmp.Or(time.Duration(s.Config.ArtifactRetentionMillis)*time.Millisecond, defaultArtifactRetention)
	steps := map[string]func(context.Context) (int64, error){
		"envelopes":  func(ctx context.Context) (int64, error) { return s.mail.SweepEnvelopes(ctx, sweepRows) },
		"pair slots": func(ctx context.Context) (int64, error) { return s.mail.SweepPairSlots(ctx, sweepRows) },
		"artifacts": func(ctx context.Context) (int64, error) {
			return s.mail.SweepArtifacts(ctx, retention, sweepArtifacts)
		},
	}
	return retry.Every(ctx, s.Config.SweepInterval, func() error {
		for what, step := range steps {
			if err := repeat(ctx, step); err != nil && ctx.Err() == nil {
				s.Log.Warn("cannot sweep", "what", what, "error", err)
			}
		}
		return nil
	})
}

func repeat(ctx context.Context, step func(context.Context) (int64, error)) error {
	for {
		ctx, cancel := context.WithTimeout(ctx, storeTimeout)
		swept, err := step(ctx)
		cancel()
		if swept == 0 || err != nil {
			return err
		}
	}
}
