package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

func (a *app) scoresCommand() *cobra.Command {
	var filter aep.ListFilter
	var trace string
	cmd := &cobra.Command{
		Use: "scores", Short: "List scores, newest first, or add one",
		Example: "  aep scores --name thumbs --release 1.5\n  aep scores add thumbs false --trace trc_1 --comment 'Wrong flight.'",
	}
	cmd.Flags().StringVar(&filter.Runs.Name, "name", "", "only the scores of this name")
	cmd.Flags().StringVar(&trace, "trace", "", "only those of the run with this `id`")
	markFilters(cmd, "trace")
	cmd.AddCommand(a.addScoreCommand())
	return list[aep.Score]{
		noun: "scores", headings: []string{"TIME", "NAME", "VALUE", "TRACE", "CONVERSATION", "AUTHOR", "COMMENT"},
		items: func(client *aep.Client, ctx context.Context, f aep.ListFilter) iter.Seq2[aep.Score, error] {
			return client.Scores(ctx, aep.ScoreFilter{Name: f.Runs.Name, TraceID: trace, Runs: f.Runs, Window: aep.Window{Since: f.Since, Until: f.Until}})
		},
		row: func(s aep.Score) []terminal.Span {
			return []terminal.Span{
				a.showTime(s.Time.Format(time.RFC3339Nano), time.DateTime), bold(s.Name), plain(strings.TrimSpace(fmt.Sprint(s.Value, " ", s.Category))),
				plain(cmp.Or(s.TraceID, "-")), plain(cmp.Or(s.ConversationID, "-")), plain(s.Author), plain(s.Comment),
			}
		},
	}.bind(a, cmd, &filter)
}

func (a *app) addScoreCommand() *cobra.Command {
	var score aep.Score
	cmd := &cobra.Command{
		Use: "add NAME VALUE", Short: "Score a run, a step or a conversation with a number, true, false or a category", Args: takes("name", "value"),
		Example: "  aep scores add reward 1 --conversation c_1\n  aep scores add --trace trc_1 -- sentiment -0.5",
	}
	cmd.Flags().StringVar(&score.TraceID, "trace", "", "the run's `id`")
	cmd.Flags().StringVar(&score.StepID, "step", "", "the `id` of one of its steps")
	cmd.Flags().StringVar(&score.ConversationID, "conversation", "", "a conversation's `id`, in place of a run's")
	cmd.Flags().StringVar(&score.Comment, "comment", "", "why")
	cmd.Flags().StringVar(&score.ID, "id", "", "the score's own; it replaces an earlier one with the same")
	cmd.RunE = a.run(func(ctx context.Context, args []string) error {
		if (score.TraceID == "") == (score.ConversationID == "") {
			return usageError(cmd, errors.New("give either --trace or --conversation"))
		}
		client, err := a.client()
		if err != nil {
			return err
		}
		score.Name, score.Value = args[0], scoreValue(args[1])
		id, err := client.Score(ctx, score)
		if err != nil {
			return err
		}
		if a.json {
			return a.out.JSON(map[string]string{"id": id})
		}
		a.out.Printf("%s\n", id)
		return nil
	})
	return cmd
}

// scoreValue takes for a category whatever is not a number, true or false.
func scoreValue(text string) any {
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		return number
	}
	var value bool
	if text != "null" && json.Unmarshal([]byte(text), &value) == nil {
		return value
	}
	return text
}

// showScores gives each name with its mean, or else its commonest category.
func showScores(sums []aep.ScoreSum) string {
	shown := make([]string, len(sums))
	for i, sum := range sums {
		shown[i] = sum.Name + "="
		if sum.Value != nil {
			shown[i] += strconv.FormatFloat(*sum.Value, 'g', 3, 64)
		} else if names := slices.Sorted(maps.Keys(sum.Categories)); len(names) > 0 {
			shown[i] += slices.MaxFunc(names, func(a, b string) int { return cmp.Compare(sum.Categories[a], sum.Categories[b]) })
		}
	}
	return strings.Join(shown, " ")
}
