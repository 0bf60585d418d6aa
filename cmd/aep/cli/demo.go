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
	speed   float64
	rounds  int
	loop    bool
	history bool
	secret  string
}

func (a *app) demoCommand() *cobra.Command {
	var o demoOptions
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Play made-up agent runs, to have something to look at",
		Long: "Send a week of made-up history, with users, conversations, scores, and a release\n" +
			"that breaks refunds. Then play some runs side by side, in about 15 seconds: one\n" +
			"fails, one meets a policy, one waits for approval, and one has sub-agents that\nnest, fail and retry. No model is called.",
		Example: "  aep demo --speed 0               all of it, at once\n  aep demo --loop --history=false  live runs until Ctrl-C",
		Args:    takes(),
	}
	cmd.Flags().Float64Var(&o.speed, "speed", 1, "play `N` times faster than life, or with 0 at once; the events' times stay lifelike")
	cmd.Flags().IntVar(&o.rounds, "rounds", 1, "play the runs `N` times")
	cmd.Flags().BoolVar(&o.loop, "loop", false, "play until Ctrl-C")
	cmd.Flags().BoolVar(&o.history, "history", true, "send a week of earlier runs first")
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
	var sent int64
	if o.history {
		var err error
		if sent, err = a.sendDemoHistory(ctx, o); ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
	}
	playing, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	emitter := aep.NewEmitter(client, aep.WithCloseTimeout(2*time.Second), aep.WithDropHandler(func(drop *aep.DropError) { stop(drop.Err) }))
	round, err := a.playRounds(playing, client, emitter, o)
	closeErr := emitter.Close()
	if ctx.Err() != nil {
		err = nil // Ctrl-C is how a loop ends
	}
	if drop, ok := errors.AsType[*aep.DropError](closeErr); ok {
		return drop.Err
	} else if err != nil {
		return err
	}

	sent += emitter.Stats().Sent
	if a.json {
		return a.out.JSON(map[string]any{"events": sent, "runs": round.Runs, "conversation_id": round.Conversation})
	}
	if o.speed > 0 {
		a.out.Printf("\n")
	}
	a.out.Printf("Sent %s. Look at them:\n\n", terminal.Count(sent, "event"))
	point := func(what, how string) { a.out.Printf("  %s  %s\n", plain(what).Pad(16), bold(how)) }
	point("Dashboard", client.URL()+"/dashboard")
	point("What goes wrong", "aep failures")
	for _, run := range round.Runs {
		point(run.Name, "aep workflow "+run.TraceID)
	}
	point("Conversation", "aep conversation "+round.Conversation)
	return nil
}

// sendDemoHistory sends it as an import, which calls no webhook, and returns the number of its events.
func (a *app) sendDemoHistory(ctx context.Context, o demoOptions) (int64, error) {
	client, err := a.writer(o.secret, aep.WithImport())
	if err != nil {
		return 0, err
	}
	var events []aep.Event
	scores, err := demo.NewHistory(newRandom()).Play(ctx, 0, o.rounds, func(event aep.Event) error {
		events = append(events, event)
		return nil
	})
	if err != nil {
		return 0, err
	}
	if err := allAccepted(client.EmitBatch(ctx, events)); err != nil {
		return 0, err
	}
	if err := allAccepted(client.ScoreBatch(ctx, scores)); err != nil {
		return 0, err
	}
	resolved := []string{demo.MendedFailure}
	if o.speed > 0 && o.speed <= 1 { // a faster round is dated before the mark, so it would not bring the group back
		resolved = append(resolved, demo.RecurringFailure)
	}
	for _, id := range resolved {
		if _, err := client.MarkFailure(ctx, id, aep.FailureResolved); err != nil && ctx.Err() == nil {
			a.note("The demo goes on without resolving a group of failures: %s", err.Error())
			break
		}
	}
	return int64(len(events)), nil
}

func allAccepted(results []aep.Result, err error) error {
	for _, result := range results {
		err = cmp.Or(err, result.Err)
	}
	return err
}

func newRandom() *rand.Rand { return rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64())) }

// playRounds returns the last round that it began.
func (a *app) playRounds(ctx context.Context, client *aep.Client, emitter *aep.Emitter, o demoOptions) (round *demo.Round, err error) {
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
	for played := 1; err == nil && (o.loop || played <= o.rounds); played++ {
		var scores []aep.Score
		round = demo.NewRound(newRandom())
		scores, err = round.Play(ctx, o.speed, max(0, o.rounds-played), emit)
		if err == nil {
			err = cmp.Or(flush(), allAccepted(client.ScoreBatch(ctx, scores)))
		}
	}
	return round, err
}
