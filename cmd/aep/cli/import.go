package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/eventfile"
	"github.com/aep-pipeline/aep-pipeline/cmd/aep/importer"
	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// longRetry outlasts a restart of the server: about a minute.
var longRetry = aep.WithRetry(aep.Retry{Attempts: 20})

func (a *app) importCommand() *cobra.Command {
	var secret string
	cmd := &cobra.Command{
		Use:   "import [FILE...]",
		Short: "Send files of events or traces; safe to run twice",
		Long: "Send files of events or traces. What the server already has is left as it is, so\n" +
			"running it again is safe. A bad record is reported, the others are sent, and the\n" +
			"exit code is 2. An import calls no webhooks, and gives way to live events.\n\n" + fileForms,
		Example: "  aep import events.ndjson.gz exports/*.json\n  aep import langfuse/observations_v2/* langfuse/scores/*",
	}
	secretFlag(cmd, &secret)
	cmd.RunE = a.run(func(ctx context.Context, paths []string) error {
		in, err := findInputs(cmd, paths)
		if err != nil {
			return err
		}
		client, err := a.writer(secret, longRetry, aep.WithImport())
		if err != nil {
			return err
		}
		if err := reachable(ctx, client); err != nil {
			return err
		}
		return a.importFiles(ctx, client, in)
	})
	return cmd
}

// reachable fails at once for a wrong address, where an import would retry for a minute.
func reachable(ctx context.Context, client *aep.Client) error {
	if _, err := client.Health(ctx); errors.Is(err, aep.ErrUnreachable) {
		return err
	}
	return nil
}

func (a *app) importFiles(ctx context.Context, client *aep.Client, in *inputs) error {
	var imported, duplicates, scores atomic.Int64
	var unsigned atomic.Bool
	problems, start := &problemLog{out: a.log}, time.Now()

	sent := func() int64 { return imported.Load() + duplicates.Load() + scores.Load() }
	stop := showProgress(problems, in, sent)
	err := importer.Run(ctx, client, func(ctx context.Context, add importer.Add[place]) error {
		return in.eachValid(ctx, problems, func(at place, item eventfile.Item) error { return add(item, at) })
	}, importer.Results[place]{
		Stored: func(fresh, known int) {
			imported.Add(int64(fresh))
			duplicates.Add(int64(known))
		},
		Scored: func(n int) { scores.Add(int64(n)) },
		Refused: func(at place, records int, cause error) {
			refusal, ok := errors.AsType[*aep.APIError](cause)
			switch {
			case !ok:
				problems.addFor(records, at, cause.Error())
			case len(refusal.Problems) > 0:
				problems.addFor(records, at, refusal.Problems...)
			default:
				unsigned.CompareAndSwap(false, refusal.Status == http.StatusUnauthorized)
				problems.addFor(records, at, refusal.Message)
			}
		},
	})
	stop()

	problems.mu.Lock() // after a failure the files may still be being read
	defer problems.mu.Unlock()
	if err != nil && sent() == 0 {
		return err
	}
	if a.json {
		err = errors.Join(err, a.out.JSON(map[string]any{
			"imported": imported.Load(), "duplicates": duplicates.Load(), "scores": scores.Load(),
			"failed": problems.count, "problems": problems.kept, "complete": err == nil,
		}))
	} else {
		a.out.Printf("Imported %s", terminal.Count(imported.Load(), "event"))
		if n := scores.Load(); n > 0 {
			a.out.Printf(" and %s", terminal.Count(n, "score"))
		}
		if a.out.IsTerminal() {
			a.out.Printf(" in %s", terminal.Duration(time.Since(start)))
		}
		if n := duplicates.Load(); n > 0 {
			a.out.Printf("; %s already there", terminal.Number(n))
		}
		if problems.count > 0 {
			a.out.Printf("; %s", terminal.Red.Of(terminal.Number(problems.count)+" failed"))
		}
		a.out.Printf(".\n")
	}
	switch {
	case err != nil:
		a.note("The import stopped early. Run it again to finish; nothing is stored twice.")
		return err
	case unsigned.Load():
		a.note(signatureAdvice)
	case problems.count > 0:
		a.note("Fix what is listed above and run the import again; nothing is stored twice.")
	}
	return problems.verdict()
}

// showProgress keeps a bar on a terminal's last line until stop is called.
func showProgress(log *problemLog, in *inputs, sent func() int64) (stop func()) {
	const barWidth = 24
	done, start := make(chan struct{}), time.Now()
	go func() {
		for ticks := time.Tick(100 * time.Millisecond); ; {
			select {
			case <-done:
				return
			case <-ticks:
			}
			var bar []terminal.Span
			if in.size > 0 {
				share := min(1, float64(in.read.Load())/float64(in.size))
				filled := int(share * barWidth)
				bar = []terminal.Span{
					terminal.Green.Of(strings.Repeat("━", filled)), dim(strings.Repeat("─", barWidth-filled)), plain(fmt.Sprintf(" %3d%%  ", int(share*100))),
				}
			}
			rate := int(float64(sent()) / time.Since(start).Seconds())
			log.status(append(bar, plain(terminal.Count(sent(), "event")), dim("  "+terminal.Number(rate)+" a second"))...)
		}
	}()
	return func() {
		done <- struct{}{}
		log.status()
	}
}
