package cli

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/demo"
	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

const (
	slowestDemo    = 0.01
	mostDemoRounds = 100_000
)

type demoOptions struct {
	speed  float64
	rounds int
	loop   bool
	secret string
}

func (a *app) demoCommand() *cobra.Command {
	var o demoOptions
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Play made-up agent runs, to have something to look at",
		Long: "Play three made-up runs side by side, in about 15 seconds: a support agent, an\n" +
			"IT-operations agent that meets a policy, and a research orchestrator whose\nsub-agents nest, fail and retry. No model is called.",
		Example: "  aep demo --loop\n  aep demo --speed 0 --rounds 60    an hour's history, at once",
		Args:    takes(),
	}
	cmd.Flags().Float64Var(&o.speed, "speed", 1, "play `N` times faster than life, or with 0 at once; the events' times stay lifelike")
	cmd.Flags().IntVar(&o.rounds, "rounds", 1, "play the runs `N` times")
	cmd.Flags().BoolVar(&o.loop, "loop", false, "play until Ctrl-C")
	secretFlag(cmd, &o.secret)

	cmd.RunE = a.run(func(ctx context.Context, _ []string) error {
		switch {
		case o.speed != 0 && !(o.speed >= slowestDemo):
			return errors.New("--speed must be 0, or at least 0.01")
		case o.rounds < 1 || o.rounds > mostDemoRounds:
			return errors.New("--rounds must be from 1 to 100,000")
		case o.loop && (o.speed == 0 || o.rounds > 1):
			return errors.New("--loop goes with neither --rounds nor --speed 0; for many runs at once, use --speed 0 --rounds N")
		}
		client, err := a.writer(o.secret)
		if err != nil {
			return err
		}
		if err := reachable(ctx, client); err != nil {
			return err
		}
		return a.demo(ctx, client, o)
	})
	return cmd
}

func (a *app) demo(ctx context.Context, client *aep.Client, o demoOptions) error {
	playing, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	emitter := aep.NewEmitter(client, aep.WithCloseTimeout(2*time.Second), aep.WithDropHandler(func(drop *aep.DropError) { stop(drop.Err) }))
	runs, err := a.playRounds(playing, emitter, o)
	closeErr := emitter.Close()
	if ctx.Err() != nil {
		err = nil // Ctrl-C is how a loop ends
	}
	if drop, ok := errors.AsType[*aep.DropError](closeErr); ok {
		return drop.Err
	} else if err != nil {
		return err
	}

	sent := emitter.Stats().Sent
	if a.json {
		return a.out.JSON(map[string]any{"events": sent, "runs": runs})
	}
	if o.speed > 0 {
		a.out.Printf("\n")
	}
	a.out.Printf("Sent %s. Look at them:\n\n", terminal.Count(sent, "event"))
	a.out.Printf("  %s  %s\n", plain("Dashboard").Pad(16), bold(client.URL()+"/dashboard"))
	for _, run := range runs[:len(runs)-1] {
		a.out.Printf("  %s  %s\n", plain(run.Name).Pad(16), bold("aep session "+run.SessionID))
	}
	nested := runs[len(runs)-1]
	a.out.Printf("  %s  %s\n", plain(nested.Name).Pad(16), bold("aep workflow "+nested.TraceID))
	return nil
}

// playRounds returns the runs of the last round that it began.
func (a *app) playRounds(ctx context.Context, emitter *aep.Emitter, o demoOptions) (runs []demo.Run, err error) {
	flush := func() error {
		limited, cancel := context.WithTimeout(ctx, 30*time.Second)
		defer cancel()
		return cmp.Or(emitter.Flush(limited), context.Cause(ctx))
	}
	admitted := false
	emit := func(event aep.Event) error {
		emitter.Emit(event)
		if !admitted { // a wrong key is to fail before anything is shown as sent
			if err := flush(); err != nil {
				return err
			}
			admitted = true
		}
		if o.speed > 0 && !a.json {
			a.printLive(event)
		}
		return a.out.Flush()
	}
	random := rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64()))
	for played := 1; err == nil && (o.loop || played <= o.rounds); played++ {
		round := demo.NewRound(random)
		runs = round.Runs
		err = round.Play(ctx, o.speed, max(0, o.rounds-played), emit)
		if err == nil {
			err = flush()
		}
	}
	return runs, err
}
